import { groupBy } from '../collections/lists.ts';
import type { WorkloadName } from '../control/workloads.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { Progress } from '../simulator/progress.ts';
import type { ExpectationResult } from '../simulator/scenario/expectations.ts';
import { type SimulateOptions, type Simulation, simulate } from './simulate.ts';

export type Range = readonly [low: number, high: number];

const RANGED = [
  'ready',
  'pending',
  'terminating',
  'created',
  'minReady',
  'downtimeSeconds',
  'longestWaitSeconds',
] as const;

export type WorkloadRanges = WorkloadName & Readonly<Record<(typeof RANGED)[number], Range>>;

/** How one Scenario goes under several seeds. */
export interface Runs {
  readonly seeds: readonly number[];
  readonly workloads: readonly WorkloadRanges[];
  readonly steps: readonly { readonly blockedSeeds: readonly number[] }[];
  /** Each expectation that failed under some seed, as it did under the first of them. */
  readonly failures: readonly (ExpectationResult & { readonly seeds: readonly number[] })[];
  readonly nodeHours: Range;
  readonly cost: Range;
}

type Run = Pick<Simulation, 'seed' | 'workloads' | 'steps' | 'expectations' | 'nodeHours' | 'cost'>;

function rangeOf(values: readonly number[]): Range {
  return [Math.min(...values), Math.max(...values)];
}

export function expectationKey({ namespace, workload, expectation, expected }: ExpectationResult): string {
  return `${namespace} ${workload} ${expectation} ${expected}`;
}

function summarise(runs: readonly Run[]): Runs {
  const workloads = groupBy(
    runs.flatMap((run) => run.workloads),
    ({ namespace, workload }) => `${namespace} ${workload}`,
  );
  const failed = runs.flatMap(({ seed, expectations }) =>
    expectations.filter(({ passed }) => !passed).map((result) => ({ result, seed })),
  );
  return {
    seeds: runs.map(({ seed }) => seed),
    workloads: [...workloads.values()].map((same) => {
      const ranges = RANGED.map((field) => [field, rangeOf(same.map((summary) => summary[field]))]);
      return { namespace: same[0]?.namespace, workload: same[0]?.workload, ...Object.fromEntries(ranges) };
    }),
    steps: (runs[0]?.steps ?? []).map((_, index) => ({
      blockedSeeds: runs.filter(({ steps }) => steps[index]?.outcome === 'blocked').map(({ seed }) => seed),
    })),
    failures: [...groupBy(failed, ({ result }) => expectationKey(result)).values()].flatMap((same) =>
      same[0] ? { ...same[0].result, seeds: same.map(({ seed }) => seed) } : [],
    ),
    nodeHours: rangeOf(runs.map(({ nodeHours }) => nodeHours)),
    cost: rangeOf(runs.map(({ cost }) => cost)),
  };
}

/** Plays the Scenario under `count` consecutive seeds, from the one that `simulate` would take. */
export function simulateRuns(
  inputs: Inputs,
  options: Omit<SimulateOptions, 'observe'>,
  count: number,
  progress?: Progress,
): Runs {
  const runs: Run[] = [];
  for (let next = options.seed; runs.length < count; ) {
    progress?.(`Run ${runs.length + 1} of ${count}`);
    // Timelines and final objects are large, and no range needs them.
    const { timeline: _timeline, objects: _objects, ...run } = simulate(inputs, { ...options, seed: next });
    runs.push(run);
    next = run.seed + 1;
  }
  return summarise(runs);
}
