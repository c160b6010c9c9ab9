import { listed } from '../collections/words.ts';
import { type WorkloadName, workloadIdentity, workloadName } from '../control/workloads.ts';
import { InputError } from '../kube/errors.ts';
import type { Identity } from '../kube/identity.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { isKind } from '../kube/kinds.ts';
import { identityOf, keyFor, referenceTo } from '../kube/objects.ts';
import { redacted } from '../kube/private-fields.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { worldAtStart } from '../simulator/deploy.ts';
import { notModelledIn } from '../simulator/loading/gaps.ts';
import { applyPlan } from '../simulator/loading/load.ts';
import { planOf } from '../simulator/loading/plan.ts';
import { type Progress, reportProgress } from '../simulator/progress.ts';
import { finalObjects } from '../simulator/recording/final-objects.ts';
import type { Lives } from '../simulator/recording/lives.ts';
import { Recorder, type TimelineEntry } from '../simulator/recording/recorder.ts';
import { ServingLog } from '../simulator/recording/serving-log.ts';
import { type NodeUsage, nodeUsage, summariseWorkloads, type WorkloadSummary } from '../simulator/recording/summary.ts';
import { checkExpectations, type ExpectationResult } from '../simulator/scenario/expectations.ts';
import { type Played, play } from '../simulator/scenario/play.ts';
import type { Scenario } from '../simulator/scenario/schema.ts';
import { settingsOf } from '../simulator/scenario/settings.ts';
import type { World } from '../simulator/world.ts';
import { isInScope, type Scope } from './scope.ts';

export interface SimulateOptions {
  /** By default the Scenario's own, or else 1. */
  readonly seed?: number;
  /** The name of the Scenario to play. By default the last in the input. */
  readonly scenario?: string;
  /** Narrows `workloads` and `timeline`. Expectations still see everything. */
  readonly scope?: Scope;
  readonly progress?: Progress;
  /** Called at time 0, before the workloads are applied. */
  readonly observe?: (world: World, lives: Lives) => void;
}

export interface TimelineEvent extends Omit<TimelineEntry, 'owner'> {
  /** `deployment/web`, when it concerns one workload. */
  readonly workload?: string;
}

export interface Simulation extends NodeUsage, Played {
  readonly version: 1;
  readonly scenario: string;
  readonly seed: number;
  /** How long was played. */
  readonly seconds: number;
  /** The size of the built-in cluster, when that was used. */
  readonly builtInNodes?: number;
  readonly workloads: readonly WorkloadSummary[];
  readonly expectations: readonly ExpectationResult[];
  readonly timeline: readonly TimelineEvent[];
  readonly objects: readonly KubeObject[];
  readonly notModelled: readonly NotModelled[];
}

export function chooseScenario(
  { existing, applied }: Inputs,
  name: string | undefined,
): { scenario: Scenario; passedOver: NotModelled[] } {
  const scenarios = [...existing, ...applied].filter((object) => isKind(object, 'Scenario'));
  const scenario = scenarios.findLast(({ metadata }) => (name ?? metadata.name) === metadata.name);
  if (!scenario) {
    const suggestion =
      scenarios.length > 0
        ? `There is ${listed(
            scenarios.map(({ metadata }) => metadata.name),
            8,
          )}.`
        : 'Add one with -f; `stowage simulate --help` shows what it looks like.';
    throw new InputError({ message: `the input holds no Scenario${name ? ` named ${name}` : ''}`, suggestion });
  }
  const others = name === undefined ? scenarios.filter((other) => other !== scenario) : [];
  return {
    scenario,
    passedOver: others.map((other) => ({
      object: referenceTo(other),
      message: 'not played; choose it with --scenario',
    })),
  };
}

/** A workload is in scope by its own labels or by a pod's. What concerns nodes always is. */
function scopeFilter(scope: Scope, { view }: World, recorder: Recorder): (subject: Partial<WorkloadName>) => boolean {
  if (!scope.selector) return ({ namespace }) => namespace === undefined || isInScope(scope, namespace, undefined);
  const matches = ({ metadata }: KubeObject): boolean => isInScope(scope, metadata.namespace, metadata.labels);
  const identities = [
    ...[...recorder.workloads.values()].filter(matches).map(identityOf),
    ...view
      .list('Pod')
      .filter(matches)
      .map((pod) => workloadIdentity(view, pod)),
  ];
  const keys = new Set(identities.map(workloadName).map(({ namespace, workload }) => keyFor(namespace, workload)));
  return ({ namespace, workload = '' }) => namespace === undefined || keys.has(keyFor(namespace, workload));
}

function timelineOf({ timeline, workloads }: Recorder): TimelineEvent[] {
  const names = new Map([...workloads.keys()].map((identity) => [identity, workloadName(identity)]));
  return timeline.map(({ at, reason, namespace, object, message, node, cause, warning, owner }) => {
    const workload = owner && (names.get(owner) ?? workloadName(owner)).workload;
    return { at, reason, namespace, object, message, node, cause, warning, workload };
  });
}

/** Plays the input's Scenario in virtual time. */
export function simulate(inputs: Inputs, options: SimulateOptions = {}): Simulation {
  const { scenario, passedOver } = chooseScenario(inputs, options.scenario);
  const { builtInCluster: carried, races } = scenario.spec;
  const builtInCluster = carried && { ...carried, nodes: inputs.builtInNodes ?? carried.nodes };
  const plan = planOf(inputs, { builtInCluster, races });
  const world = worldAtStart(plan, settingsOf(scenario.spec, options.seed));
  const recorder = new Recorder(world);
  options.observe?.(world, recorder.lives);
  reportProgress(world, options.progress, 'playing');
  const sinceStart = new ServingLog(world);
  applyPlan(world, plan);
  let sinceFirstStep: ServingLog | undefined;
  const played = play(world, scenario, () => {
    sinceFirstStep = new ServingLog(world);
  });
  const sinceEnd = new ServingLog(world);
  // With no step, what happens is the change that is applied at time 0, and a first start is no outage.
  const logOf = (identity: Identity): ServingLog =>
    sinceFirstStep ?? (sinceStart.pointsOf(identity)[0]?.count ? sinceStart : sinceEnd);
  const workloads = summariseWorkloads(world, recorder, logOf);
  const isReported = scopeFilter(options.scope ?? {}, world, recorder);
  const usage = nodeUsage(recorder);
  return {
    version: 1,
    scenario: scenario.metadata.name,
    seed: world.settings.seed,
    seconds: recorder.seconds,
    builtInNodes: plan.builtIn?.nodeCount,
    workloads: workloads.filter(isReported),
    ...played,
    expectations: checkExpectations(world, scenario, { ...played, workloads, cost: usage.cost }),
    ...usage,
    timeline: timelineOf(recorder).filter(isReported),
    objects: finalObjects(world),
    notModelled: [...notModelledIn(inputs, plan, world, played.restless), ...passedOver],
  };
}

/** As it is handed to users, without env values, arguments and the like. */
export function withoutSecrets(simulation: Simulation): Simulation {
  return { ...simulation, objects: simulation.objects.map(redacted) };
}
