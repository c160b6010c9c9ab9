import { countOf } from '../collections/lists.ts';
import { type Identity, kindIn } from '../kube/identity.ts';
import { controllerOf, isDeleting, namespaceOf } from '../kube/objects.ts';
import { isReady } from '../kube/pods.ts';
import { shareOf } from '../kube/quantity.ts';
import type { Pod, PodDisruptionBudget } from '../kube/types/index.ts';
import type { View } from './view.ts';
import { workloadIdentity } from './workloads.ts';

export interface BudgetStatus {
  readonly expectedPods: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly disruptionsAllowed: number;
  /** The identity of a controller that has no replica count, which makes the budget refuse every eviction. */
  readonly unscalable?: Identity;
}

/** How many pods the controllers of a budget's pods want. */
export interface Scale {
  readonly total: number;
  readonly unscalable?: Identity;
  /** Some controller states no number, so the total changes with its pods. */
  readonly isCounted?: boolean;
}

/** What a budget's status is worked out from. */
export interface BudgetCounts {
  readonly pods: number;
  readonly healthy: number;
  scale(): Scale;
}

const UNSCALABLE = ['DaemonSet', 'Job'];

/** The replicas wanted by the pods' controllers. One that we cannot see is taken to want the pods that it has. */
export function scaleOf(view: View, pods: readonly Pod[]): Scale {
  const counted = new Set<Identity>();
  let [total, isCounted] = [0, false];
  let lastCounted: string | undefined;
  for (const pod of pods) {
    const controller = controllerOf(pod);
    if (!controller || (lastCounted !== undefined && controller.uid === lastCounted)) continue;
    const identity = workloadIdentity(view, pod);
    if (counted.has(identity)) continue;
    if (UNSCALABLE.includes(kindIn(identity))) return { total: 0, unscalable: identity };
    const replicas = (view.find(identity) as { spec?: { replicas?: number } } | undefined)?.spec?.replicas;
    if (replicas !== undefined) {
      counted.add(identity);
      lastCounted = controller.uid;
    }
    isCounted ||= replicas === undefined;
    total += replicas ?? (isDeleting(pod) ? 0 : 1);
  }
  return { total, isCounted };
}

export function isHealthy(pod: Pod): boolean {
  return isReady(pod) && !isDeleting(pod);
}

/** What the disruption controller would make of the budget now. Deriving it on demand keeps pod writes cheap. */
export function budgetStatus(view: View, budget: PodDisruptionBudget): BudgetStatus {
  const pods = view.selectPods(namespaceOf(budget), budget.spec.selector);
  return statusFrom(budget, { pods: pods.length, healthy: countOf(pods, isHealthy), scale: () => scaleOf(view, pods) });
}

export function statusFrom({ spec }: PodDisruptionBudget, counts: BudgetCounts): BudgetStatus {
  const [{ minAvailable, maxUnavailable }, currentHealthy] = [spec, counts.healthy];
  let expectedPods = 0;
  let desiredHealthy = 0;
  let unscalable: Identity | undefined;
  if (maxUnavailable !== undefined || typeof minAvailable === 'string') {
    ({ total: expectedPods, unscalable } = counts.scale());
    desiredHealthy =
      maxUnavailable === undefined
        ? shareOf(minAvailable ?? 0, expectedPods, 'up')
        : Math.max(0, expectedPods - shareOf(maxUnavailable, expectedPods, 'up'));
  } else if (minAvailable !== undefined) {
    expectedPods = counts.pods;
    desiredHealthy = minAvailable;
  }
  const disruptionsAllowed = expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;
  return { expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed, unscalable };
}
