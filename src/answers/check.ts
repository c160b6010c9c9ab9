import { countOf, memoize, unique } from '../collections/lists.ts';
import { workloadName } from '../control/workloads.ts';
import type { SharedCause } from '../drills/drill.ts';
import { drillsFor } from '../drills/index.ts';
import { type Moment, timelinesOf } from '../drills/observing/timeline.ts';
import { isWorse, type Rule, type Severity } from '../drills/rules.ts';
import { cutsOf } from '../drills/staging/effort.ts';
import { bearsOn } from '../drills/staging/reach.ts';
import { type Stage, scenarioOf } from '../drills/staging/stage.ts';
import { type Fix, FixFinder } from '../fixes/index.ts';
import type { Source } from '../kube/errors.ts';
import type { Inputs } from '../kube/inputs.ts';
import { identityOf } from '../kube/objects.ts';
import { formatTimestamp, SECOND } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { sizeOf } from '../simulator/built-in/nodes.ts';
import { autoscaledGroups } from '../simulator/node-groups/nodes.ts';
import type { Scenario } from '../simulator/scenario/schema.ts';
import { lineageOf } from '../workloads/index.ts';
import { type Basis, fittedBasisOf } from './basis.ts';
import { type CheckedWorkload, coverageOf, type NotJudged } from './coverage.ts';
import { type InvestigateOptions, investigate, isChange, type Reported } from './findings.ts';

/** Names one finding across runs of `check`. */
export interface FindingId {
  /** The overlay, chart, cluster folder or Argo CD destination. Plain manifests have none. */
  readonly environment?: string;
  readonly rule: string;
  readonly namespace: string;
  /** `deployment/web` */
  readonly workload: string;
}

export interface CheckOptions extends InvestigateOptions {
  /** For which findings fixes are searched. By default, errors. */
  readonly fixes?: 'none' | 'errors' | 'warnings' | 'notes';
  /** Whether warnings and notes get a timeline too, which costs a replay each. By default, on a small cluster. */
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
  /** The workloads that some drill could say nothing about, each with the reason. */
  readonly notJudged: readonly NotJudged[];
  /** Against another revision: the findings that it had, and that are gone. */
  readonly cured?: readonly FindingId[];
  /** Where the ignores of `.stowage.yaml` stand that match no finding, as `file:line`. */
  readonly unusedIgnores?: readonly string[];
  /** What was drilled. */
  readonly checked: {
    readonly environments?: readonly string[];
    /** Against another revision: the environments that are the same there, and so were not drilled. */
    readonly unchanged?: readonly string[];
    readonly workloads: readonly CheckedWorkload[];
    readonly drills: readonly { readonly name: string; readonly rules: readonly Rule[] }[];
    readonly nodes: number;
    readonly runs: number;
    /** What was left out because the cluster is large. */
    readonly cuts: readonly string[];
    /** The input may make pods, and none of them was judged in any drill. */
    readonly judgedNothing: boolean;
    /** When the snapshot or the live cluster was read. */
    readonly takenAt?: string;
  };
}

const ORDINALS = ['second', 'third', 'fourth', 'fifth', 'sixth', 'seventh', 'eighth', 'ninth', 'tenth'];

const LEAST_FIXED = { errors: 'error', warnings: 'warning', notes: 'note' } as const;

function moreNodes({ nodesNeeded, isOfSmallCluster, standsForAll, stage: { plan } }: Reported): string | undefined {
  if (nodesNeeded === undefined || !plan.builtIn) return undefined;
  const size = sizeOf(plan.builtIn.cluster);
  if (isOfSmallCluster)
    return `That is on ${size} nodes${standsForAll ? ', where others fare no better: the input as a whole' : ': it'} needs at least ${nodesNeeded} nodes. Say how many you have with --nodes.`;
  const ordinal = nodesNeeded - 1 === size ? ORDINALS[nodesNeeded - 2] : undefined;
  return ordinal
    ? `${ordinal.startsWith('e') ? 'An' : 'A'} ${ordinal} node ends it (--nodes ${nodesNeeded}).`
    : `It takes ${nodesNeeded} nodes to end it (--nodes ${nodesNeeded}).`;
}

const appliedIdentities = memoize((applied: Inputs['applied']): Set<string> => new Set(applied.map(identityOf)));

/** The changed object that brings a new finding to a workload that the change leaves alone: a budget, or the only one. */
function culpritOf(applied: Inputs['applied'], { stage, observation }: Reported): KubeObject | undefined {
  const { subject, related = [] } = observation;
  return (
    applied.find((object) => related.includes(identityOf(object))) ??
    applied.find((object) => bearsOn(stage.world.view, object).includes(subject)) ??
    (applied.length > 0 && stage.changed.length === 1 ? stage.changed[0] : undefined)
  );
}

