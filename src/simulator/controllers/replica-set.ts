import { countOf } from '../../collections/lists.ts';
import { chance } from '../../collections/random.ts';
import { DONE, type Outcome, on, onControlled, RETRY, wakeAt } from '../../control/reconciler.ts';
import { podsOfWorkload, workloadIdentity } from '../../control/workloads.ts';
import { remove, update, updateStatus, type Writes } from '../../control/writes.ts';
import { identityOf, keyOf, withMetadata } from '../../kube/objects.ts';
import { isActive, isReady, readySince } from '../../kube/pods.ts';
import { selects } from '../../kube/selectors.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Pod, ReplicaSet } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import {
  adoptPods,
  availableAt,
  CREATE_FAILURES,
  createPod,
  nextAvailability,
  podFromTemplate,
} from './pod-control.ts';

const NANOSECONDS_PER_MS = 1e6;
const PHASE_ORDER = ['Pending', 'Unknown', 'Running'];

/** Ages compare by their power of two, and within one by uid, which is to say at random. */
function ageClass(since: number | undefined, now: number): number {
  return since === undefined || since >= now ? -1 : Math.floor(Math.log2((now - since) * NANOSECONDS_PER_MS));
}

/** The pods in the order in which a ReplicaSet gives them up. */
function byExpendability(world: World, pods: readonly Pod[]): Pod[] {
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
      chance(world.settings.seed, keyOf(pod)),
    ],
  }));
  ranked.sort((a, b) => {
    const differs = a.rank.findIndex((value, i) => value !== b.rank[i]);
    return (a.rank[differs] ?? 0) - (b.rank[differs] ?? 0);
  });
  return ranked.map(({ pod }) => pod);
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
    yield* adoptPods(world.view, replicaSet);
    let pods = yield* claimPods(world, replicaSet);
    while (pods.length < replicas) {
      const reply = yield* createPod(world, replicaSet, podFromTemplate(replicaSet, template));
      if (!reply.ok) break;
      pods.push(reply.object);
    }
    if (pods.length > replicas) {
      pods = byExpendability(world, pods);
      for (const pod of pods.splice(0, pods.length - replicas)) yield remove(pod);
    }
    const status = {
      observedGeneration: replicaSet.metadata.generation,
      replicas: pods.length,
      readyReplicas: countOf(pods, isReady),
      availableReplicas: countOf(pods, (pod) => availableAt(pod, minReadySeconds) <= world.now),
    };
    yield* updateStatus({ ...replicaSet, status });
    const next = nextAvailability(pods, minReadySeconds, world.now);
    if (pods.length < replicas) return Number.isFinite(next) ? wakeAt(next) : RETRY;
    if (world.memory(CREATE_FAILURES).size > 0) world.memory(CREATE_FAILURES).delete(identityOf(replicaSet));
    return wakeAt(next);
  },
};
