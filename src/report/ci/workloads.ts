import type { CheckResult, Finding } from '../../answers/check.ts';
import type { CheckedWorkload } from '../../answers/coverage.ts';
import type { WorkloadName } from '../../control/workloads.ts';
import { keyFor } from '../../kube/objects.ts';
import { hasSeveralEnvironments } from '../environments.ts';

export interface Drilled extends WorkloadName {
  /** Only where there are several. */
  readonly environment?: string;
  readonly findings: Finding[];
  /** By drill. One that does not concern the workload is absent. */
  verdicts: CheckedWorkload['verdicts'];
  /** Why it was not judged, by drill. */
  readonly reasons: Record<string, string>;
}

/** Every workload that was drilled, and whatever else has a finding. Those with the worst findings come first, then those not judged. */
export function byWorkload(result: CheckResult): Drilled[] {
  const { findings, checked, notJudged } = result;
  const drilled = new Map<string, Drilled>();
  const entryFor = ({ namespace, workload, ...rest }: WorkloadName & { environment?: string }): Drilled => {
    const environment = hasSeveralEnvironments(result) ? rest.environment : undefined;
    const key = `${environment} ${keyFor(namespace, workload)}`;
    const entry = drilled.get(key) ?? { environment, namespace, workload, findings: [], verdicts: {}, reasons: {} };
    drilled.set(key, entry);
    return entry;
  };
  for (const finding of newFirst(findings)) entryFor(finding).findings.push(finding);
  for (const entry of notJudged) for (const drill of entry.drills) entryFor(entry).reasons[drill] = entry.reason;
  for (const entry of checked.workloads) entryFor(entry).verdicts = entry.verdicts;
  return [...drilled.values()];
}

export function newFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => Number(a.status === 'existing') - Number(b.status === 'existing'));
}