/** Where the user wrote it, or what brought it. For a Deployment that Knative made, that is the Service. */
function sourceOf({ locate, applied }: Inputs, reported: Reported): Source | null {
  const { subject, field } = reported.observation;
  const written = [subject, ...lineageOf(reported.stage.world.view, subject).slice(1).map(identityOf)];
  // A cluster holds what an operator has made too, but the user's file holds only the resource that owns it.
  const inFiles = written.filter((identity) => appliedIdentities(applied).has(identity));
  const culprit = reported.status === 'new' && inFiles.length === 0 ? culpritOf(applied, reported) : undefined;
  const places = unique([...inFiles, ...written]).map((identity) =>
    locate?.(identity, identity === subject ? field : undefined),
  );
  return (culprit && locate?.(identityOf(culprit))) ?? places.find(Boolean) ?? null;
}

export function describe(
  inputs: Inputs,
  reported: Reported,
  runs: number,
  timeline: readonly Moment[] = [],
): Omit<Finding, 'fixes' | 'searched'> {
  const { observation, severity, status, failed, nodesNeeded, guess, isOfSmallCluster } = reported;
  const { rule, subject, script, cause, downtime } = observation;
  const { namespace, workload } = workloadName(subject);
  const size = isOfSmallCluster && nodesNeeded !== undefined ? ` on fewer than ${nodesNeeded} nodes` : '';
  const headline = `${workload} ${observation.headline}${size && ','}${size}`;
  const explanation = [observation.explanation, guess, moreNodes(reported)].filter(Boolean).join(' ');
  return {
    rule,
    severity,
    status,
    namespace,
    workload,
    drill: reported.drill.name,
    summary: `${headline}. ${explanation}`,
    headline,
    explanation,
    cause,
    timeline,
    downtimeSeconds: downtime === Number.POSITIVE_INFINITY ? null : downtime && downtime / SECOND,
    runs: { failed, of: runs },
    source: sourceOf(inputs, reported),
    nodesNeeded,
    scenario: scenarioOf(script, rule),
  };
}

export function wantsFix(
  { severity, status }: Pick<Reported, 'severity' | 'status'>,
  fixes: CheckOptions['fixes'] = 'errors',
): boolean {
  return fixes !== 'none' && status !== 'existing' && !isWorse(LEAST_FIXED[fixes], severity);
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
  const investigation = investigate(inputs, options);
  const { findings, ignored, notModelled } = investigation;
  const { effort, plan, world } = investigation.runs[0] as Stage;
  const accepted = options.baseline && new Set(options.baseline.map(findingKey));
  const tellsAll = options.warningTimelines ?? effort.isDetailed;
  const timelines = timelinesOf(findings.filter(({ severity }) => tellsAll || severity === 'error'));
  const described = findings.map((reported) => {
    const finding = describe(inputs, reported, effort.runs, timelines.get(reported));
    const status = accepted?.has(findingKey(finding)) ? 'existing' : (finding.status ?? (accepted && 'new'));
    return { ...finding, status } as const;
  });
  const wantedSearches = countOf(described, (finding) => wantsFix(finding, options.fixes));
  const finder = new FixFinder(inputs, findings, wantedSearches, options.progress);
  let searches = 0;
  const withFixes = described.map((finding, i): Finding => {
    const searched = wantsFix(finding, options.fixes) && searches++ < effort.searches;
    return {
      ...finding,
      fixes: searched ? finder.offersFor(findings[i] as Reported).map(({ fix }) => fix) : [],
      searched,
    };
  });
  const isWanted = (rule: Rule): boolean => options.rules?.includes(rule) ?? true;
  const { workloads, notJudged, judgedNothing } = coverageOf(inputs, investigation, options);
  const hasAutoscaler = autoscaledGroups(world.view).length > 0;
  return {
    version: 1,
    findings: withFixes,
    ignored: ignored.length,
    notJudged,
    checked: {
      workloads,
      drills: drillsFor(options.rules).map(({ name, rules }) => ({ name, rules: rules.filter(isWanted) })),
      nodes: world.view.count('Node'),
      runs: effort.runs,
      cuts: cutsOf(effort, { isChange: isChange(inputs), hasAutoscaler, wantedSearches }),
      judgedNothing,
      takenAt: inputs.takenAt === undefined ? undefined : formatTimestamp(inputs.takenAt),
    },
    ...fittedBasisOf(plan, notModelled),
  };
}
