import { compareText, sumOf, unique } from '../collections/lists.ts';
import { isWorse, SEVERITIES } from '../drills/rules.ts';
import type { Inputs } from '../kube/inputs.ts';
import { identityOf } from '../kube/objects.ts';
import type { Basis } from './basis.ts';
import { type CheckOptions, type CheckResult, check, type Finding, findingKey } from './check.ts';
import type { FixResult } from './fix.ts';

/** The result for one environment. Plain manifests have no name. */
export interface Named<T> {
  readonly name: string | undefined;
  readonly result: T;
}

/** The new revision as a change to a cluster in which the old one runs. */
export function appliedOver(before: Inputs, after: Inputs): Inputs {
  const [kept, present] = [after.applied, after.existing].map((objects) => new Set(objects.map(identityOf)));
  // A cluster that shows its pods says itself what is running.
  const running = after.existing.some(({ kind }) => kind === 'Pod')
    ? []
    : before.applied.filter((object) => kept?.has(identityOf(object)) && !present?.has(identityOf(object)));
  return { ...after, existing: [...after.existing, ...running] };
}

/**
 * Checks a change between two revisions of the same manifests: the old ones run, and the new ones are applied over
 * them. A finding is new unless the old revision had it too, and as badly.
 */
export function checkChange(before: Inputs, after: Inputs, options: CheckOptions): CheckResult {
  const old =
    before.applied.length > 0 ? check(before, { ...options, fixes: 'none', warningTimelines: false }).findings : [];
  const severities = new Map(old.map((finding) => [findingKey(finding), finding.severity]));
  const accepted = new Set(options.baseline?.map(findingKey));
  const baseline = [...(options.baseline ?? []), ...old.filter(({ severity }) => severity === 'error')];
  const result = check(appliedOver(before, after), { ...options, baseline });
  const findings = result.findings.map((finding): Finding => {
    const earlier = severities.get(findingKey(finding));
    const isOld = accepted.has(findingKey(finding)) || (earlier !== undefined && !isWorse(finding.severity, earlier));
    return { ...finding, status: isOld ? 'existing' : 'new' };
  });
  const left = new Set(findings.map(findingKey));
  const unseen = new Set(result.notJudged.map(({ namespace, workload }) => `${namespace} ${workload}`));
  const cured = old
    .filter((finding) => !left.has(findingKey(finding)) && !unseen.has(`${finding.namespace} ${finding.workload}`))
    .map(({ rule, namespace, workload }) => ({ rule, namespace, workload }));
  return { ...result, findings, cured };
}

function tagged<R, T extends object>(parts: readonly Named<R>[], items: (result: R) => readonly T[]): T[] {
  return parts.flatMap(({ name, result }) => items(result).map((item) => ({ environment: name, ...item })));
}

function combinedBasis(parts: readonly Named<Basis>[]): Basis {
  const sizes = parts.flatMap(({ result }) => result.builtInNodes ?? []);
  const assumptions = unique(parts.flatMap(({ result }) => result.assumed ?? []));
  const apart = 'Assumed a built-in cluster, fitted to each environment. For your own, add --live or --snapshot.';
  return {
    builtInNodes: sizes.length > 0 ? Math.max(...sizes) : undefined,
    assumed: assumptions.length > 1 ? apart : assumptions[0],
    notModelled: tagged(parts, ({ notModelled }) => notModelled),
  };
}

/** Whether something may make pods, and no environment had anything judged. */
function judgedNothing<R>(
  parts: readonly Named<R>[],
  isBlank: (result: R) => boolean,
  isEmpty: (result: R) => boolean,
): boolean {
  return parts.some(({ result }) => isBlank(result)) && parts.every(({ result }) => isBlank(result) || isEmpty(result));
}

/** One result for all environments. `unchanged` names those that were not drilled, since the change leaves them alone. */
export function combinedCheck(parts: readonly Named<CheckResult>[], unchanged?: readonly string[]): CheckResult {
  const results = parts.map(({ result }) => result);
  const [first] = results;
  if (first && parts.length === 1 && parts[0]?.name === undefined && !unchanged) return first;
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  const most = (count: (result: CheckResult) => number): number => Math.max(0, ...results.map(count));
  return {
    version: 1,
    findings: tagged(parts, ({ findings }) => findings).sort((a, b) => rank(a) - rank(b)),
    ignored: sumOf(results, ({ ignored }) => ignored),
    notJudged: tagged(parts, ({ notJudged }) => notJudged),
    cured: unchanged && tagged(parts, ({ cured = [] }) => cured),
    checked: {
      environments: parts.flatMap(({ name }) => name ?? []),
      unchanged,
      workloads: tagged(parts, ({ checked }) => checked.workloads),
      drills: [
        ...new Map(results.flatMap(({ checked }) => checked.drills).map((drill) => [drill.name, drill])).values(),
      ],
      nodes: most(({ checked }) => checked.nodes),
      runs: most(({ checked }) => checked.runs),
      cuts: unique(results.flatMap(({ checked }) => checked.cuts)),
      judgedNothing: judgedNothing(
        parts,
        ({ checked }) => checked.judgedNothing,
        ({ checked }) => checked.workloads.length === 0,
      ),
      takenAt: results.flatMap(({ checked }) => checked.takenAt ?? []).sort(compareText)[0],
    },
    ...combinedBasis(parts),
  };
}

export function combinedFix(parts: readonly Named<FixResult>[]): FixResult {
  const [first] = parts;
  if (first && parts.length === 1 && first.name === undefined) return first.result;
  return {
    version: 1,
    fixed: parts.flatMap(({ name, result }) =>
      result.fixed.map((cure) => ({
        ...cure,
        cures: cure.cures.map((problem) => ({ environment: name, ...problem })),
      })),
    ),
    unfixed: tagged(parts, ({ unfixed }) => unfixed),
    edits: parts.flatMap(({ result }) => result.edits),
    notJudged: tagged(parts, ({ notJudged }) => notJudged),
    judgedNothing: parts.every(({ result }) => result.judgedNothing),
    ...combinedBasis(parts),
  };
}
