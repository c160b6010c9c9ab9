import { joiner } from '../collections/joiner.ts';
import { memoize } from '../collections/lists.ts';
import { MultiTable } from '../collections/multi-table.ts';
import { RankedQueue } from '../collections/ranked-queue.ts';
import { Table } from '../collections/table.ts';
import { DONE, type Outcome } from '../control/reconciler.ts';
import type { Change } from '../control/view.ts';
import type { Writes } from '../control/writes.ts';
import { controllerOf, type Key, keyOf } from '../kube/objects.ts';
import { claimNamesOf, isActive, isFinished } from '../kube/pods.ts';
import { nextTick, SECOND } from '../kube/time.ts';
import type { Pod, PodSpec } from '../kube/types/index.ts';
import { handleSchedulingFailure, placePod, type Unschedulable } from './scheduling.ts';
import type { Controller, PodQueue, World } from './world.ts';

/** Waiting pods that are alike and were refused alike, so that one of them can answer for all. */
interface Group {
  readonly sample: Pod;
  readonly refusedBy: readonly string[];
}

/** kube-scheduler looks this often for pods that have waited too long. */
const FLUSH_PERIOD = 30 * SECOND;
const HINTING_KINDS =
  /^(Pod|Node|Namespace|PersistentVolume|StorageClass|CSI|VolumeAttachment|DeviceClass|ResourceSlice|ResourceClaim)/;

function needsNode(pod: Pod | undefined): pod is Pod {
  return pod !== undefined && !pod.spec.nodeName && isActive(pod) && !pod.spec.schedulingGates?.length;
}

/** What a webhook may have made different for one of a ReplicaSet's pods. */
const steering = memoize((spec: PodSpec): string =>
  JSON.stringify([spec.affinity, spec.nodeSelector, spec.tolerations, spec.priority, spec.runtimeClassName]),
);

const withSpace = joiner(' ');

/** Pods with the same value get the same verdict. */
export function equivalenceClass(pod: Pod): string {
  const controller = controllerOf(pod);
  const alike =
    controller?.kind === 'ReplicaSet' &&
    !pod.status?.nominatedNodeName &&
    claimNamesOf(pod).length === 0 &&
    !pod.spec.resourceClaims;
  return alike ? withSpace(controller.uid ?? '', steering(pod.spec)) : keyOf(pod);
}

function isSetAside(world: World, pod: Pod): boolean {
  // A retry takes a nomination away, and others respect that while it stands.
  return (
    world.sparesRetries && !pod.status?.nominatedNodeName && !world.isExplained(pod) && world.cluster.isHopeless(pod)
  );
}

function isStatusOnly({ before, after }: Change<Pod>): boolean {
  if (!before || !after || before.spec !== after.spec || before.metadata.labels !== after.metadata.labels) return false;
  return isFinished(before) === isFinished(after);
}

/**
 * kube-scheduler's queue. A refused pod waits for a change that one of the refusing plugins cares about, or for the
 * flush. Back-off is left out: since 1.33 an idle scheduler does not wait for it.
 */
export class SchedulingQueue implements PodQueue {
  private active = new RankedQueue<Key>();
  private groups = new Table<Group>();
  private members = new MultiTable();
  private waiting = new Table<{ readonly group: string; readonly since: number }>();
  /**
   * Those of the groups that no node would take even if it were empty. Most real clusters have a few, and kube-scheduler
   * tries them again whenever any pod goes. That alters nothing but the counts in their message, so where nobody reads
   * it they wait until a node or a device changes.
   */
  private hopeless = new Table<Group>();

  fork(): SchedulingQueue {
    const fork = new SchedulingQueue();
    fork.active = this.active.fork();
    fork.groups = this.groups.fork();
    fork.members = this.members.fork();
    fork.waiting = this.waiting.fork();
    fork.hopeless = this.hopeless.fork();
    return fork;
  }

  refused(): Key[] {
    return this.waiting.keys();
  }

  isBusy(): boolean {
    return this.active.peek() !== undefined;
  }

  refusedAt(key: Key): number | undefined {
    return this.waiting.get(key)?.since;
  }

  activate(pod: Pod): void {
    const key = keyOf(pod);
    this.forget(key);
    this.active.push(0 - (pod.spec.priority ?? 0), key);
  }

  takeFirst(pods: readonly Pod[]): void {
    // Each stays in its old place too, where it is passed over once it has had its turn.
    for (const pod of pods) this.active.push(Number.NEGATIVE_INFINITY, keyOf(pod));
  }

