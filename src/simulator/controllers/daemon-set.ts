import { countOf, groupBy } from '../../collections/lists.ts';
import { shouldRunOn } from '../../control/daemon-sets.ts';
import { DONE, type Outcome, on, onPodsOf, RETRY, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { findController } from '../../control/workloads.ts';
import { remove, updateStatus, type Writes } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { daemonNodeOf, isActive, isDaemonPod, isReady } from '../../kube/pods.ts';
import { shareOf } from '../../kube/quantity.ts';
import type { DaemonSet, Pod } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import { daemonPod } from './daemon-pods.ts';
import { availableAt, createFor, nextAvailability } from './pod-control.ts';
import { revisionsOf } from './revisions.ts';

/** One node that should run the daemon, with its active pods. */
interface Post {
  readonly node: string;
  readonly old: Pod | undefined;
  readonly latest: Pod | undefined;
}

function postsOf(world: World, set: DaemonSet): Post[] {
  const { isLatest } = revisionsOf(world, set);
  const byNode = groupBy(world.view.controlledBy('Pod', set).filter(isActive), daemonNodeOf);
  return world.view
    .list('Node')
    .filter((node) => shouldRunOn(set, node))
    .map(({ metadata: { name } }) => {
      const pods = byNode.get(name) ?? [];
      return { node: name, old: pods.find((pod) => !isLatest(pod)), latest: pods.find(isLatest) };
    });
}

/** Moves as many nodes to the new template as the strategy allows. False if the API server refused a pod. */
function* advance(world: World, set: DaemonSet, posts: readonly Post[]): Writes<boolean> {
  const { maxSurge = 0, maxUnavailable = 1 } = set.spec.updateStrategy?.rollingUpdate ?? {};
  // An old pod on a node that has been tainted since is deleted like any other, and gets no successor.
  const served = new Set<string | undefined>(posts.map(({ node }) => node));
  const { isLatest } = revisionsOf(world, set);
  for (const pod of world.view.controlledBy('Pod', set))
    if (isActive(pod) && !served.has(daemonNodeOf(pod)) && !isLatest(pod)) yield remove(pod);
  const surge = shareOf(maxSurge, posts.length, 'up');
  const isUp = (pod: Pod | undefined): boolean =>
    pod !== undefined && availableAt(pod, set.spec.minReadySeconds) <= world.now;
  const waiting = posts.filter(({ old, latest }) => old && !latest);
  // A node whose old pod is down anyway costs nothing.
  const broken = waiting.filter(({ old }) => !isUp(old));
  const sound = waiting.filter(({ old }) => isUp(old));
  if (surge === 0) {
    const down = countOf(posts, ({ old, latest }) => (old && latest ? true : !isUp(old ?? latest)));
    const allowance = Math.max(1, shareOf(maxUnavailable, posts.length, 'up')) - down;
    for (const { old } of [...broken, ...sound.slice(0, Math.max(0, allowance))]) yield remove(old as Pod);
    return true;
  }
  const allowance = surge - countOf(posts, ({ old, latest }) => Boolean(old && latest) && !isUp(latest));
  const { hash } = revisionsOf(world, set).latest;
  for (const { node } of [...broken, ...sound.slice(0, Math.max(0, allowance))]) {
    if (!(yield* createFor(world, set, daemonPod(set, node, hash))).ok) return false;
  }
  return true;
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
    const posts = postsOf(world, set);
    const accepted = set.spec.updateStrategy?.type === 'OnDelete' || (yield* advance(world, set, posts));
    const pods = posts.flatMap(({ old, latest }) => old ?? latest ?? []);
    const status = {
      observedGeneration: set.metadata.generation,
      desiredNumberScheduled: posts.length,
      currentNumberScheduled: pods.length,
      updatedNumberScheduled: countOf(posts, ({ old, latest }) => !old && latest !== undefined),
      numberReady: countOf(pods, isReady),
      numberAvailable: countOf(pods, (pod) => availableAt(pod, set.spec.minReadySeconds) <= world.now),
    };
    yield* updateStatus({ ...set, status });
    return accepted ? wakeAt(nextAvailability(pods, set.spec.minReadySeconds, world.now)) : RETRY;
  },
};
