import { memoize } from '../../collections/lists.ts';
import { STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { formatDuration, MINUTE, nextTick } from '../../kube/time.ts';
import { settleLimit } from '../../simulator/deploy.ts';
import { ServingLog } from '../../simulator/recording/serving-log.ts';
import type { Scenario, ScenarioSpec, Step } from '../../simulator/scenario/schema.ts';
import { settingsOf } from '../../simulator/scenario/settings.ts';
import type { Operation } from '../../simulator/scenario/steps.ts';
import type { World } from '../../simulator/world.ts';

/** A step whose time the stage sets. */
export type Action = Omit<Step, 'at'>;

export interface PlayOptions {
  /** How long to watch at most. By default, until nothing more happens. */
  readonly limit?: number;
  /** How containers behave from here on. It must select only pods that the actions make, or the replay will differ. */
  readonly pods?: ScenarioSpec['pods'];
  /**
   * Called with the fork before anything happens in it. It is not called if another run has played the trial with the
   * same function, so a function that is used twice must keep what it sees with the world.
   */
  readonly observe?: (world: World) => void;
}

/** Actions that are taken at one instant, and how their outcome is watched. */
export interface Move extends Omit<PlayOptions, 'observe'> {
  readonly actions: readonly Action[];
}

/** How a trial came about, from the first deploy on. */
interface Course {
  /** For `simulate`. */
  readonly spec: ScenarioSpec;
  /** For a stage. The first deploy itself has none. */
  readonly moves: readonly Move[];
}

/** Whether it is the first deploy itself, or over a running cluster the change, and not a drill that follows. */
export function isFirstDeploy({ moves }: Course): boolean {
  return moves.length === 0;
}

/** A trial as plain data, from which it can be played again. */
export interface Script extends Course {
  /** How many writes it took. */
  readonly changes: number;
}

/** One disturbance, played on a fork. */
export interface Trial extends Course {
  /** The cluster before, and after. */
  readonly before: World;
  readonly world: World;
  readonly log: ServingLog;
  readonly operations: readonly Operation[];
  /** False if the cluster was still changing when the time was up. */
  readonly settled: boolean;
  /** Plays the same again on another fork. */
  replay(observe: (world: World) => void): Trial;
}

/** How long a trial was watched after its last event. The clock stops at that event, and not at the limit. */
export function quietEndOf({ before, world, moves, settled }: Trial): number {
  const limit = settled || world.loop ? undefined : moves.at(-1)?.limit;
  return limit === undefined ? 0 : before.now + limit - world.now;
}

export type Outcome = Pick<Trial, 'world' | 'log' | 'operations' | 'settled'>;

type Act = (world: World) => Operation[];

export function playOut(before: World, spec: ScenarioSpec, act: Act, { limit, observe }: PlayOptions): Outcome {
  const world = before.fork(settingsOf(spec));
  const log = new ServingLog(world);
  observe?.(world);
  world.queue.resumeExplained(world);
  const operations = act(world);
  return { world, log, operations, settled: world.settle(limit ?? settleLimit(world)) };
}

export function trialOf(before: World, { spec, moves }: Course, act: Act, outcome: Outcome): Trial {
  const { world, log, operations, settled } = outcome;
  const replay = (observe: (world: World) => void): Trial =>
    trialOf(before, { spec, moves }, act, playOut(before, spec, act, { limit: moves.at(-1)?.limit, observe }));
  return { before, world, log, operations, settled, spec, moves, replay };
}

/** The faults of one trial share its script, so that it is played again once for them all. */
export const scriptOf = memoize(
  ({ before, world, spec, moves }: Trial): Script => ({
    spec: { ...spec, until: formatDuration(nextTick(world.now - world.start, MINUTE)) },
    moves,
    changes: world.revision - before.revision,
  }),
);

/** The Scenario with which `simulate` plays the trial again, on the same input. */
export function scenarioOf({ spec }: Script, name: string): Scenario {
  return { apiVersion: STOWAGE_API_VERSION, kind: 'Scenario', metadata: { name }, spec };
}
