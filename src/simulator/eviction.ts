import { type BudgetStatus, budgetStatus } from '../control/budgets.ts';
import type { View } from '../control/view.ts';
import { type Refusal, type Reply, refusal, remove, updateStatus, type Writes } from '../control/writes.ts';
import { isDeleting, withCondition } from '../kube/objects.ts';
import { isFinished, isReady } from '../kube/pods.ts';
import { formatTimestamp } from '../kube/time.ts';
import type { Pod, PodDisruptionBudget } from '../kube/types/index.ts';
import { budgetWatch } from './budget-watch.ts';
import type { World } from './world.ts';

type StatusOf = (budget: PodDisruptionBudget) => BudgetStatus;

/** Why the pod's budgets would refuse its eviction now, if they would. */
export function budgetRefusal(
  view: View,
  pod: Pod,
  statusOf: StatusOf = (budget) => budgetStatus(view, budget),
): Refusal | undefined {
  if (isFinished(pod) || isDeleting(pod) || pod.status?.phase === 'Pending') return undefined;
  const [budget, ...others] = view.selecting('PodDisruptionBudget', pod);
  if (!budget) return undefined;
  if (others.length > 0) {
    return refusal(
      500,
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  }
  const { disruptionsAllowed, currentHealthy, desiredHealthy } = statusOf(budget);
  if (disruptionsAllowed > 0) return undefined;
  const spareIfUnready =
    budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
    (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
  if (spareIfUnready && !isReady(pod)) return undefined;
  return refusal(
    429,
    `Cannot evict pod as it would violate the pod's disruption budget. The disruption budget ${budget.metadata.name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`,
  );
}

/** Deletes a pod for a reason that is not its own fault. Only pods that finish get the condition: only Jobs read it. */
export function* disrupt(pod: Pod, now: number, reason: string, gracePeriodSeconds?: number): Writes<Reply> {
  if ((pod.spec.restartPolicy ?? 'Always') !== 'Always') {
    const target = { type: 'DisruptionTarget', status: 'True', reason, lastTransitionTime: formatTimestamp(now) };
    yield* updateStatus({
      ...pod,
      status: { ...pod.status, conditions: withCondition(pod.status?.conditions, target) },
    });
  }
  return yield remove(pod, gracePeriodSeconds);
}

/** The eviction API: webhooks first, then budgets. */
export function evict(world: World, pod: Pod): Reply {
  const { webhook } = world.wiring;
  const refused =
    (webhook && world.perform(webhook.admitEviction(pod, world, false))) ??
    budgetRefusal(world.view, pod, (budget) => budgetWatch(world).statusOf(budget));
  return refused ?? world.perform(disrupt(pod, world.now, 'EvictionByEvictionAPI'));
}
