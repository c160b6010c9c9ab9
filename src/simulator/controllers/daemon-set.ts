import { countOf } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onPodsOf, RETRY, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { findController } from '../../control/workloads.ts';
import { remove, updateStatus, type Writes } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { shareOf } from '../../kube/quantity.ts';
import type { DaemonSet, Pod } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import { daemonPod } from './daemon-pods.ts';
import { type DaemonPod, type Post, type Posts, postWatch } from './daemon-posts.ts';
import { createFor } from './pod-control.ts';
import { revisionsOf } from './revisions.ts';

/** Moves as many nodes to the new template as the strategy allows. False if the API server refused a pod. */
function* advance(world: World, set: DaemonSet, { posts, strays }: Posts): Writes<boolean> {
  const { maxSurge = 0, maxUnavailable = 1 } = set.spec.updateStrategy?.rollingUpdate ?? {};
  // An old pod on a node that has been tainted since is deleted like any other, and gets no successor.
  for (const pod of strays) yield remove(pod);
  const surge = shareOf(maxSurge, posts.length, 'up');
  const isUp = (pod: DaemonPod | undefined): boolean => pod !== undefined && pod.availableAt <= world.now;
  const down = ({ old, latest }: Post): boolean => (old && latest ? true : !isUp(old ?? latest));
  const surging = ({ old, latest }: Post): boolean => Boolean(old && latest) && !isUp(latest);
  const allowance =
    surge === 0
      ? Math.max(1, shareOf(maxUnavailable, posts.length, 'up')) - countOf(posts, down)
      : surge - countOf(posts, surging);
  // A node whose old pod is down anyway costs nothing.
  const broken = posts.filter(({ old, latest }) => old && !latest && !isUp(old));
  const sound = allowance > 0 ? posts.filter(({ old, latest }) => !latest && isUp(old)).slice(0, allowance) : [];
  const { hash } = revisionsOf(world, set).latest;
  for (const { node, old } of [...broken, ...sound]) {
    if (surge === 0) yield remove((old as DaemonPod).pod);
    else if (!(yield* createFor(world, set, daemonPod(set, node, hash))).ok) return false;
  }
  return true;
}

/** The counts of the status, and the next instant at which a pod turns available. */
function tallyOf(posts: readonly Post[], now: number): { counts: DaemonSet['status']; next: number } {
  let [current, updated, ready, available, next] = [0, 0, 0, 0, Number.POSITIVE_INFINITY];
  for (const { old, latest } of posts) {
    const pod = old ?? latest;
    if (!pod) continue;
    current++;
    if (!old) updated++;
    if (pod.isReady) ready++;
    if (pod.availableAt <= now) available++;
    else next = Math.min(next, pod.availableAt);
  }
  const counts = {
    desiredNumberScheduled: posts.length,
    currentNumberScheduled: current,
    updatedNumberScheduled: updated,
    numberReady: ready,
    numberAvailable: available,
  };
  return { counts, next };
}

function isRolling({ status }: DaemonSet): boolean {
  return status?.updatedNumberScheduled !== status?.desiredNumberScheduled;
}

function rollingSets(view: View): string[] {
  return view.list('DaemonSet').filter(isRolling).map(keyOf);
}

/** Rolling updates and status. It visits every node, so it sleeps between rollouts, and the status may then lag. */
export const daemonSetController: Controller = {
  name: 'DaemonSet rollout',
  triggers: [
    on('DaemonSet', ({ key, before, after }) => (before?.spec === after?.spec ? [] : [key])),
    on('Node', (_, view) => rollingSets(view)),
    onPodsOf('DaemonSet', ({ before, after }, view) => {
      const pod = (after ?? before) as Pod;
      const set = isDaemonPod(pod) ? (findController(view, pod) as DaemonSet | undefined) : undefined;
      return set && isRolling(set) ? [keyOf(set)] : [];
    }),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const set = world.view.get('DaemonSet', key);
    if (!set) return DONE;
    const posts = postWatch(world).postsOf(set);
    const accepted = set.spec.updateStrategy?.type === 'OnDelete' || (yield* advance(world, set, posts));
    const { counts, next } = tallyOf(posts.posts, world.now);
    yield* updateStatus({ ...set, status: { observedGeneration: set.metadata.generation, ...counts } });
    return accepted ? wakeAt(set.spec.minReadySeconds ? next : Number.POSITIVE_INFINITY) : RETRY;
  },
};
