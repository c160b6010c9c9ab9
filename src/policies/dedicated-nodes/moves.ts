import { budgetStatus } from '../../control/budgets.ts';
import type { View } from '../../control/view.ts';
import { podsOfWorkload, workloadIdentity } from '../../control/workloads.ts';
import { valueAt } from '../../kube/json.ts';
import { controllerOf, isDeleting } from '../../kube/objects.ts';
import { isActive, isFinished, isReady, readySince } from '../../kube/pods.ts';
import { SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import type { Decline } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { isUnschedulable } from '../pending/mark.ts';
import { reasonNotToHold } from '../start-before-evict/contract.ts';
import { isDetached } from '../start-before-evict/detachment.ts';
import { replacementOf, successorOf, tryToRun } from '../successor.ts';
import { outOfPool } from './admit.ts';
import { nodesOfPool, type Pool } from './pools.ts';

/** The annotations by which a pod asks the autoscalers not to evict it, each with the value that does not ask that. */
const KEEP_MARKS: Readonly<Record<string, string>> = {
  'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true',
  'karpenter.sh/do-not-disrupt': 'false',
  'karpenter.sh/do-not-evict': 'false',
};

function siblingsOf(pod: Pod, view: View): Pod[] {
  return podsOfWorkload(view, workloadIdentity(view, pod)).filter((other) => other !== pod && !isFinished(other));
}

function workloadField(pod: Pod, field: string, view: View): number | undefined {
  return valueAt(view.find(workloadIdentity(view, pod)), ['spec', field]) as number | undefined;
}

/** Whether an eviction would leave the workload with no pod that serves, so that its replacement must start first. */
export function servesAlone(pod: Pod, view: View): boolean {
  return isReady(pod) && (workloadField(pod, 'replicas', view) ?? siblingsOf(pod, view).length + 1) <= 1;
}

/** From when the workload can spare the pod: all its other pods are there and available. Infinity if they are not. */
export function sparableAt(pod: Pod, view: View): number {
  const siblings = siblingsOf(pod, view);
  if (siblings.some((other) => isDeleting(other) || isDetached(other))) return Number.POSITIVE_INFINITY;
  if (!isReady(pod)) return 0;
  if (siblings.length + 1 < (workloadField(pod, 'replicas', view) ?? 0)) return Number.POSITIVE_INFINITY;
  const lastReady = Math.max(0, ...siblings.map((other) => readySince(other) ?? Number.POSITIVE_INFINITY));
  const minReadySeconds = workloadField(pod, 'minReadySeconds', view) ?? 0;
  // The time comes from a node's clock, so it is only trusted where it is needed.
  return minReadySeconds === 0 && Number.isFinite(lastReady) ? 0 : lastReady + minReadySeconds * SECOND;
}

function onlyReplicaProblem(pod: Pod, view: View): Decline | undefined {
  const [budget] = view.selecting('PodDisruptionBudget', pod);
  if (budget && budgetStatus(view, budget).disruptionsAllowed === 0)
    return { reason: 'Budget', message: `The budget ${budget.metadata.name} allows no disruption.` };
  const decline = reasonNotToHold(pod, view);
  return decline && { reason: 'OnlyReplica', message: `It stays, as moving it would be an outage. ${decline.message}` };
}

/** Why the pod is not to be moved, wherever there is room. */
export function reasonNeverToMove(pod: Pod, view: View): Decline | undefined {
  if (!controllerOf(pod)) return { reason: 'NoController', message: 'Nothing would make the pod again.' };
  if ((pod.spec.restartPolicy ?? 'Always') !== 'Always')
    return { reason: 'RunsToCompletion', message: 'The pod stays until it has finished.' };
  const { annotations = {} } = pod.metadata;
  const mark = Object.keys(KEEP_MARKS).find((key) => ![undefined, KEEP_MARKS[key]].includes(annotations[key]));
  if (mark) return { reason: 'DoNotDisrupt', message: `The pod stays, as its annotation ${mark} asks.` };
  return servesAlone(pod, view) && !isDetached(pod) ? onlyReplicaProblem(pod, view) : undefined;
}

/** Why the pod's successor could not run outside the pool. If it can, it takes up its new room in the given cluster. */
export function tryToMove(pod: Pod, pool: Pool, cluster: Cluster, context: PolicyContext): string | undefined {
  // A replacement that starts first needs quota, and a place that its anti-affinity allows, beside the old pod.
  if (pool.spec.dedicatedNodes.evictOthers && servesAlone(pod, context.view) && !reasonNotToHold(pod, context.view))
    return tryToRun(outOfPool(replacementOf(pod, context), pool), cluster);
  cluster.remove(pod);
  const obstacle = tryToRun(outOfPool(successorOf(pod, context), pool), cluster);
  if (obstacle) cluster.put(pod);
  return obstacle;
}

/** The cluster as it will be when the moves under way have ended, so that no room is promised twice. */
export function afterPendingMoves(pool: Pool, context: PolicyContext): Cluster {
  const { view } = context;
  const cluster = context.forkCluster();
  for (const pod of view.list('Pod'))
    if (isActive(pod) && !pod.spec.nodeName && !isUnschedulable(pod)) {
      cluster.remove(pod);
      tryToRun(pod, cluster);
    }
  // A StatefulSet makes its next pod only once the old one has stopped.
  for (const pod of nodesOfPool(pool, view).flatMap(({ metadata }) => view.podsOn(metadata.name)))
    if (isDeleting(pod) && controllerOf(pod)?.kind === 'StatefulSet') tryToMove(pod, pool, cluster, context);
  return cluster;
}
