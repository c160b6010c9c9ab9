import type { CheckResult, Finding } from '../../answers/check.ts';
import type { CheckedWorkload } from '../../answers/coverage.ts';
import type { WorkloadName } from '../../control/workloads.ts';
import { keyFor } from '../../kube/objects.ts';

export interface Drilled extends WorkloadName {
  readonly findings: Finding[];
  /** By drill. One that does not concern the workload is absent. */
  verdicts: CheckedWorkload['verdicts'];
  /** Why it was not judged, by drill. */
  readonly reasons: Record<string, string>;
}

/** Every workload that was drilled, and whatever else has a finding. Those with the worst findings come first, then those not judged. */
export function byWorkload({ findings, checked, notJudged }: CheckResult): Drilled[] {
  const drilled = new Map<string, Drilled>();
  const entryFor = ({ namespace, workload }: WorkloadName): Drilled => {
    const key = keyFor(namespace, workload);
    const entry = drilled.get(key) ?? { namespace, workload, findings: [], verdicts: {}, reasons: {} };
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
