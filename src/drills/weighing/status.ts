import { groupBy } from '../../collections/lists.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { deployDrill } from '../deploy.ts';
import type { Drill, Fault } from '../drill.ts';
import { isWorse } from '../rules.ts';
import { type Found, keyOfObservation, severitiesIn } from '../staging/examine.ts';
import { redeployRuns } from '../staging/runs.ts';

export type Status = 'new' | 'existing';

/** What happens while the change itself rolls out is no old risk, even if a drill would have foretold it. */
function statusKey(fault: Fault, drill: Drill): string {
  return `${keyOfObservation(fault)} ${drill === deployDrill}`;
}

/** Tells, for each finding, whether the cluster has it without the change too. */
export function statusJudge(inputs: Inputs, found: readonly Found[]): (found: Found) => Status | undefined {
  if (inputs.existing.length === 0 || inputs.applied.length === 0) return () => undefined;
  const applied = inputs.applied.filter(({ kind }) => kind === 'Node' || kind === 'NodeGroup');
  const suspects = found.filter(({ stage, observation }) => stage.arrival.before.view.find(observation.subject));
  const existing = new Set<Found>();
  for (const [runs, group] of groupBy(suspects, (suspect) => suspect.runs)) {
    const unchanged = redeployRuns(runs, { ...inputs, applied, prune: undefined });
    const rules = new Set(group.map(({ observation }) => observation.rule));
    const known = severitiesIn(unchanged, rules, statusKey);
    for (const suspect of group) {
      const before = known.get(statusKey(suspect.observation, suspect.drill));
      if (before !== undefined && !isWorse(suspect.observation.severity, before)) existing.add(suspect);
    }
  }
  return (finding) => (existing.has(finding) ? 'existing' : 'new');
}
