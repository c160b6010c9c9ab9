import type { CheckResult, Finding } from '../answers/check.ts';
import { groupBy, unique } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';

/** Environments that were left undrilled count too: the reader must still be told which one a finding is in. */
export function hasSeveralEnvironments({ checked: { environments = [], unchanged = [] } }: CheckResult): boolean {
  return environments.length + unchanged.length > 1;
}

/** Overlays often put the same workload into a namespace of their own, so that is no difference. */
function sharedBy(findings: readonly Finding[]): Finding[][] {
  const seen = new Map<string, number>();
  const keyOf = ({ environment, severity, status, rule, headline }: Finding): string => {
    const key = `${severity} ${status} ${rule} ${headline}`;
    // Two namesakes within one environment stay two.
    const count = (seen.get(`${environment} ${key}`) ?? 0) + 1;
    seen.set(`${environment} ${key}`, count);
    return `${count} ${key}`;
  };
  return [...groupBy(findings, keyOf).values()];
}

/** For people: a finding that several environments share stands once, and its `environment` is words that name them. */
export function folded(result: CheckResult): CheckResult {
  const all = result.checked.environments?.length ?? 0;
  if (!hasSeveralEnvironments(result))
    return all === 0
      ? result
      : { ...result, findings: result.findings.map((finding) => ({ ...finding, environment: undefined })) };
  const findings = sharedBy(result.findings).map((group): Finding => {
    const names = group.map(({ environment = '' }) => environment);
    const namespaces = unique(group.map(({ namespace }) => namespace));
    return {
      ...(group[0] as Finding),
      namespace: namespaces.length > 1 ? `{${namespaces.join()}}` : (namespaces[0] ?? ''),
      environment: names.length === all && all > 3 ? `all ${counted(all, 'environment')}` : listed(names),
    };
  });
  return { ...result, findings };
}
