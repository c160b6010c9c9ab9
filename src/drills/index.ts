import { applyDrill } from './apply.ts';
import { constraintsDrill } from './constraints.ts';
import { deployDrill } from './deploy.ts';
import { drainDrill } from './drain.ts';
import type { Drill } from './drill.ts';
import { endpointsDrill } from './endpoints.ts';
import { jobRetriesDrill } from './job-retries.ts';
import { leakDrill } from './leak.ts';
import { nodeAgentsDrill } from './node-agents.ts';
import { nodeLossDrill } from './node-loss.ts';
import { operatingSystemsDrill } from './operating-systems.ts';
import { preemptionDrill } from './preemption.ts';
import { rolloutDrill } from './rollout.ts';
import type { Rule } from './rules.ts';
import { scaleDownDrill } from './scale-down.ts';
import { hpaMinimumDrill, scaleUpDrill } from './scale-up.ts';
import { spotDrill } from './spot.ts';
import { upgradeDrill } from './upgrade.ts';
import { webhooksDrill } from './webhooks.ts';
import { zoneLossDrill } from './zone-loss.ts';

export const DRILLS: readonly Drill[] = [
  deployDrill,
  applyDrill,
  rolloutDrill,
  drainDrill,
  upgradeDrill,
  nodeLossDrill,
  zoneLossDrill,
  spotDrill,
  scaleUpDrill,
  hpaMinimumDrill,
  scaleDownDrill,
  jobRetriesDrill,
  preemptionDrill,
  webhooksDrill,
  endpointsDrill,
  leakDrill,
  operatingSystemsDrill,
  nodeAgentsDrill,
  constraintsDrill,
];

/** The drills that can give any of these rules; by default, all. */
export function drillsFor(rules?: Iterable<Rule>): Drill[] {
  const wanted = rules && new Set(rules);
  return DRILLS.filter((drill) => drill.rules.some((rule) => wanted?.has(rule) ?? true));
}
