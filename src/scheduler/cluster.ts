import { Table } from '../collections/table.ts';
import { Store } from '../control/store.ts';
import type { Change } from '../control/view.ts';
import { withFields } from '../kube/json.ts';
import { keyOf } from '../kube/objects.ts';
import type { Platform } from '../kube/platform.ts';
import { podOf } from '../kube/pods.ts';
import type { KubeObject, Node, Pod } from '../kube/types/index.ts';
import { Attempt } from './attempt.ts';
import { NodeTable } from './cache/node-table.ts';
import { hasSameInfo, type PodInfo, podInfo } from './cache/pod-info.ts';
import { SnapshotPool } from './cache/snapshot-pool.ts';
import { type Decision, decide, isGated } from './decide.ts';
import { eventFor, holdsPlace, isNominated, nodeMayTakeMore } from './events.ts';
import type { Cycle } from './framework.ts';
import { DEVICE_KINDS, deviceWrites } from './plugins/dynamic-resources.ts';
import { PLUGINS } from './plugins/index.ts';
import { volumeWrites } from './plugins/volume-binding.ts';
import { Preparation } from './preparation.ts';
import { DEFAULT_PROFILE, DEFAULT_SCHEDULER, type Profile, profilesIn } from './profiles.ts';
import { type Verdict, verdictOf } from './verdict.ts';

export type { Decision } from './decide.ts';
export type { Obstacle } from './framework.ts';
export type { NodeVerdict, Verdict } from './verdict.ts';

const HINTS = new Map(PLUGINS.map(({ name, queueingHint }) => [name, queueingHint]));

export interface ClusterOptions {
  /** Where preemption learns what a disruption budget allows: its status, or (the default) the pods as they are. */
  readonly budgets?: Cycle['budgets'];
  readonly platform?: Platform;
}

/** A cluster's objects and the scheduler's view of them, kept in step. Write through it, never to `view`. */
export class Cluster {
  private preparation: Preparation | undefined;

  private constructor(
    readonly view: Store,
    private readonly table: NodeTable,
    /** Waiting pods that preemption has promised a node. */
    private readonly nominees: Table<Pod>,
    private readonly snapshots: SnapshotPool,
    private readonly budgets: Cycle['budgets'],
    private profiles: ReadonlyMap<string, Profile>,
  ) {}

  static of(objects: Iterable<KubeObject>, { budgets = 'derived', platform }: ClusterOptions = {}): Cluster {
    const view = Store.of(objects, platform);
    const cluster = new Cluster(view, new NodeTable(), new Table(), new SnapshotPool(), budgets, profilesIn(view));
    for (const node of view.list('Node')) cluster.putNode(node);
    for (const pod of view.list('Pod')) if (isNominated(pod)) cluster.nominees.set(keyOf(pod), pod);
    return cluster;
  }

  fork(): Cluster {
    const { view, table, nominees, snapshots, budgets, profiles } = this;
    return new Cluster(view.fork(), table.fork(), nominees.fork(), snapshots, budgets, profiles);
  }

  put(object: KubeObject): Change {
    return this.track(this.view.put(object));
  }

  remove(object: KubeObject): Change {
    return this.track(this.view.remove(object));
  }

  /** Whether the pod's scheduler is a profile that we know. Other pods are judged by the default profile if asked. */
  handles({ spec }: Pick<Pod, 'spec'>): boolean {
    return this.profiles.has(spec.schedulerName || DEFAULT_SCHEDULER);
  }

  /** What kube-scheduler would do with an admitted pod, which need not be in the view. */
  decide(pod: Pod): Decision {
    return decide(this.attempt(pod));
  }

  feasibleNodes(pod: Pod): string[] {
    const attempt = this.attempt(pod);
    return isGated(attempt) ? [] : attempt.feasible().lookUp(attempt.cycle.snapshot.names);
  }

  /** Whether no node would take the pod even if it were empty: each is too small, say, or has the wrong labels. */
  isHopeless(pod: Pod): boolean {
    return this.attempt(pod).isHopeless();
  }

  /** The test of whether a pod that was hopeless may be so no longer. Undefined if the change can help none. */
  hopeFrom(change: Change): ((pod: Pod) => boolean) | undefined {
    const { kind, key } = change;
    if (kind === 'KubeSchedulerConfiguration') return () => true;
    if (DEVICE_KINDS.includes(kind)) return (pod) => pod.spec.resourceClaims !== undefined && !this.isHopeless(pod);
    const mayHelp = kind === 'Node' && nodeMayTakeMore(change as Change<Node>);
    return mayHelp ? (pod) => !this.attempt(pod).isHopeless(key) : undefined;
  }

