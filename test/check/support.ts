import { type CheckOptions, check } from '../../src/answers/check.ts';
import { inputsOf } from '../support/inputs.ts';

export function findingsOf(applied: any[], existing: any[] = [], options: CheckOptions = {}, more = {}) {
  return check(inputsOf(applied, existing, more), { runs: 3, fixes: 'none', ...options }).findings;
}

/** `severity rule workload`, for one rule or for all. */
export function brief(findings: readonly any[], rule?: string) {
  return findings
    .filter((finding) => (rule ?? finding.rule) === finding.rule)
    .map(({ severity, rule, workload }) => `${severity} ${rule} ${workload}`);
}

export function errorsOf(findings: readonly any[]) {
  return brief(findings.filter(({ severity }) => severity === 'error'));
}

export function strategy(rollingUpdate: object) {
  return { spec: { strategy: { rollingUpdate } } };
}

export function annotated(annotations: Record<string, string>) {
  return { metadata: { annotations } };
}
