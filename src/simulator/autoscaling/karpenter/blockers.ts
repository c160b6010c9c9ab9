import { budgetStatus } from '../../../control/budgets.ts';
import { isActive, isReady } from '../../../kube/pods.ts';
import { isTolerated } from '../../../kube/taints.ts';
import { parseDuration, parseTimestamp } from '../../../kube/time.ts';
import type { Pod, Taint } from '../../../kube/types/index.ts';
import { isDrainable } from '../../operations/drain.ts';
import type { World } from '../../world.ts';
import type { Blocker } from '../autoscaler.ts';

export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const DISRUPTED_TAINT: Taint = { key: 'karpenter.sh/disrupted', effect: 'NoSchedule' };

/** Until when the value of a pod's `do-not-disrupt` protects it, counted from its start. Undefined if it means nothing. */
export function protectionFrom(value: string | undefined): number | undefined {
  return value === 'true' ? Number.POSITIVE_INFINITY : parseDuration(value ?? '') || undefined;
}

export function annotationBlocker(pod: Pod, now: number): Blocker | undefined {
  const value = pod.metadata.annotations?.[DO_NOT_DISRUPT];
  const until = (parseTimestamp(pod.status?.startTime) ?? now) + (protectionFrom(value) ?? Number.NEGATIVE_INFINITY);
  if (until <= now || !isActive(pod)) return undefined;
  const why = `is annotated ${DO_NOT_DISRUPT}`;
  return Number.isFinite(until)
    ? { pod, kind: 'annotation', why: `${why}: ${value}`, until }
    : { pod, kind: 'annotation', why };
}

/** A pod that tolerates Karpenter's taint would only come back, so it is left to go down with its node. */
export function isEvictable(pod: Pod): boolean {
  return isActive(pod) && isDrainable(pod) && !isTolerated(DISRUPTED_TAINT, pod.spec.tolerations);
}

/** Why Karpenter will not begin to disrupt the pod's node. The annotation counts on a DaemonSet's pod too. */
export function blockerOf({ view, now }: World, pod: Pod): Blocker | undefined {
  const annotated = annotationBlocker(pod, now);
  if (annotated || !isEvictable(pod)) return annotated;
  const [budget, other] = view.selecting('PodDisruptionBudget', pod);
  if (other) return { pod, kind: 'budget', why: 'is under two budgets, and so cannot be evicted' };
  if (!budget || budgetStatus(view, budget).disruptionsAllowed > 0) return undefined;
  if (budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' && !isReady(pod)) return undefined;
  return { pod, kind: 'budget', why: `is under the budget ${budget.metadata.name}, which allows no disruption` };
}