  /** The first of `feasibleNodes` that is allowed. */
  firstFit(pod: Pod, isAllowed: (node: string) => boolean): string | undefined {
    const attempt = this.attempt(pod);
    if (isGated(attempt)) return undefined;
    const { names } = attempt.cycle.snapshot;
    const { slots, length } = attempt.feasible();
    for (let i = 0; i < length; i++) {
      const name = names[slots[i] as number] as string;
      if (isAllowed(name)) return name;
    }
    return undefined;
  }

  /** What the pods on a node take of it, with their number under `pods`. */
  requestedOn(node: string): Map<string, number> {
    const { pods = [] } = this.table.infos[this.table.slotOf(node) ?? -1] ?? {};
    const requested = new Map([['pods', pods.length]]);
    for (const { demand } of pods) {
      demand.requests.forEach((amount, resource) => {
        requested.set(resource, (requested.get(resource) ?? 0) + amount);
      });
    }
    return requested;
  }

  /** The decision with every node's obstacles or scores. Slow. */
  explain(pod: Pod): Verdict {
    return verdictOf(this.attempt(pod));
  }

  /** Stores the pod as bound, after reserving volumes and devices for its claims. The pod's change comes last. */
  bind(pod: Pod, nodeName: string): Change[] {
    const node = (pod.spec.volumes ?? pod.spec.resourceClaims) && this.view.get('Node', nodeName);
    const reserved = node ? [...volumeWrites(pod, node, this.view), ...deviceWrites(pod, node, this.view)] : [];
    const changes = reserved.map((object) => this.put(object));
    const bound = podOf(pod.metadata, withFields(pod.spec, { nodeName }), pod.status);
    changes.push(this.put(bound));
    return changes;
  }

  /** kube-scheduler's queueing hints: whether this change requeues a pod that these plugins refused. */
  queueingHint(pod: Pod, refusedBy: readonly string[], change: Change): boolean {
    const event = eventFor(pod, change);
    if (!event) return false;
    if (refusedBy.length === 0) return event.node?.after !== undefined;
    if (refusedBy.includes('SchedulingGates'))
      return Boolean(event.self && !event.self.after.spec.schedulingGates?.length);
    if (!this.view.platform.features.queueingHints) return true;
    return refusedBy.some((name) => HINTS.get(name)?.(pod, event, this.view));
  }

  private attempt(pod: Pod): Attempt {
    const { view, table, budgets } = this;
    const profile = this.profiles.get(pod.spec.schedulerName || DEFAULT_SCHEDULER) ?? DEFAULT_PROFILE;
    const snapshot = this.snapshots.mirror(table, view);
    const cycle = { pod, info: this.infoOf(pod), view, table, snapshot, args: profile.args, budgets };
    if (!this.preparation?.serves(cycle, profile)) this.preparation = new Preparation(cycle, profile);
    return new Attempt(cycle, this.preparation, this.nominees.size > 0 ? this.nominees.values() : []);
  }

  private infoOf(pod: Pod): PodInfo {
    return podInfo(pod, this.view.platform.features);
  }

  private track(change: Change): Change {
    const { kind, key, after } = change;
    if (kind === 'Pod') this.trackPod(change as Change<Pod>);
    else if (kind === 'Node' && after) this.putNode(after);
    else if (kind === 'Node') this.table.removeNode(key);
    else if (kind === 'Namespace') this.table.namespacesVersion = {};
    else if (kind === 'KubeSchedulerConfiguration') this.profiles = profilesIn(this.view);
    return change;
  }

  private putNode(node: Node): void {
    this.table.putNode(node, () =>
      this.view
        .podsOn(node.metadata.name)
        .filter(holdsPlace)
        .map((pod) => this.infoOf(pod)),
    );
  }

  private trackPod({ key, before, after }: Change<Pod>): void {
    if (isNominated(after)) this.nominees.set(key, after);
    else if (isNominated(before)) this.nominees.delete(key);
    if (holdsPlace(before)) {
      if (holdsPlace(after) && hasSameInfo(before, after)) return;
      this.table.removePod(before.spec.nodeName, key);
    }
    if (holdsPlace(after)) this.table.addPod(after.spec.nodeName, this.infoOf(after));
  }
}
