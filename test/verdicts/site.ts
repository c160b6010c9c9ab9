import { setTimeout as sleep } from 'node:timers/promises';
import { findCondition, isDeleting } from '../../src/kube/objects.ts';
import { isActive, isReady } from '../../src/kube/pods.ts';
import { pathFor, pathOf } from '../control-plane/api.ts';
import { eventually } from '../control-plane/processes.ts';
import { HOST, patched } from '../support/builders.ts';
import type { Judge } from './judge.ts';

/** Every pod but a DaemonSet's selects this label, so taking it off a node keeps the scheduler from using that. */
const OPEN = 'open';
const PATIENCE = 300_000;
/** Longer than the scheduler's longest back-off here. */
const RETRY_TIME = 1500;

export const isWorkload = ({ apiVersion }: any) => apiVersion === 'apps/v1';
export const nameOf = ({ kind, metadata }: any) => `${kind.toLowerCase()}/${metadata.name}`;
export const isServing = (pod: any) => isReady(pod) && isActive(pod);

/** A write to something that has gone or changed meanwhile is not needed any more. */
export function unlessOvertaken(error: any) {
  if (![404, 409].includes(error.code)) throw error;
}

/** One case's share of the control plane: a namespace, and nodes that only its pods select. */
export class Site {
  readonly pods = new Map<string, any>();
  /** The workloads as they are now meant to be, in the case's own names. */
  readonly workloads = new Map<string, any>();
  readonly nodes: string[] = [];
  /** The workloads that have had no serving pod at some moment since this was last cleared. */
  readonly wentDown = new Set<string>();
  private changes = 0;
  private changedAt = 0;
  private nudges = 0;

  constructor(
    private readonly judge: Judge,
    readonly namespace: string,
  ) {
    judge.podListeners.set(namespace, (pod, isGone) => this.observe(pod, isGone));
  }

  get api() {
    return this.judge.plane.api;
  }

  realNode(name: string) {
    return `${this.namespace}-${name}`;
  }

  nodeOf(pod: any): string | undefined {
    return pod.spec.nodeName?.slice(this.namespace.length + 1);
  }

  workloadOf(pod: any) {
    return [...this.workloads.keys()].find((name) => name.endsWith(`/${pod.metadata.labels.app}`)) as string;
  }

  podsOf(workload: string) {
    return [...this.pods.values()].filter((pod) => this.workloadOf(pod) === workload);
  }

  /** The object as it is stored here. */
  isolated(object: any) {
    const { namespace } = this;
    if (object.kind === 'Node') {
      const name = this.realNode(object.metadata.name);
      return patched(object, { metadata: { name, labels: { [HOST]: name, site: namespace, [OPEN]: 'true' } } });
    }
    const nodeSelector = { site: namespace, ...(object.kind !== 'DaemonSet' && { [OPEN]: 'true' }) };
    const spec = isWorkload(object) ? { template: { spec: { nodeSelector } } } : {};
    return patched(object, { metadata: { namespace }, spec });
  }

  /** Makes everything but the workloads, and waits until it is in force. */
  async prepare(objects: any[]) {
    const { api, namespace } = this;
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    await eventually('the account', () => api.call('GET', `/api/v1/namespaces/${namespace}/serviceaccounts/default`));
    for (const object of objects.filter((each) => !isWorkload(each) && each.kind !== 'PriorityClass')) {
      const path = pathOf(await api.create(this.isolated(object)));
      if (object.kind === 'Node') this.nodes.push(object.metadata.name);
      if (object.kind === 'ResourceQuota')
        await eventually('the quota', async () => (await api.call('GET', path)).status.used);
    }
    await this.cordon(this.nodes, false);
  }

  /** Creates the object, or replaces its spec. */
  async apply(object: any) {
    if (isWorkload(object)) this.workloads.set(nameOf(object), object);
    const stored = this.isolated(object);
    const replacement = [{ op: 'replace', path: '/spec', value: stored.spec }];
    await this.api.create(stored).catch((error) => {
      if (error.code !== 409) throw error;
      return this.api.call('PATCH', pathOf(stored), replacement, 'application/json-patch+json');
    });
  }

  /** The disruption controller recounts only one budget of a pod that has two, so the other's status goes stale by chance. */
  async recountBudgets() {
    const annotations = { recounted: String(Date.now()) };
    for (const budget of await this.api.list('PodDisruptionBudget', this.namespace))
      await this.api.patch(budget, { metadata: { annotations } });
  }

