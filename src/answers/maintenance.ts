import { groupBy, minBy, unique } from '../collections/lists.ts';
import { workloadName } from '../control/workloads.ts';
import { type DrainRequest, drainMaintenance, isRefusalOfKubectl } from '../drills/maintenance/drain.ts';
import { affectedPods, drillOf, type Maintenance, type Played } from '../drills/maintenance/maintenance.ts';
import { type UpgradeRequest, upgradeMaintenance } from '../drills/maintenance/upgrade.ts';
import { zoneLossMaintenance } from '../drills/maintenance/zone-loss.ts';
import { needingNewNodes } from '../drills/observing/new-nodes.ts';
import { subjectOf } from '../drills/observing/subjects.ts';
import { timelinesOf } from '../drills/observing/timeline.ts';
import { ruleInfo } from '../drills/rules.ts';
import { examine, keyOfObservation } from '../drills/staging/examine.ts';
import { deployRuns } from '../drills/staging/runs.ts';
import { type Stage, scenarioOf, scriptOf } from '../drills/staging/stage.ts';
import { type Weighed, weigher } from '../drills/weighing/weigh.ts';
import { FixFinder } from '../fixes/index.ts';
import { InputError } from '../kube/errors.ts';
import type { Identity } from '../kube/identity.ts';
import type { Inputs } from '../kube/inputs.ts';
import { SECOND } from '../kube/time.ts';
import { hasUnknownController, notModelledIn } from '../simulator/loading/gaps.ts';
import { zonesOf } from '../simulator/operations/zones.ts';
import type { Scenario } from '../simulator/scenario/schema.ts';
import { DEFAULT_SEED } from '../simulator/settings.ts';
import type { World } from '../simulator/world.ts';
import { type Basis, fittedBasisOf } from './basis.ts';
import { type CheckOptions, describe, type Finding, wantsFix } from './check.ts';
import { inReportOrder, isAnnotatedAway, isReported } from './findings.ts';

/** The worst first. */
const VERDICTS = ['blocked', 'outage', 'unknown', 'safe'] as const;
export type MaintenanceVerdict = (typeof VERDICTS)[number];

export type Question =
  | ({ readonly kind: 'drain' } & DrainRequest)
  | ({ readonly kind: 'upgrade' } & UpgradeRequest)
  /** With no zone, each in turn. */
  | { readonly kind: 'zone-loss'; readonly zone?: string };

export interface MaintenanceOptions extends Pick<CheckOptions, 'seed' | 'runs' | 'effort' | 'fixes' | 'progress'> {
  /** Whether errors get a timeline, which costs a replay each. By default they do. */
  readonly timelines?: boolean;
}

/** Something that could make a safe verdict wrong. */
export interface Doubt {
  readonly namespace?: string;
  readonly workload?: string;
  readonly reason: string;
}

export interface ZoneVerdict {
  readonly zone: string;
  readonly verdict: MaintenanceVerdict;
  readonly nodes: number;
  /** Workloads, as `namespace/kind/name`. */
  readonly down: readonly string[];
  readonly pending: readonly string[];
}

export interface MaintenanceResult extends Basis {
  readonly version: 1;
  readonly verdict: MaintenanceVerdict;
  /** `the drain of node-1` */
  readonly title: string;
  /** How the provider is taken to do it. */
  readonly manner?: string;
  readonly findings: readonly Finding[];
  readonly notJudged: readonly Doubt[];
  /** The least and the most, over the runs in which it finishes, until the last pod serves again. Null if in none. */
  readonly seconds: readonly [number, number] | null;
  readonly runs: number;
  /** How many pods were on the nodes, other than DaemonSets'. */
  readonly pods: number;
  /** Only when every zone was asked about. */
  readonly zones?: readonly ZoneVerdict[];
  /** The worst run, for `simulate` to play again on the same input. */
  readonly scenario: Scenario;
}

interface Judged {
  readonly maintenance: Maintenance;
  readonly verdict: MaintenanceVerdict;
  readonly findings: readonly Weighed[];
  readonly doubts: readonly Doubt[];
  readonly plays: readonly Played[];
}

function maintenancesFor(world: World, question: Question): Maintenance[] {
  if (question.kind === 'drain') return [drainMaintenance(world, question)];
  if (question.kind === 'upgrade') return [upgradeMaintenance(world, question)];
  const zones = question.zone === undefined ? zonesOf(world.view) : [question.zone];
  if (zones.length === 0) throw new InputError('no node has the label of a zone');
  return zones.map((zone) => zoneLossMaintenance(world, zone));
}

function doubtsAbout(
  maintenance: Maintenance,
  { world, plan }: Stage,
  plays: readonly Played[],
  findings: readonly Weighed[],
): Doubt[] {
  const strangers = affectedPods(maintenance, world).filter((pod) => hasUnknownController(world, pod));
  const onUncertainNodes = plays.flatMap(({ trial }) => needingNewNodes(trial, 'drain-stranded', ''));
  const guessed = findings.filter(
    ({ observation, severity }) => observation.severity === 'error' && severity !== 'error',
  );
  const about = (subjects: readonly Identity[], reason: string): Doubt[] =>
    unique(subjects).map((subject) => ({ ...workloadName(subject), reason }));
  return [
    ...about(
      strangers.map((pod) => subjectOf(world.view, pod)),
      'its controller is not simulated, so nothing shows whether or where its pods come back',
    ),
    ...about(
      onUncertainNodes.map(({ subject }) => subject),
      'it needs a new node, and nothing shows that its pool may add one',
    ),
    ...guessed.flatMap(({ observation, guess }) =>
      about([observation.subject], guess ?? 'it depends on the size of the cluster, which was not given'),
    ),
    ...(plan.builtIn?.isInferred ? [{ reason: "the cluster's Nodes are not in the input" }] : []),
    ...(plays.some(({ trial }) => !trial.settled)
      ? [{ reason: 'the cluster was still changing when the time was up' }]
      : []),
  ];
}

