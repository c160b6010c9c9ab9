import type { Remedy } from '../proposal.ts';
import { autoscalerMaximum } from './autoscaler-maximum.ts';
import { budgetLimits } from './budget-limits.ts';
import { corrections } from './corrections.ts';
import { keepApart } from './keep-apart.ts';
import { matchLabelKeys } from './match-label-keys.ts';
import { moreNodes } from './more-nodes.ts';
import { newBudget } from './new-budget.ts';
import { priority } from './priority.ts';
import { moreQuota } from './quota.ts';
import { fewerReplicas, moreReplicas } from './replicas.ts';
import { rolloutStrategy } from './rollout-strategy.ts';
import { soften } from './soften.ts';
import { spreadPolicies } from './spread-policies.ts';

/** Of two proposals at one price, the earlier is preferred. */
export const REMEDIES: readonly Remedy[] = [
  corrections,
  rolloutStrategy,
  matchLabelKeys,
  moreReplicas,
  budgetLimits,
  keepApart,
  newBudget,
  autoscalerMaximum,
  priority,
  soften,
  spreadPolicies,
  moreQuota,
  moreNodes,
  fewerReplicas,
];
