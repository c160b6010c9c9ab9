import { join } from 'node:path';
import { NOT_READY_TAINT } from '../../src/kube/taints.ts';
import { ControlPlane } from '../control-plane/control-plane.ts';
import { binary } from '../control-plane/install.ts';
import type { PodBehaviour } from '../control-plane/pod-worker.ts';
import { eventually } from '../control-plane/processes.ts';
import { type StandIns, startStandIns } from '../control-plane/stand-ins.ts';
import { asList, node, ours, patched, pod } from '../support/builders.ts';
import { ROOT, run } from '../support/run.ts';
import { ADMISSION } from './replica.ts';

export const HOME = 'stowage-system';
export const CHART = join(ROOT, 'chart');

async function succeeding(command: ReturnType<typeof run>) {
  const { code, stdout, stderr } = await command;
  if (code !== 0) throw new Error(stderr || stdout);
  return stdout;
}

export function renderChart(...flags: string[]) {
  return succeeding(run(binary('helm'), ['template', 'stowage', CHART, '--namespace', HOME, ...flags]));
}

/** Applied by kubectl, the uninstall hook would run at once. */
export const WITHOUT_PODS = ['--no-hooks', '--set', 'replicas=0'];

export function inNamespace(namespace: string, object: object) {
  return patched(object, { metadata: { namespace } });
}

/** A policy that is named after the one namespace that it selects. */
export function policyFor(namespace: string, spec: object, name = namespace) {
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  return ours('PlacementPolicy', name, { namespaceSelector, ...spec });
}

export function conditionOf(object: any, type: string) {
  return object.status?.conditions?.find((condition: any) => condition.type === type);
}

/** A whole control plane with stand-in kubelets and the chart applied. No container runs, so tests start the replicas. */
export class Installation {
  /** Earlier entries win, so tests put theirs in front. */
  readonly behaviours: PodBehaviour[] = [{ startup: '1s', shutdown: '0s', runFor: '1s' }];
  standIns!: StandIns;
  /** The ServiceAccount's. */
  token = '';
  kubeconfig = '';

  private constructor(readonly plane: ControlPlane) {}

  static async start(controllerFlags: string[] = []) {
    const installation = new Installation(
      await ControlPlane.start({
        scheduler: true,
        controllers: ['--kube-api-qps=200', '--kube-api-burst=400', ...controllerFlags],
        apiServerFlags: ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'],
      }),
    );
    installation.standIns = await startStandIns(installation.plane, { pods: installation.behaviours });
    await installation.createNamespace(HOME, { 'pod-security.kubernetes.io/enforce': 'restricted' });
    await installation.applyChart();
    return installation;
  }

  get api() {
    return this.plane.api;
  }

  async applyChart() {
    await this.kubectl(['apply', '-f', '-'], await renderChart(...WITHOUT_PODS));
    await this.signIn();
  }

  /** Gets a token of the chart's ServiceAccount. */
  async signIn() {
    await eventually('the CRDs', () => Promise.all([this.api.list('PlacementPolicy'), this.api.list('Headroom')]));
    this.token = (await this.kubectl(['create', 'token', 'stowage', '-n', HOME])).trim();
    this.kubeconfig = this.plane.writeKubeconfig({ token: this.token });
  }

  /** Throws unless it exits with 0. */
  kubectl(args: string[], input?: string) {
    return succeeding(this.plane.kubectl(args, input));
  }

  helm(...args: string[]) {
    const env = { HELM_CACHE_HOME: this.plane.folder, HELM_CONFIG_HOME: this.plane.folder };
    return succeeding(run(binary('helm'), [...args, '-n', HOME, '--kubeconfig', this.plane.kubeconfig], { env }));
  }

  /** Leaves no policy, workload, pod, node or Lease. Namespaces stay, since deleting one takes seconds. */
  async clear() {
    this.behaviours.splice(0, this.behaviours.length - 1);
    const kinds = [
      'PlacementPolicy',
      'Headroom',
      'Deployment',
      'StatefulSet',
      'DaemonSet',
      'Job',
      'ReplicaSet',
      'Pod',
      'Node',
    ];
    await eventually('an empty cluster', async () => {
      const objects = (await Promise.all(kinds.map((kind) => this.api.list(kind)))).flat();
      const left = objects.filter(
        ({ kind, metadata }) => kind === 'Pod' || metadata.labels?.['app.kubernetes.io/name'] !== 'stowage',
      );
      await Promise.allSettled(left.map((object) => this.api.delete(object, 0)));
      return left.length === 0;
    });
    await this.kubectl(['delete', 'lease', '--all', '-n', HOME]);
  }

