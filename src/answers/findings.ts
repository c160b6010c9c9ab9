import { compareText } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { workloadName } from '../control/workloads.ts';
import { isArtefact, nodeCounter } from '../drills/built-in.ts';
import { budgetsOfStrangers } from '../drills/constraints.ts';
import { unknownNeeds } from '../drills/dependencies.ts';
import { deployDrill } from '../drills/deploy.ts';
import { deployRuns, examine, type Found, keyOfObservation, SMALL_CLUSTER } from '../drills/examine.ts';
import { unseenRescue } from '../drills/new-nodes.ts';
import { reachOf } from '../drills/reach.ts';
import { isWorse, RULES, type Rule, SEVERITIES, type Severity } from '../drills/rules.ts';
import { Stage } from '../drills/stage.ts';
import { lineageOf } from '../drills/subjects.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { templateOf } from '../kube/pods.ts';
import { selects } from '../kube/selectors.ts';
import { HEADROOM_LABEL } from '../policies/marks.ts';
import { restlessGap } from '../simulator/deploy.ts';
import { gapsOf } from '../simulator/loading/gaps.ts';
import { planOf } from '../simulator/loading/plan.ts';
import type { Progress } from '../simulator/progress.ts';
import { DEFAULT_SEED } from '../simulator/settings.ts';
import type { Scope } from './scope.ts';

/** Lists, with commas, the rules that are not to be reported for a workload; or `all`. */
const IGNORE_ANNOTATION = 'stowage.dev/ignore';
/** Above this many pods, a change to a cluster is drilled only where it reaches. */
const LARGE_CLUSTER = 5 * SMALL_CLUSTER;

export interface InvestigateOptions {
  readonly seed?: number;
  /** How many orders of breaking ties to try: by default 8, or 1 above 1,000 pods. */
  readonly runs?: number;
  /** By default, all. */
  readonly rules?: readonly Rule[];
  readonly scope?: Scope;
  readonly progress?: Progress;
}

export interface Judged extends Found {
  readonly severity: Severity;
  /** Set when a change is checked against a cluster. */
  readonly status?: 'new' | 'existing';
  /** The size of the built-in cluster that ends it. */
  readonly nodesNeeded?: number;
  /** Why its severity is lower than its rule's. */
  readonly leniency?: string;
}

export interface Investigation {
  readonly stages: readonly Stage[];
  /** Errors first. */
  readonly findings: readonly Judged[];
  /** How many more there are, that an annotation silences. */
  readonly ignored: number;
  readonly notModelled: readonly NotModelled[];
}

function isReported(view: View, subject: string, { namespace, selector }: Scope): boolean {
  const lineage = lineageOf(view, subject);
  // Headroom's placeholders are there to be displaced.
  if (lineage.some(({ metadata }) => metadata.labels?.[HEADROOM_LABEL])) return false;
  const labelSets = lineage.flatMap((object) => [object.metadata.labels, templateOf(object)?.metadata?.labels]);
  return (
    (namespace === undefined || namespace === workloadName(subject).namespace) &&
    (!selector || labelSets.some((labels) => selects(selector, labels)))
  );
}

function isIgnored({ stage, observation: { subject, rule } }: Found): boolean {
  const words = lineageOf(stage.world.view, subject).flatMap(
    ({ metadata }) => metadata.annotations?.[IGNORE_ANNOTATION]?.split(/[\s,]+/) ?? [],
  );
  return words.some((word) => word === rule || word === 'all' || word === '*');
}

/** What happens while the change itself rolls out is no old risk, even if a drill would have foretold it. */
function statusKey({ observation, drill }: Found): string {
  return `${keyOfObservation(observation)} ${drill === deployDrill}`;
}

/** Tells, for each finding, whether the cluster has it without the change too. */
function statusJudge(
  inputs: Inputs,
  stages: readonly Stage[],
  found: readonly Found[],
): (found: Found) => Judged['status'] {
  if (inputs.existing.length === 0 || inputs.applied.length === 0) return () => undefined;
  const suspects = found.filter(({ stage, observation }) => stage.arrival.before.view.find(observation.subject));
  const unchanged =
    suspects.length > 0 &&
    planOf({
      ...inputs,
      applied: inputs.applied.filter(({ kind }) => kind === 'Node' || kind === 'NodeGroup'),
      prune: undefined,
    });
  const earlier = unchanged
    ? stages.map(({ arrival: { spec }, focus }) => {
        const stage = Stage.deploy(unchanged, { seed: spec.seed, ties: spec.ties });
        return focus ? stage.focusedOn(focus) : stage;
      })
    : [];
  const known = new Map(
    examine(earlier, { rules: new Set(suspects.map(({ observation }) => observation.rule)) }).map((old) => [
      statusKey(old),
      old.observation.severity,
    ]),
  );
  return (finding) => {
    const before = known.get(statusKey(finding));
    return before === undefined || isWorse(finding.observation.severity, before) ? 'new' : 'existing';
  };
}

function judge(found: Found, countNodes: (found: Found) => number | undefined): Omit<Judged, 'status'> {
  const { observation, stage } = found;
  if (stage.plan.builtInNodes !== undefined && isArtefact(observation)) {
    return { ...found, severity: 'note', leniency: "The built-in cluster's nodes are made up; yours may differ." };
  }
  const leniency = unseenRescue(observation);
  if (leniency) return { ...found, severity: 'warning', leniency };
  return { ...found, severity: observation.severity, nodesNeeded: countNodes(found) };
}

function inReportOrder(a: Judged, b: Judged): number {
  const rules: string[] = Object.keys(RULES);
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    rules.indexOf(a.observation.rule) - rules.indexOf(b.observation.rule) ||
    compareText(a.observation.subject, b.observation.subject)
  );
}

/** Deploys the input in several orders, runs the drills, and weighs what they find. */
export function investigate(
  inputs: Inputs,
  { seed = DEFAULT_SEED, runs, rules, scope = {}, progress }: InvestigateOptions = {},
): Investigation {
  const deployed = deployRuns(planOf(inputs), seed, runs, progress);
  const first = deployed[0] as Stage;
  const narrowed = inputs.applied.length > 0 && first.arrival.before.view.count('Pod') > LARGE_CLUSTER;
  const stages = narrowed ? deployed.map((stage) => stage.focusedOn(reachOf(stage))) : deployed;
  const reported = examine(stages, { rules: rules && new Set(rules), progress }).filter(
    ({ stage, observation: { subject } }) => stage.concerns(subject) && isReported(stage.world.view, subject, scope),
  );
  const found = reported.filter((finding) => !isIgnored(finding));
  const [statusOf, countNodes] = [statusJudge(inputs, stages, found), nodeCounter(inputs, stages)];
  const notModelled = [
    ...gapsOf(inputs, first.world),
    ...budgetsOfStrangers(first),
    ...unknownNeeds(first.world.view),
    ...(first.arrival.settled ? [] : [restlessGap(first.world.loop ?? 'pods keep being replaced')]),
    ...(narrowed
      ? [
          {
            message: `above ${LARGE_CLUSTER} pods, only the workloads that the change reaches are drilled; leave out -f to drill them all`,
          },
        ]
      : []),
  ];
  return {
    stages,
    findings: found
      .map((finding) => ({ ...judge(finding, countNodes), status: statusOf(finding) }))
      .sort(inReportOrder),
    ignored: reported.length - found.length,
    notModelled: notModelled.filter(
      ({ namespace }) => namespace === undefined || (scope.namespace ?? namespace) === namespace,
    ),
  };
}
