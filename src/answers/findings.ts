import { compareText } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { workloadName } from '../control/workloads.ts';
import { ALL_RULES, type Rule, SEVERITIES } from '../drills/rules.ts';
import type { EffortOptions } from '../drills/staging/effort.ts';
import { examine, type Found } from '../drills/staging/examine.ts';
import { reachOf } from '../drills/staging/reach.ts';
import { deployRuns } from '../drills/staging/runs.ts';
import type { Stage } from '../drills/staging/stage.ts';
import { isFirstDeploy } from '../drills/staging/trial.ts';
import { foundOnSmallCluster } from '../drills/weighing/small-cluster.ts';
import { type Status, statusJudge } from '../drills/weighing/status.ts';
import { type Weighed, weigher } from '../drills/weighing/weigh.ts';
import type { Identity } from '../kube/identity.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { selects } from '../kube/selectors.ts';
import { HEADROOM_LABEL } from '../policies/marks.ts';
import { whyRestless } from '../simulator/deploy.ts';
import { notModelledIn } from '../simulator/loading/gaps.ts';
import type { Progress } from '../simulator/progress.ts';
import { DEFAULT_SEED } from '../simulator/settings.ts';
import { lineageOf, podTemplateOf } from '../workloads/index.ts';
import type { Scope } from './scope.ts';

/** Lists, with commas, the rules that are not to be reported for a workload; or `all`. */
const IGNORE_ANNOTATION = 'stowage.dev/ignore';

export interface InvestigateOptions extends EffortOptions {
  readonly seed?: number;
  /** By default, all. */
  readonly rules?: readonly Rule[];
  readonly scope?: Scope;
  /** Silences findings, as the annotation does. */
  isIgnored?(finding: { rule: Rule; namespace: string; workload: string }): boolean;
  readonly progress?: Progress;
}

export interface Reported extends Weighed {
  /** Set when a change is checked against a cluster. */
  readonly status?: Status;
}

export interface Investigation {
  readonly runs: readonly Stage[];
  /** Errors first. */
  readonly findings: readonly Reported[];
  /** Those that an annotation silences. */
  readonly ignored: readonly Weighed[];
  readonly notModelled: readonly NotModelled[];
}

export function isReported(view: View, subject: Identity, { namespace, selector }: Scope): boolean {
  const lineage = lineageOf(view, subject);
  // Headroom's placeholders are there to be displaced.
  if (lineage.some(({ metadata }) => metadata.labels?.[HEADROOM_LABEL])) return false;
  const labelSets = lineage.flatMap((object) => [object.metadata.labels, podTemplateOf(object)?.metadata?.labels]);
  return (
    (namespace === undefined || namespace === workloadName(subject).namespace) &&
    (!selector || labelSets.some((labels) => selects(selector, labels)))
  );
}

/** The pod template counts too, since its annotations are all that many charts let their users set. */
export function isAnnotatedAway({ stage, observation: { subject, rule } }: Found): boolean {
  return lineageOf(stage.world.view, subject)
    .flatMap((object) => [object.metadata.annotations, podTemplateOf(object)?.metadata?.annotations])
    .flatMap((annotations) => annotations?.[IGNORE_ANNOTATION]?.split(/[\s,]+/) ?? [])
    .some((word) => word === rule || word === 'all' || word === '*');
}

export function inReportOrder(a: Weighed, b: Weighed): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    ALL_RULES.indexOf(a.observation.rule) - ALL_RULES.indexOf(b.observation.rule) ||
    compareText(a.observation.subject, b.observation.subject)
  );
}

export function isChange({ existing, applied }: Inputs): boolean {
  return existing.length > 0 && applied.length > 0;
}

/** Where pods do not all fit, chance decides which are left out, even if a few runs happen to agree. */
function isLeftToChance({ observation: { severity, trouble, script, isCrowded }, failed, stage }: Found): boolean {
  if (failed < stage.effort.runs) return severity === 'error' || trouble !== undefined;
  return isFirstDeploy(script) && isCrowded && stage.workloads().length > 1;
}

/** Deploys the input in several orders, runs the drills, and weighs what they find. */
export function investigate(inputs: Inputs, options: InvestigateOptions = {}): Investigation {
  const { seed = DEFAULT_SEED, scope = {}, progress } = options;
  const runs = deployRuns(inputs, { ...options, seed }).map((stage) =>
    stage.effort.narrows && isChange(inputs) ? stage.focusedOn(reachOf(stage)) : stage,
  );
  const wanted = { rules: options.rules && new Set(options.rules), progress };
  const seen = examine(runs, wanted);
  const more = runs[0]?.effort.runsIfUnsure;
  if (more && seen.some(isLeftToChance)) return investigate(inputs, { ...options, runs: more });
  const inScope = [...seen, ...foundOnSmallCluster(inputs, runs, seen, wanted)].filter(
    ({ stage, observation: { subject } }) => stage.concerns(subject) && isReported(stage.world.view, subject, scope),
  );
  const isIgnored = (finding: Found): boolean =>
    options.isIgnored?.({ rule: finding.observation.rule, ...workloadName(finding.observation.subject) }) ||
    isAnnotatedAway(finding);
  const found = inScope.filter((finding) => !isIgnored(finding));
  const [statusOf, weigh] = [statusJudge(inputs, found), weigher(inputs)];
  const [{ plan, world, arrival }] = runs as [Stage];
  return {
    runs,
    findings: found.map((finding) => ({ ...weigh(finding), status: statusOf(finding) })).sort(inReportOrder),
    ignored: inScope.filter(isIgnored).map((finding) => ({ ...finding, severity: finding.observation.severity })),
    notModelled: notModelledIn(inputs, plan, world, arrival.settled ? undefined : whyRestless(world)).filter(
      ({ namespace }) => namespace === undefined || (scope.namespace ?? namespace) === namespace,
    ),
  };
}
