import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { budgetStatus } from '../../control/budgets.ts';
import type { View } from '../../control/view.ts';
import { podsOfWorkload, workloadIdentity } from '../../control/workloads.ts';
import { isActive } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { type Decline, notesByWorkload, type Reporter } from '../capability.ts';
import { isEnforced } from '../matching.ts';
import { isUnschedulable, whyPending } from '../pending/mark.ts';
import { reasonNotToHold } from './contract.ts';
import { isDetached } from './detachment.ts';
import { deadlineOf } from './progress.ts';

function whyHeld(pod: Pod, isLate: boolean, view: View): Decline | undefined {
  const pending = podsOfWorkload(view, workloadIdentity(view, pod)).find(isUnschedulable);
  const waits = `The eviction of ${pod.metadata.name} waits${isLate ? ', past the timeout,' : ''} for a replacement`;
  if (pending)
    return {
      reason: 'NoRoomForReplacement',
      message: `${waits}, but ${pending.metadata.name} is Pending: ${whyPending(pending)}`,
    };
  return isLate ? { reason: 'ReplacementTimedOut', message: `${waits} to be ready.` } : undefined;
}

function blockingBudget(pod: Pod, view: View): Decline | undefined {
  const [budget] = view.selecting('PodDisruptionBudget', pod);
  const status = budget && budgetStatus(view, budget);
  if (!status || status.desiredHealthy < status.expectedPods) return undefined;
  const message = `The budget ${budget.metadata.name} allows no disruption. Drains work, but an autoscaler never tries to evict the pod.`;
  return { reason: 'BudgetStopsAutoscaler', message };
}

export const reportStartBeforeEvict: Reporter<'startBeforeEvict'> = (policy, matched, { view, now }) => {
  const pods = matched.filter(isActive);
  const held = pods.filter(isDetached);
  const deadline = (pod: Pod): number => deadlineOf(pod, policy.spec.startBeforeEvict, now);
  // A workload's pods are alike in all that matters here, and a budget costs a count of them.
  const declines = new Map<string, { decline?: Decline; caveat?: Decline }>();
  const verdict = (pod: Pod): { decline?: Decline; caveat?: Decline } => {
    const workload = workloadIdentity(view, pod);
    const known = declines.get(workload) ?? { decline: reasonNotToHold(pod, view), caveat: blockingBudget(pod, view) };
    declines.set(workload, known);
    return known;
  };
  const covered = counted(
    countOf(pods, (pod) => !isDetached(pod) && !verdict(pod).decline),
    'pod',
  );
  return {
    summary: isEnforced(policy)
      ? `Covers ${covered}, and holds ${counted(held.length, 'eviction')}.`
      : `Would cover ${covered}.`,
    notes: notesByWorkload(view, [...held, ...pods], (pod) =>
      held.includes(pod) ? whyHeld(pod, deadline(pod) <= now, view) : (verdict(pod).decline ?? verdict(pod).caveat),
    ),
    recheckAt: Math.min(...held.map(deadline).filter((time) => time > now)),
  };
};