  /** Returns when the nodes' taints have followed, and the scheduler has seen them. */
  async cordon(nodes: string[], unschedulable: boolean) {
    for (const name of nodes) {
      const path = `${pathFor('Node')}/${this.realNode(name)}`;
      await this.api.call('PATCH', path, { spec: { unschedulable } });
      await eventually(`the taints of ${name}`, async () => {
        await sleep(300);
        const { taints = [] } = (await this.api.call('GET', path)).spec;
        return taints.filter(({ key }: any) => key.startsWith('node.kubernetes.io/')).length === Number(unschedulable);
      });
    }
    await this.judge.caughtUp();
  }

  /** Cheaper than a cordon, which each node's taint must follow. */
  async setOpen(isOpen: boolean) {
    const patch = { metadata: { labels: { [OPEN]: String(isOpen) } } };
    await Promise.all(
      this.nodes.map((name) => this.api.call('PATCH', `${pathFor('Node')}/${this.realNode(name)}`, patch)),
    );
    if (!isOpen) await this.judge.caughtUp();
  }

  /** Waits until nothing moves, and either `isDone` or two forced retries in a row have changed nothing. */
  async rest(isDone: () => boolean, retry: () => Promise<unknown> = async () => {}) {
    const deadline = Date.now() + PATIENCE;
    for (let fruitless = 0; fruitless < 2; ) {
      if (Date.now() > deadline) throw new Error(`${this.namespace} does not come to rest`);
      await eventually(`${this.namespace} to be still`, () => this.isStill(), PATIENCE);
      const { changes } = this;
      if (!isDone()) await this.forceRetries();
      await this.judge.caughtUp();
      await retry();
      if (isDone() && changes === this.changes) return;
      await sleep(RETRY_TIME);
      fruitless = changes === this.changes ? fruitless + 1 : 0;
    }
  }

  /** The namespace stays, empty: deleting one keeps the control plane busy for seconds. */
  async clear() {
    this.judge.podListeners.delete(this.namespace);
    for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'PodDisruptionBudget', 'Pod'])
      await this.api.call('DELETE', pathFor(kind, this.namespace), { gracePeriodSeconds: 0 });
    for (const name of this.nodes) await this.api.call('DELETE', `${pathFor('Node')}/${this.realNode(name)}`);
  }

  private observe(pod: any, isGone: boolean) {
    const stateOf = (each: any) => each && [each.spec.nodeName, isReady(each), isDeleting(each)].join();
    const { uid } = pod.metadata;
    const before = this.pods.get(uid);
    if (isGone) this.pods.delete(uid);
    else this.pods.set(uid, pod);
    if (stateOf(before) === stateOf(this.pods.get(uid))) return;
    this.changes++;
    this.changedAt = Date.now();
    const workload = this.workloadOf(pod);
    if (before && isServing(before) && !this.podsOf(workload).some(isServing)) this.wentDown.add(workload);
  }

  private isStill() {
    const minReadySeconds = Math.max(...[...this.workloads.values()].map(({ spec }) => spec.minReadySeconds ?? 0));
    const hasSettled = (pod: any) => (pod.spec.nodeName ? isServing(pod) : findCondition(pod, 'PodScheduled'));
    return Date.now() - this.changedAt > 300 + 2000 * minReadySeconds && [...this.pods.values()].every(hasSettled);
  }

  /** The scheduler tries each Pending pod again, and each controller skips the rest of its back-off. */
  private async forceRetries() {
    const key = `retry-${++this.nudges}`;
    const toleration = [{ op: 'add', path: '/spec/tolerations/-', value: { key, operator: 'Exists' } }];
    for (const pod of this.pods.values())
      if (!pod.spec.nodeName)
        await this.api.call('PATCH', pathOf(pod), toleration, 'application/json-patch+json').catch(unlessOvertaken);
    const replicaSets = (await this.api.list('ReplicaSet', this.namespace)).filter(
      ({ spec, status }) => spec.replicas > status.replicas,
    );
    const others = [...this.workloads.values()]
      .filter(({ kind }) => kind === 'StatefulSet')
      .map((set) => this.isolated(set));
    for (const controller of [...replicaSets, ...others])
      await this.api.patch(controller, { metadata: { annotations: { retry: key } } }).catch(unlessOvertaken);
  }
}
