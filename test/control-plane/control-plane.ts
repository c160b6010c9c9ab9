import type { ChildProcess } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../support/run.ts';
import { Api } from './api.ts';
import { binary } from './install.ts';
import { eventually, freePort, startProcess, stopProcess } from './processes.ts';

export interface ControlPlaneOptions {
  /** True, or further flags, to run kube-scheduler. */
  scheduler?: boolean | string[];
  /** True, or further flags, to run kube-controller-manager. */
  controllers?: boolean | string[];
  apiServerFlags?: string[];
}

type Component = 'etcd' | 'kube-apiserver' | 'kube-scheduler' | 'kube-controller-manager';

/** A real etcd and kube-apiserver on loopback, with the scheduler and the controllers on request. */
export class ControlPlane {
  readonly folder = mkdtempSync(join(tmpdir(), 'stowage-control-plane-'));
  /** A cluster administrator's. */
  kubeconfig = '';
  url = '';
  api!: Api;
  readonly caFile = join(this.folder, 'apiserver.crt');
  private readonly token = randomUUID();
  private readonly children = new Map<Component, ChildProcess>();
  private apiServerArgs: string[] = [];

  static async start(options: ControlPlaneOptions = {}) {
    const plane = new ControlPlane();
    try {
      await plane.startStorage(options);
      const flags = (option: boolean | string[]) => (Array.isArray(option) ? option : []);
      if (options.scheduler) await plane.startScheduler(flags(options.scheduler));
      if (options.controllers) await plane.startControllers(flags(options.controllers));
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  logFile(component: Component) {
    return join(this.folder, `${component}.log`);
  }

  /** Replaces a scheduler that is running. With `--config`, that file must name the kubeconfig. */
  async startScheduler(flags: string[] = []) {
    await this.launch('kube-scheduler', [...this.clientFlags(), ...flags]);
  }

  async startControllers(flags: string[] = []) {
    const keys = [
      `--service-account-private-key-file=${join(this.folder, 'accounts.key')}`,
      `--root-ca-file=${this.caFile}`,
    ];
    await this.launch('kube-controller-manager', [...this.clientFlags(), ...keys, ...flags]);
    await eventually('the controllers', () =>
      this.api.call('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
    );
  }

  /** Starts the API server, or kills it and starts it again. */
  async restartApiServer() {
    await this.launch('kube-apiserver', this.apiServerArgs);
    await eventually(
      'the API server',
      () => {
        this.api ??= new Api(this.url, this.token, this.completeCertificate());
        return this.api.call('GET', '/readyz');
      },
      150_000,
    );
    await eventually('the default namespace', () => this.api.get('Namespace', 'default'));
  }

  stopComponent(component: Component) {
    return stopProcess(this.children.get(component));
  }

  /** Writes a kubeconfig for another user, such as `{ token }`, and returns its path. */
  writeKubeconfig(user: object, server = this.url) {
    const file = join(this.folder, `kubeconfig-${randomUUID()}`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': this.caFile } }],
      users: [{ name: 'test', user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    };
    writeFileSync(file, JSON.stringify(config));
    return file;
  }

  kubectl(args: string[], input?: string) {
    return run(
      binary('kubectl'),
      ['--kubeconfig', this.kubeconfig, '--cache-dir', join(this.folder, 'cache'), ...args],
      { input },
    );
  }

  async stop() {
    this.api?.close();
    await Promise.all([...this.children.values()].map((child) => stopProcess(child)));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private completeCertificate() {
    const chain = readFileSync(this.caFile);
    if (chain.toString().split('END CERTIFICATE').length < 3) throw new Error('The certificate is still being written');
    return chain;
  }

  private clientFlags() {
    return [`--kubeconfig=${this.kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
  }

  private async launch(component: Component, args: string[]) {
    await this.stopComponent(component);
    this.children.set(component, startProcess(binary(component), args, this.logFile(component)));
  }

  private async startStorage({ controllers, apiServerFlags = [] }: ControlPlaneOptions) {
    const [client, peer, port] = await Promise.all([freePort(), freePort(), freePort()]);
    const [clientUrl, peerUrl] = [client, peer].map((number) => `http://127.0.0.1:${number}`);
    await this.launch('etcd', [
      `--data-dir=${join(this.folder, 'etcd')}`,
      `--listen-client-urls=${clientUrl}`,
      `--advertise-client-urls=${clientUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      '--unsafe-no-fsync',
    ]);
    const [key, tokens] = [join(this.folder, 'accounts.key'), join(this.folder, 'tokens.csv')];
    writeFileSync(
      key,
      generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
    );
    writeFileSync(tokens, `${this.token},admin,admin,system:masters\n`);
    this.url = `https://127.0.0.1:${port}`;
    this.kubeconfig = this.writeKubeconfig({ token: this.token });
    this.apiServerArgs = [
      `--etcd-servers=${clientUrl}`,
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      `--cert-dir=${this.folder}`,
      `--token-auth-file=${tokens}`,
      '--authorization-mode=RBAC',
      '--allow-privileged',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      // These two plugins wait for work that only the controllers do.
      ...(controllers ? [] : ['--disable-admission-plugins=ServiceAccount,TaintNodesByCondition']),
      ...apiServerFlags,
    ];
    await this.restartApiServer();
  }
}
