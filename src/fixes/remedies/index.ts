import type { Remedy } from '../proposal.ts';
import { admissibleResources } from './admission.ts';
import { autoscalerMaximum } from './autoscaler-maximum.ts';
import { budgetLimits } from './budget-limits.ts';
import { budgetSelector } from './budget-selector.ts';
import { classNames } from './class-names.ts';
import { corrections } from './corrections.ts';
import { durableData } from './durable-data.ts';
import { hookOrder } from './hook-order.ts';
import { doNotDisrupt, freeDrift, widerPool } from './karpenter.ts';
import { keepApart } from './keep-apart.ts';
import { knativeFlags } from './knative-flags.ts';
import { matchLabelKeys } from './match-label-keys.ts';
import { missingToleration } from './missing-toleration.ts';
import { moreNodes, secondNode } from './more-nodes.ts';
import { narrowToleration } from './narrow-toleration.ts';
import { newBudget } from './new-budget.ts';
import { agentTolerations, ownSystem } from './node-fit.ts';
import { offSpot } from './off-spot.ts';
import { operatorBudget } from './operator-settings.ts';
import { ownPool } from './own-pool.ts';
import { priority } from './priority.ts';
import { moreQuota } from './quota.ts';
import { keptReplicas, refusedChange } from './refused-change.ts';
import { fewerReplicas, moreReplicas } from './replicas.ts';
import { smallerRequests, stageInit } from './requests.ts';
import { restart } from './restart.ts';
import { retryElsewhere } from './retry-elsewhere.ts';
import { rolloutStrategy } from './rollout-strategy.ts';
import { ruleSelector } from './rule-selector.ts';
import { runPriority } from './run-priority.ts';
import { safeToEvict } from './safe-to-evict.ts';
import { serviceSelector } from './service-selector.ts';
import { sharedDisk } from './shared-disk.ts';
import { soften } from './soften.ts';
import { spreadPolicies } from './spread-policies.ts';
import { startBeforeEvict } from './start-before-evict.ts';
import { topologyKey } from './topology-key.ts';
import { webhookScope } from './webhook-scope.ts';
import { widerChoice } from './wider-choice.ts';

/** Of two proposals at one price, the earlier is preferred. */
export const REMEDIES: readonly Remedy[] = [
  corrections,
  classNames,
  knativeFlags,
  refusedChange,
  keptReplicas,
  hookOrder,
  serviceSelector,
  webhookScope,
  agentTolerations,
  ownSystem,
  ruleSelector,
  missingToleration,
  ownPool,
  rolloutStrategy,
  matchLabelKeys,
  widerPool,
  freeDrift,
  doNotDisrupt,
  topologyKey,
  moreReplicas,
  budgetSelector,
  budgetLimits,
  operatorBudget,
  runPriority,
  keepApart,
  restart,
  newBudget,
  narrowToleration,
  autoscalerMaximum,
  priority,
  soften,
  spreadPolicies,
  admissibleResources,
  moreQuota,
  offSpot,
  safeToEvict,
  startBeforeEvict,
  retryElsewhere,
  stageInit,
  moreNodes,
  secondNode,
  sharedDisk,
  durableData,
  fewerReplicas,
  smallerRequests,
  widerChoice,
];