  /** Waits until the policy's status has a note with this reason, and returns the status. */
  noted(name: string, reason: string, object = '') {
    return eventually(`the note ${reason} on ${name}`, async () => {
      const { status } = await this.api.get('PlacementPolicy', name);
      return status?.notes?.some((note: any) => note.reason === reason && note.object.endsWith(object)) && status;
    });
  }

  /** Deletes the pod, and returns the serving pods of its app once there are `count` without it. */
  async replace(old: any, count = 1) {
    const { namespace, labels } = old.metadata;
    await this.api.delete(old);
    await this.gone(old);
    return this.serving(namespace, labels.app, count);
  }

  gone({ metadata: { namespace, name, uid } }: any) {
    return eventually(`${name} to go`, () => this.pods(namespace).every(({ metadata }) => metadata.uid !== uid));
  }

  apply(...objects: object[]) {
    return this.kubectl(['apply', '-f', '-'], asList(objects));
  }

  async createNamespace(name: string, labels = {}, annotations = {}) {
    await this.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations } });
    await eventually('its account', () => this.api.call('GET', `/api/v1/namespaces/${name}/serviceaccounts/default`));
  }

  /** A namespace, and nodes `NAME-1`, `NAME-2`, … labelled `site: NAME`. Returns the pod spec that selects them. */
  async createSite(name: string, ...nodes: any[]) {
    await this.createNamespace(name);
    for (const [i, options] of nodes.entries()) await this.addNode(name, i + 1, options);
    return { nodeSelector: { site: name } };
  }

  async addNode(site: string, number: number, { labels, ...options }: any = {}) {
    const { metadata } = await this.api.create(node(`${site}-${number}`, { ...options, labels: { site, ...labels } }));
    await eventually(`${metadata.name} to be Ready`, async () => {
      const { taints = [] } = (await this.api.get('Node', metadata.name)).spec;
      return taints.every(({ key }: any) => key !== NOT_READY_TAINT);
    });
  }

  /** Applies a policy, and waits for the operator to say that it is in force. */
  async enforce(policy: any) {
    await this.apply(policy);
    return eventually(`${policy.metadata.name} to be Ready`, async () => {
      const stored = await this.api.get(policy.kind, policy.metadata.name);
      const isCurrent = stored.status?.observedGeneration === stored.metadata.generation;
      return isCurrent && conditionOf(stored, 'Ready')?.status === 'True' && stored;
    });
  }

  /** What admission makes of a new pod. */
  admitted(namespace: string, probe = pod('probe')) {
    return this.api.create(inNamespace(namespace, probe), '?dryRun=All');
  }

  pods(namespace: string) {
    return this.standIns.pods().filter(({ metadata }) => metadata.namespace === namespace);
  }

  /** Waits until exactly `count` pods of the app serve, and returns them. */
  serving(namespace: string, app: string, count = 1) {
    return eventually(`${count} serving pods of ${namespace}/${app}`, () => {
      const pods = this.standIns.servingPods();
      const matching = pods.filter(({ metadata }) => metadata.namespace === namespace && metadata.labels?.app === app);
      return matching.length === count && matching;
    }) as Promise<any[]>;
  }

  /** The keys of a node's taints that are the operator's. */
  async ourTaints(node: string) {
    const { taints = [] } = (await this.api.get('Node', node)).spec;
    return taints.map(({ key }: any) => key).filter((key: string) => key.includes('stowage'));
  }

  async namesOf(admissionResource: string) {
    const { items } = await this.api.call('GET', `${ADMISSION}/${admissionResource}`);
    return items.map(({ metadata }: any) => metadata.name);
  }

  async webhookConfigurations() {
    const kinds = ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'];
    return (await Promise.all(kinds.map((resource) => this.namesOf(resource)))).flat();
  }

  evict({ metadata: { name, namespace } }: any) {
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    return this.api.call('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction);
  }

  /** Records the number of ready endpoints of a namespace's one Service at each change, from when it has one. */
  async watchEndpoints(namespace: string) {
    const counts: number[] = [];
    const stop = this.api.watch(`/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, (_, slice) => {
      const ready = (slice.endpoints ?? []).filter(({ conditions }: any) => conditions.ready).length;
      if (ready > 0 || counts.length > 0) counts.push(ready);
    });
    await eventually('a ready endpoint', () => counts.length > 0);
    return { counts, stop };
  }

  /** The reasons of the operator's Events in a namespace. */
  async eventReasons(namespace: string) {
    const events = await this.api.list('Event', namespace);
    return events.filter(({ source }) => source?.component === 'stowage').map(({ reason }) => reason);
  }

  async stop() {
    this.standIns?.stop();
    await this.plane.stop();
  }
}
