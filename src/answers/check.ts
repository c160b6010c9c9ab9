import { workloadName } from '../control/workloads.ts';
import type { SharedCause } from '../drills/drill.ts';
import { SMALL_CLUSTER } from '../drills/examine.ts';
import { DRILLS } from '../drills/index.ts';
import { isWorse, type Rule, type Severity } from '../drills/rules.ts';
import { type Stage, scenarioOf } from '../drills/stage.ts';
import { lineageOf } from '../drills/subjects.ts';
import { type Moment, timelineOf } from '../drills/timeline.ts';
import { type Fix, FixFinder } from '../fixes/index.ts';
import type { Source } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { identityOf } from '../kube/objects.ts';
import { SECOND } from '../kube/time.ts';
import { HEADROOM_LABEL } from '../policies/marks.ts';
import { WORKLOAD_KINDS } from '../simulator/recording/recorder.ts';
import type { Scenario } from '../simulator/scenario/schema.ts';
import { type Basis, versionGaps } from './basis.ts';
import { type InvestigateOptions, investigate, type Judged } from './findings.ts';

/** Names one finding across runs of `check`. */
export interface FindingId {
  readonly rule: string;
  readonly namespace: string;
  /** `deployment/web` */
  readonly workload: string;
}

export interface CheckOptions extends InvestigateOptions {
  /** For which findings fixes are searched. By default, errors. */
  readonly fixes?: 'none' | 'errors' | 'warnings';
  /** Whether warnings get a timeline too, which costs a replay each. By default, on a small cluster. */
  readonly warningTimelines?: boolean;
  /** Findings that are known and accepted. They are reported as `existing`. */
  readonly baseline?: readonly FindingId[];
}

export type OfferedFix = Fix;

export interface Finding extends FindingId {
  readonly rule: Rule;
  readonly severity: Severity;
  /** Set when there is a cluster or a baseline to compare with. Only `new` findings fail a run. */
  readonly status?: 'new' | 'existing';
  /** The drill that found it first. */
  readonly drill: string;
  /** The headline and the explanation together. */
  readonly summary: string;
  readonly headline: string;
  readonly explanation: string;
  /** What it shares with other findings. */
  readonly cause?: SharedCause;
  /** For an outage, how long it lasts; null if it had not ended. */
  readonly downtimeSeconds?: number | null;
  readonly timeline: readonly Moment[];
  readonly runs: { readonly failed: number; readonly of: number };
  readonly source: Source | null;
  /** How many nodes the built-in cluster needs for it to go away. */
  readonly nodesNeeded?: number;
  readonly scenario: Scenario;
  readonly fixes: readonly OfferedFix[];
  /** Whether fixes were looked for, so that an empty list means that none was found. */
  readonly searched: boolean;
}

export interface CheckResult extends Basis {
  readonly version: 1;
  readonly findings: readonly Finding[];
  /** Findings that a `stowage.dev/ignore` annotation silences. */
  readonly ignored: number;
  /** What was drilled. */
  readonly checked: {
    readonly workloads: readonly Omit<FindingId, 'rule'>[];
    readonly drills: readonly { readonly name: string; readonly rules: readonly Rule[] }[];
    readonly nodes: number;
    readonly runs: number;
  };
}

/** Keeps a check quick on an input with hundreds of errors. `fix` takes them all. */
const MOST_SEARCHES = 50;
const ORDINALS = ['second', 'third', 'fourth', 'fifth', 'sixth', 'seventh', 'eighth', 'ninth', 'tenth'];

function moreNodes({ nodesNeeded, stage }: Judged): string | undefined {
  if (nodesNeeded === undefined) return undefined;
  const ordinal = nodesNeeded - 1 === stage.plan.builtInNodes ? ORDINALS[nodesNeeded - 2] : undefined;
  return ordinal
    ? `A ${ordinal} node ends it (--nodes ${nodesNeeded}).`.replace('A e', 'An e')
    : `It takes ${nodesNeeded} nodes to end it (--nodes ${nodesNeeded}).`;
}

