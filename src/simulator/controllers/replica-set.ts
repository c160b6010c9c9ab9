import { countOf } from '../../collections/lists.ts';
import { chance } from '../../collections/random.ts';
import { DONE, type Outcome, on, onControlled, RETRY, wakeAt } from '../../control/reconciler.ts';
import { podsOfWorkload, workloadIdentity } from '../../control/workloads.ts';
import { remove, update, updateStatus, type Writes } from '../../control/writes.ts';
import { isEqual } from '../../kube/json.ts';
import { controllerOf, identityOf, keyOf, withMetadata } from '../../kube/objects.ts';
import { isActive, isReady, readySince } from '../../kube/pods.ts';
import { selects } from '../../kube/selectors.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Pod, ReplicaSet } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import {
  adoptPods,
  availableAt,
  CREATE_FAILURES,
  createFor,
  nextAvailability,
  podFromTemplate,
} from './pod-control.ts';
import { TALLIES } from './replica-tally.ts';

const NANOSECONDS_PER_MS = 1e6;
const PHASE_ORDER = ['Pending', 'Unknown', 'Running'];

/** Ages compare by their power of two, and within one by uid, which is to say at random. */
function ageClass(since: number | undefined, now: number): number {
  return since === undefined || since >= now ? -1 : Math.floor(Math.log2((now - since) * NANOSECONDS_PER_MS));
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return (a[i] as number) - (b[i] as number);
  return 0;
}

/** The pods that a ReplicaSet gives up first. */
function mostExpendable(world: World, pods: readonly Pod[], count: number): Pod[] {
  const crowding = new Map<string | undefined, number>();
  for (const { spec } of podsOfWorkload(world.view, workloadIdentity(world.view, pods[0] as Pod)).filter(isActive)) {
    crowding.set(spec.nodeName, (crowding.get(spec.nodeName) ?? 0) + 1);
  }
  const ranked = pods.map((pod) => ({
    pod,
    rank: [
      pod.spec.nodeName ? 1 : 0,
      PHASE_ORDER.indexOf(pod.status?.phase ?? 'Pending'),
      isReady(pod) ? 1 : 0,
      Number(pod.metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0,
      -(crowding.get(pod.spec.nodeName) ?? 0),
      ageClass(readySince(pod) ?? parseTimestamp(pod.metadata.creationTimestamp), world.now),
    ],
  }));
  return world.draw(({ seed }) =>
    ranked
      .map(({ pod, rank }) => ({ pod, rank: [...rank, chance(seed, keyOf(pod))] }))
      .sort((a, b) => compareRanks(a.rank, b.rank))
      .slice(0, count)
      .map(({ pod }) => pod),
  );
}

/** Its active pods, after letting go of those whose labels no longer match. */
function* claimPods(world: World, replicaSet: ReplicaSet): Writes<Pod[]> {
  const { selector, template } = replicaSet.spec;
  const claimed: Pod[] = [];
  for (const pod of world.view.controlledBy('Pod', replicaSet)) {
    if (!isActive(pod)) continue;
    if (pod.metadata.labels === template.metadata?.labels || selects(selector, pod.metadata.labels)) claimed.push(pod);
    else
      yield* update(
        withMetadata(pod, { ownerReferences: pod.metadata.ownerReferences?.filter((owner) => !owner.controller) }),
      );
  }
  return claimed;
}

/** Looks at every pod, stops the surplus, and returns the rest. */
function* trim(world: World, replicaSet: ReplicaSet): Writes<Pod[]> {
  yield* adoptPods(world.view, replicaSet);
  const pods = yield* claimPods(world, replicaSet);
  const surplus = pods.length - (replicaSet.spec.replicas ?? 1);
  if (surplus <= 0) return pods;
  const expendable = new Set(mostExpendable(world, pods, surplus));
  for (const pod of expendable) yield remove(pod);
  return pods.filter((pod) => !expendable.has(pod));
}

export const replicaSetController: Controller = {
  name: 'ReplicaSet',
  triggers: [
    on('ReplicaSet', ({ key, before, after }) => (before?.spec === after?.spec ? [] : [key])),
    onControlled('Pod', 'ReplicaSet'),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const replicaSet = world.view.get('ReplicaSet', key);
    if (!replicaSet) return DONE;
    const { replicas = 1, minReadySeconds, template } = replicaSet.spec;
    const { uid = '', generation } = replicaSet.metadata;
    const tallies = world.memory(TALLIES);
    let tally = tallies.get(uid);
    let timed: Pod[] | undefined;
    if (!tally || tally.active > replicas || minReadySeconds) {
      const pods = yield* trim(world, replicaSet);
      tally = { active: pods.length, ready: countOf(pods, isReady) };
      // A hand-written pod may name its owner without a uid, and its changes would then go uncounted.
      if (pods.every((pod) => controllerOf(pod)?.uid === uid)) tallies.set(uid, tally);
      if (minReadySeconds) timed = pods;
    }
    let { active } = tally;
    if (active < replicas) {
      const pod = podFromTemplate(replicaSet, template);
      while (active < replicas && (yield* createFor(world, replicaSet, pod)).ok) active++;
    }
    const availableReplicas = timed
      ? countOf(timed, (pod) => availableAt(pod, minReadySeconds) <= world.now)
      : tally.ready;
    const status = { observedGeneration: generation, replicas: active, readyReplicas: tally.ready, availableReplicas };
    if (!isEqual(status, replicaSet.status)) yield* updateStatus({ ...replicaSet, status });
    const next = nextAvailability(timed ?? [], minReadySeconds, world.now);
    if (active < replicas) return Number.isFinite(next) ? wakeAt(next) : RETRY;
    if (world.memory(CREATE_FAILURES).size > 0) world.memory(CREATE_FAILURES).delete(identityOf(replicaSet));
    return wakeAt(next);
  },
};