function judge(
  inputs: Inputs,
  runs: readonly Stage[],
  maintenance: Maintenance,
  { progress }: MaintenanceOptions,
): Judged {
  const drill = drillOf(maintenance);
  const findings = examine(runs, { drills: [drill], progress })
    .filter(({ stage, observation }) => isReported(stage.world.view, observation.subject, {}))
    // An annotation can accept an outage, but a drain hangs whether or not anyone wants to hear of it.
    .filter(
      (found) =>
        !isAnnotatedAway(found) ||
        (found.observation.severity === 'error' && !ruleInfo(found.observation.rule).isOutage),
    )
    .map(weigher(inputs))
    .sort(inReportOrder);
  const plays = runs.map(drill.played);
  const doubts = doubtsAbout(maintenance, runs[0] as Stage, plays, findings);
  const errors = groupBy(
    findings.filter(({ severity }) => severity === 'error'),
    ({ observation }) => Boolean(ruleInfo(observation.rule).isOutage),
  );
  const isFinished = plays.every(({ trial }) => maintenance.isFinished(trial));
  if (!isFinished && !errors.has(false) && doubts.length === 0)
    doubts.push({ reason: 'it does not finish, and no cause was found' });
  const verdict = errors.has(false) ? 'blocked' : errors.has(true) ? 'outage' : doubts.length > 0 ? 'unknown' : 'safe';
  return { maintenance, verdict, findings, doubts, plays };
}

function zoneVerdict({ maintenance, verdict, findings }: Judged): ZoneVerdict {
  const named = (test: (finding: Weighed) => unknown): string[] =>
    findings.filter(test).map(({ observation }) => Object.values(workloadName(observation.subject)).join('/'));
  return {
    zone: maintenance.action.failZone ?? '',
    verdict,
    nodes: maintenance.nodes.length,
    down: named(({ observation }) => ruleInfo(observation.rule).isOutage),
    pending: named(({ observation }) => observation.trouble),
  };
}

/** Plays a drain, an upgrade or the loss of a zone in several orders, and says whether the cluster gets through it. */
export function answerMaintenance(
  inputs: Inputs,
  question: Question,
  options: MaintenanceOptions = {},
): MaintenanceResult {
  const runs = deployRuns(inputs, { ...options, seed: options.seed ?? DEFAULT_SEED });
  const [{ world, plan, effort }] = runs as [Stage];
  const all = maintenancesFor(world, question).map((maintenance) => judge(inputs, runs, maintenance, options));
  const worst = minBy(all, ({ verdict }) => VERDICTS.indexOf(verdict)) as Judged;
  const sorted = all.flatMap(({ findings }) => findings).sort(inReportOrder);
  const found = [...groupBy(sorted, ({ observation }) => keyOfObservation(observation)).values()].map(
    ([first]) => first as Weighed,
  );
  const wanted = found.filter(
    (finding) => wantsFix(finding, options.fixes) && !isRefusalOfKubectl(finding.observation),
  );
  const timelines = timelinesOf(found.filter(({ severity }) => (options.timelines ?? true) && severity === 'error'));
  const finder = new FixFinder(inputs, found, Number.POSITIVE_INFINITY, options.progress);
  const findings = found.map((finding): Finding => {
    const searched = wanted.slice(0, effort.searches).includes(finding);
    const fixes = searched ? finder.offersFor(finding).map(({ fix }) => fix) : [];
    return {
      ...describe(inputs, finding, effort.runs, timelines.get(finding)),
      drill: question.kind,
      fixes,
      searched,
    };
  });
  const durations = all.flatMap(({ maintenance, plays }) =>
    plays.flatMap(({ trial, duration }) => (maintenance.isFinished(trial) ? duration / SECOND : [])),
  );
  const isEveryZone = question.kind === 'zone-loss' && question.zone === undefined;
  const shown = worst.findings[0]?.observation.script ?? scriptOf((worst.plays[0] as Played).trial);
  return {
    version: 1,
    verdict: worst.verdict,
    title: isEveryZone ? 'the loss of any one zone' : worst.maintenance.title,
    manner: worst.maintenance.manner,
    findings,
    notJudged: [
      ...groupBy(
        all.flatMap(({ doubts }) => doubts),
        (doubt) => JSON.stringify(doubt),
      ).values(),
    ].flatMap((alike) => alike.slice(0, 1)),
    seconds: durations.length > 0 ? [Math.min(...durations), Math.max(...durations)] : null,
    runs: effort.runs,
    pods: all.flatMap(({ maintenance }) => affectedPods(maintenance, world)).length,
    zones: isEveryZone ? all.map(zoneVerdict) : undefined,
    scenario: scenarioOf(shown, question.kind),
    ...fittedBasisOf(plan, notModelledIn(inputs, plan, world)),
  };
}
