import { budgetStatus } from '../../control/budgets.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { World } from '../world.ts';
import type { Blocker } from './removability.ts';

export function budgetBlocker({ view }: World, pod: Pod): Blocker | undefined {
  const budgets = view.selecting('PodDisruptionBudget', pod);
  const spent = budgets.find((budget) => budgetStatus(view, budget).disruptionsAllowed === 0);
  if (spent)
    return { pod, kind: 'budget', why: `is under the budget ${spent.metadata.name}, which allows no disruption` };
  return budgets.length > 1
    ? { pod, kind: 'budget', why: 'is under two budgets, and so cannot be evicted' }
    : undefined;
}
