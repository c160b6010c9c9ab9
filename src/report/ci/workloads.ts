import type { CheckResult, Finding } from '../../answers/check.ts';
import type { WorkloadName } from '../../control/workloads.ts';
import { keyFor } from '../../kube/objects.ts';

export interface Drilled extends WorkloadName {
  readonly findings: Finding[];
}

/** Every workload that was drilled, and whatever else has a finding. Those with the worst findings come first. */
export function byWorkload({ findings, checked }: CheckResult): Drilled[] {
  const drilled = new Map<string, Drilled>();
  const entryFor = ({ namespace, workload }: WorkloadName): Drilled => {
    const key = keyFor(namespace, workload);
    const entry = drilled.get(key) ?? { namespace, workload, findings: [] };
    drilled.set(key, entry);
    return entry;
  };
  for (const finding of newFirst(findings)) entryFor(finding).findings.push(finding);
  checked.workloads.forEach(entryFor);
  return [...drilled.values()];
}

export function newFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => Number(a.status === 'existing') - Number(b.status === 'existing'));
}
