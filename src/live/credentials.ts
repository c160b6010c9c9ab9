import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { UnansweredError } from '../kube/errors.ts';
import { isJsonObject, type JsonObject } from '../kube/json.ts';
import type { Target } from './kubeconfig.ts';
import { proxyFromEnvironment } from './proxy.ts';

/** Token files are rotated, and exec plugins' tokens expire. */
const RENEW_AFTER_MS = 60_000;
const NAME = 'chosen';

export interface Credentials {
  /** The TLS settings, headers and agent of a request. */
  current(): Promise<RequestOptions>;
  /** Call when the server has refused them: the next ones are made afresh. */
  discard(): void;
}

/** client-node does not tell a plugin what is asked of it, and some refuse to run without that. */
function withExecInfo({ cluster, user }: Target): JsonObject {
  const { exec } = user;
  if (!isJsonObject(exec)) return user;
  const extensions = Array.isArray(cluster.extensions) ? cluster.extensions.filter(isJsonObject) : [];
  const config = extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension;
  const about = exec.provideClusterInfo ? { ...cluster, extensions: undefined, config } : undefined;
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster: about } };
  const env = [
    ...(Array.isArray(exec.env) ? exec.env : []),
    { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) },
  ];
  return { ...user, exec: { ...exec, args: exec.args ?? [], env } };
}

function configText(target: Target): string {
  const { server, 'proxy-url': proxy } = target.cluster;
  const cluster: JsonObject = { ...target.cluster, 'proxy-url': proxy || proxyFromEnvironment(server, process.env) };
  // client-node takes a plain HTTP address, as `kubectl proxy` serves, only with this flag.
  if (server.startsWith('http:')) cluster['insecure-skip-tls-verify'] = true;
  return JSON.stringify({
    'current-context': NAME,
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
    clusters: [{ name: NAME, cluster }],
    users: [{ name: NAME, user: withExecInfo(target) }],
  });
}

/** What a kubeconfig's user may say that client-node does not read. */
function furtherHeaders({
  tokenFile,
  'as-groups': groups,
  'as-uid': uid,
}: JsonObject): Record<string, string | string[]> {
  return {
    ...(typeof tokenFile === 'string' &&
      tokenFile && { Authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` }),
    ...(Array.isArray(groups) && { 'Impersonate-Group': groups.map(String) }),
    ...(typeof uid === 'string' && { 'Impersonate-Uid': uid }),
  };
}

function failure({ user: { exec } }: Target, error: unknown): UnansweredError {
  const cause = (error instanceof Error ? error.message : String(error)).replace(/\s+/g, ' ').trim();
  if (!isJsonObject(exec)) return new UnansweredError(`cannot load the kubeconfig's credentials: ${cause}`);
  const isMissing = (error as NodeJS.ErrnoException).syscall?.startsWith('spawn');
  const hint = String(exec.installHint ?? '').replace(/\s+/g, ' ');
  // A parser's message would quote the plugin's output, which may hold a token.
  const fault = error instanceof SyntaxError ? 'printed no ExecCredential' : `failed: ${cause || 'it gave no reason'}`;
  return new UnansweredError(
    `the kubeconfig's credential plugin ${exec.command} ${isMissing ? `cannot be run. ${hint}`.trim() : fault}`,
  );
}

export async function credentialsFor(target: Target): Promise<Credentials> {
  // By far the slowest dependency to load.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const loaded = (): InstanceType<typeof KubeConfig> => {
    const config = new KubeConfig();
    config.loadFromString(configText(target));
    return config;
  };
  let config = loaded();
  let last: RequestOptions | undefined;
  let held: { options: Promise<RequestOptions>; since: number } | undefined;

  async function renew(): Promise<RequestOptions> {
    const options: RequestOptions = {};
    try {
      await config.applyToHTTPSOptions(options);
      options.headers = { ...options.headers, ...furtherHeaders(target.user) };
    } catch (error) {
      held = undefined;
      throw failure(target, error);
    }
    // An agent holds the open connections, and the client certificate that they were made with.
    if (last && String(last.cert) === String(options.cert)) options.agent = last.agent;
    else Object.assign(options.agent ?? {}, { keepAlive: true });
    last = options;
    return options;
  }

  return {
    current(): Promise<RequestOptions> {
      if (!held || Date.now() - held.since > RENEW_AFTER_MS) held = { options: renew(), since: Date.now() };
      return held.options;
    },
    discard(): void {
      config = loaded();
      held = undefined;
    },
  };
}