  observe(world: World, change: Change): void {
    if (change.kind === 'Pod') {
      const podChange = change as Change<Pod>;
      if (isStatusOnly(podChange)) {
        if (!needsNode(podChange.after)) this.forget(change.key);
        return;
      }
      if (needsNode(podChange.after)) {
        this.activate(podChange.after);
        return;
      }
      this.forget(change.key);
    }
    if (this.waiting.size === 0 || !HINTING_KINDS.test(change.kind)) return;
    const { cluster } = world;
    const isHinted = ({ sample, refusedBy }: Group): boolean => cluster.queueingHint(sample, refusedBy, change);
    this.requeue(world, this.groups, isHinted);
    const hasHope = this.hopeless.size > 0 && cluster.hopeFrom(change);
    if (hasHope) this.requeue(world, this.hopeless, ({ sample }) => hasHope(sample));
  }

  setAsideHopeless(world: World): void {
    for (const name of this.groups.keys()) {
      const group = this.groups.get(name) as Group;
      if (!isSetAside(world, group.sample)) continue;
      this.groups.delete(name);
      this.hopeless.set(name, group);
      for (const key of this.members.members(name)) world.wake(queueFlush, key);
    }
  }

  resumeExplained(world: World): void {
    for (const name of this.hopeless.keys()) {
      const group = this.hopeless.get(name) as Group;
      if (!world.isExplained(group.sample)) continue;
      this.hopeless.delete(name);
      this.groups.set(name, group);
    }
  }

  isHopeless(key: Key): boolean {
    return this.hopeless.has(this.waiting.get(key)?.group ?? '');
  }

  schedule(world: World): boolean {
    if (!this.isBusy()) return false;
    // A refusal changes nothing that the scheduler reads, so it also holds for the like pods right behind.
    let last: { equivalenceClass: string; decision: Unschedulable } | undefined;
    for (let key = this.active.pop(); key !== undefined; key = this.active.pop()) {
      const pod = world.view.get('Pod', key);
      if (!needsNode(pod) || this.waiting.has(key) || !world.cluster.handles(pod)) continue;
      const decision =
        last && last.equivalenceClass === equivalenceClass(pod) ? last.decision : world.cluster.decide(pod);
      last = undefined;
      if (decision.fits) {
        placePod(world, pod, decision.best);
        continue;
      }
      if (!decision.preemption) last = { equivalenceClass: equivalenceClass(pod), decision };
      this.wait(world, pod, decision);
      handleSchedulingFailure(world, pod, decision);
    }
    return true;
  }

  private requeue(world: World, groups: Table<Group>, test: (group: Group) => boolean): void {
    for (const name of groups.keys()) {
      if (!test(groups.get(name) as Group)) continue;
      for (const key of [...this.members.members(name)]) this.activate(world.view.get('Pod', key) as Pod);
    }
  }

  private wait(world: World, pod: Pod, { refusedBy, preemption }: Unschedulable): void {
    const key = keyOf(pod);
    const group = `${preemption ? key : equivalenceClass(pod)} ${refusedBy.join()}`;
    const isHopeless = this.hopeless.has(group) || (!this.groups.has(group) && isSetAside(world, pod));
    (isHopeless ? this.hopeless : this.groups).set(group, { sample: pod, refusedBy });
    this.members.add(group, key);
    this.waiting.set(key, { group, since: world.now });
    world.wake(queueFlush, key);
  }

  private forget(key: Key): void {
    const group = this.waiting.size > 0 ? this.waiting.get(key)?.group : undefined;
    if (group === undefined) return;
    this.waiting.delete(key);
    this.members.remove(group, key);
    if (this.members.count(group) === 0 && !this.groups.delete(group)) this.hopeless.delete(group);
  }
}

/** Retries a pod that has waited five minutes, whatever has or has not changed. */
export const queueFlush: Controller = {
  name: 'scheduling queue',
  triggers: [
    {
      kind: 'Pod',
      // Cancels the timer of a refused pod that has found a node or gone.
      keys: ({ key, before, after }) =>
        (before as Pod | undefined)?.status?.conditions && needsNode(before as Pod) && !needsNode(after as Pod)
          ? [key]
          : [],
    },
  ],
  // biome-ignore lint/correctness/useYield: the queue is the scheduler's own memory, so there is nothing to write
  *reconcile(key, world): Writes<Outcome> {
    const since = world.queue.refusedAt(key);
    const pod = world.view.get('Pod', key);
    if (since === undefined || !pod || world.queue.isHopeless(key)) return DONE;
    const due = nextTick(since + world.settings.cluster.podMaxInUnschedulablePodsDuration, FLUSH_PERIOD);
    if (world.now < due) return { next: 'poll', every: due - world.now };
    world.queue.activate(pod);
    return DONE;
  },
};