/** Where the user wrote it: for a Deployment that Knative made, that is the Service. */
function sourceOf({ locate }: Inputs, { stage, observation: { subject, field } }: Judged): Source | null {
  const above = lineageOf(stage.world.view, subject).slice(1);
  return locate?.(subject, field) ?? above.map((object) => locate?.(identityOf(object))).find(Boolean) ?? null;
}

function describe(
  inputs: Inputs,
  judged: Judged,
  runs: number,
  detailed: boolean,
): Omit<Finding, 'fixes' | 'searched'> {
  const { observation, severity, status, failed, nodesNeeded, leniency } = judged;
  const { rule, subject, trial, cause, downtime } = observation;
  const { namespace, workload } = workloadName(subject);
  const headline = `${workload} ${observation.headline}`;
  const explanation = [observation.explain(), leniency, moreNodes(judged)].filter(Boolean).join(' ');
  return {
    rule,
    severity,
    status,
    namespace,
    workload,
    drill: judged.drill.name,
    summary: `${headline}. ${explanation}`,
    headline,
    explanation,
    cause,
    timeline: severity === 'error' || (severity === 'warning' && detailed) ? timelineOf(observation) : [],
    downtimeSeconds: downtime === Number.POSITIVE_INFINITY ? null : downtime && downtime / SECOND,
    runs: { failed, of: runs },
    source: sourceOf(inputs, judged),
    nodesNeeded,
    scenario: scenarioOf(trial, rule),
  };
}

export function wantsFix({ severity, status }: Judged, fixes: CheckOptions['fixes'] = 'errors'): boolean {
  return fixes !== 'none' && status !== 'existing' && !isWorse(fixes === 'errors' ? 'error' : 'warning', severity);
}

export function findingKey({ rule, namespace, workload }: FindingId): string {
  return `${rule} ${namespace} ${workload}`;
}

/** Whether a finding fails a run that tolerates nothing as bad as `threshold`. */
export function fails({ severity, status }: Finding, threshold: Severity = 'error'): boolean {
  return status !== 'existing' && !isWorse(threshold, severity);
}

/** Runs every drill on the input, and reports what breaks. */
export function check(inputs: Inputs, options: CheckOptions = {}): CheckResult {
  const { stages, findings, ignored, notModelled } = investigate(inputs, options);
  const first = stages[0] as Stage;
  const runs = stages.filter(({ steered }) => !steered).length;
  const detailed = options.warningTimelines ?? first.world.view.count('Pod') <= SMALL_CLUSTER;
  const accepted = options.baseline && new Set(options.baseline.map(findingKey));
  const finder = new FixFinder(inputs, { stages, findings }, options.progress);
  let searches = 0;
  const described = findings.map((judged): Finding => {
    const finding = describe(inputs, judged, runs, detailed);
    const status = accepted?.has(findingKey(finding)) ? 'existing' : (finding.status ?? (accepted && 'new'));
    const searched = wantsFix({ ...judged, status }, options.fixes) && searches++ < MOST_SEARCHES;
    return { ...finding, status, fixes: searched ? finder.fixesFor(judged) : [], searched };
  });
  const workloads = first
    .objects(...WORKLOAD_KINDS, 'CronJob')
    .filter(({ metadata }) => !metadata.labels?.[HEADROOM_LABEL])
    .map((object) => workloadName(identityOf(object)));
  return {
    version: 1,
    findings: described,
    ignored,
    checked: {
      workloads: workloads.filter(({ namespace }) => (options.scope?.namespace ?? namespace) === namespace),
      drills: DRILLS.map(({ name, rules }) => ({
        name,
        rules: rules.filter((rule) => options.rules?.includes(rule) ?? true),
      })).filter(({ rules }) => rules.length > 0),
      nodes: first.world.view.count('Node'),
      runs,
    },
    builtInNodes: first.plan.builtInNodes,
    notModelled: [...versionGaps(inputs), ...notModelled],
  };
}
