import { listed } from '../collections/words.ts';
import { budgetStatus } from '../control/budgets.ts';
import { workloadName } from '../control/workloads.ts';
import { InputError } from '../kube/errors.ts';
import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { isKind } from '../kube/kinds.ts';
import { keyOf, referenceTo } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { daemonSetController } from '../simulator/controllers/daemon-set.ts';
import { restlessGap, worldAtStart } from '../simulator/deploy.ts';
import { gapsOf } from '../simulator/loading/gaps.ts';
import { applyPlan } from '../simulator/loading/load.ts';
import { planOf } from '../simulator/loading/plan.ts';
import { Recorder, type TimelineEntry } from '../simulator/recording/recorder.ts';
import { ServingLog } from '../simulator/recording/serving-log.ts';
import { type NodeUsage, nodeUsage, summariseWorkloads, type WorkloadSummary } from '../simulator/recording/summary.ts';
import { checkExpectations, type ExpectationResult } from '../simulator/scenario/expectations.ts';
import { type Played, play } from '../simulator/scenario/play.ts';
import type { Scenario } from '../simulator/scenario/schema.ts';
import { settingsOf } from '../simulator/scenario/settings.ts';
import type { World } from '../simulator/world.ts';

export interface SimulateOptions {
  /** By default the Scenario's own, or else 1. */
  readonly seed?: number;
  /** The name of the Scenario to play. By default the last in the input. */
  readonly scenario?: string;
  /** Called at time 0, before the workloads are applied. */
  readonly observe?: (world: World) => void;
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

/** The final state, with the statuses that the simulation derives only on demand. */
function finalObjects(world: World): KubeObject[] {
  const final = world.fork();
  for (const set of final.view.list('DaemonSet')) final.wake(daemonSetController, keyOf(set));
  final.reconcile();
  return final.view.all().map((object) => {
    if (!isKind(object, 'PodDisruptionBudget')) return object;
    const { unscalable: _, ...status } = budgetStatus(final.view, object);
    return { ...object, status };
  });
}

/** Plays the input's Scenario in virtual time. */
export function simulate(inputs: Inputs, options: SimulateOptions = {}): Simulation {
  const { scenario, passedOver } = chooseScenario(inputs, options.scenario);
  const plan = planOf(inputs);
  const world = worldAtStart(plan, settingsOf(scenario.spec, options.seed));
  const recorder = new Recorder(world);
  options.observe?.(world);
  applyPlan(world, plan);
  let sinceFirstStep: ServingLog | undefined;
  const played = play(world, scenario, () => {
    sinceFirstStep = new ServingLog(world);
  });
  const workloads = summariseWorkloads(world, recorder, sinceFirstStep ?? new ServingLog(world));
  const usage = nodeUsage(recorder);
  return {
    version: 1,
    scenario: scenario.metadata.name,
    seed: world.settings.seed,
    seconds: recorder.seconds,
    builtInNodes: plan.builtInNodes,
    workloads,
    ...played,
    expectations: checkExpectations(world, scenario, { ...played, workloads, cost: usage.cost }),
    ...usage,
    timeline: recorder.timeline.map(({ owner, ...entry }) =>
      owner ? { ...entry, workload: workloadName(owner).workload } : entry,
    ),
    objects: finalObjects(world),
    notModelled: [...gapsOf(inputs, world), ...passedOver, ...(played.restless ? [restlessGap(played.restless)] : [])],
  };
}
