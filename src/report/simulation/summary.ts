import type { History } from '../../answers/history/types.ts';
import type { Simulation } from '../../answers/simulate.ts';
import { expectationKey, type Range, type Runs, type WorkloadRanges } from '../../answers/simulate-runs.ts';
import { countOf, sumOf } from '../../collections/lists.ts';
import { counted, listed } from '../../collections/words.ts';
import type { WorkloadSummary } from '../../simulator/recording/summary.ts';
import type { ExpectationResult } from '../../simulator/scenario/expectations.ts';
import type { Step } from '../../simulator/scenario/schema.ts';
import { seconds } from '../seconds.ts';
import { type LoadTable, loadTablesOf } from './load.ts';
import { titleOf } from './names.ts';
import { describeStep } from './steps.ts';

/** All that the reports of a simulation are made from. */
export interface Reported {
  readonly simulation: Simulation;
  readonly history: History;
  readonly steps: readonly Step[];
  /** With `--runs`. `simulation` is one of them. */
  readonly runs?: Runs;
}

export interface Verdict {
  readonly passed: boolean;
  readonly text: string;
}

/** The figures of a simulation in words, the same for a terminal and for a page. */
export interface Summary {
  readonly title: string;
  readonly setting: readonly string[];
  /** The first row is the headings. */
  readonly table: readonly (readonly string[])[];
  readonly loads: readonly LoadTable[];
  readonly notes: readonly string[];
  /** Blocked steps, and a cluster that never came to rest. */
  readonly warnings: readonly string[];
  readonly verdicts: readonly Verdict[];
}

const HEADINGS = ['Workload', 'Serving', 'Pending', 'Fewest serving', 'Downtime', 'Longest wait', 'Notes'];
const MOST_PASSED = 12;

function ranged([low, high]: Range, format: (value: number) => string = String): string {
  return format(low) === format(high) ? format(low) : `${format(low)} to ${format(high)}`;
}

function underSeeds(seeds: readonly number[], runs: Runs): string {
  const which = `${seeds.length === 1 ? 'seed' : 'seeds'} ${listed(seeds.map(String))}`;
  return ` in ${seeds.length} of ${runs.seeds.length} runs${seeds.length < runs.seeds.length ? ` (${which})` : ''}`;
}

/** Jobs and pods that succeed are meant to stop. */
function isMeantToStop({ workload, succeeded }: WorkloadSummary): boolean {
  return workload.startsWith('job/') || succeeded > 0;
}

function rowOf(summary: WorkloadSummary, ranges: WorkloadRanges | undefined, placeholder: boolean): string[] {
  const cell = (
    field: Exclude<keyof WorkloadRanges, 'namespace' | 'workload'>,
    format?: (value: number) => string,
  ): string => ranged(ranges?.[field] ?? [summary[field], summary[field]], format);
  const { terminating, succeeded, failed, condition } = summary;
  const availability =
    placeholder || isMeantToStop(summary) ? ['-', '-'] : [cell('minReady'), cell('downtimeSeconds', seconds)];
  const notes = [
    placeholder && 'holds spare room',
    condition,
    succeeded && `${succeeded} succeeded`,
    failed && `${failed} failed`,
    terminating && `${terminating} Terminating`,
  ];
  return [
    titleOf(summary),
    cell('ready'),
    cell('pending'),
    ...availability,
    cell('longestWaitSeconds', seconds),
    notes.filter(Boolean).join(', '),
  ];
}

function trouble({
  workload,
  condition,
  pending,
  downtimeSeconds,
  longestWaitSeconds,
  ready,
  minReady,
  created,
}: WorkloadSummary): number {
  const unavailable = workload.startsWith('job/') ? [false, false] : [downtimeSeconds > 0, minReady < ready];
  const signs = [
    condition !== null && condition !== 'Complete',
    pending > 0,
    ...unavailable,
    longestWaitSeconds > 0,
    created > ready,
  ];
  return signs.reduce((rank, sign) => 2 * rank + Number(sign), 0);
}

function isSmoothJob({ condition, failed, longestWaitSeconds }: WorkloadSummary): boolean {
  return condition === 'Complete' && failed === 0 && longestWaitSeconds === 0;
}

function tableOf(workloads: readonly WorkloadSummary[], { runs, history }: Reported, most: number): string[][] {
  const placeholders = new Set(history.workloads.filter(({ placeholder }) => placeholder).map(titleOf));
  const ranges = new Map(runs?.workloads.map((range) => [titleOf(range), range]));
  const shown =
    workloads.length > most ? workloads.toSorted((a, b) => trouble(b) - trouble(a)).slice(0, most) : workloads;
  return [
    HEADINGS,
    ...shown.map((summary) => rowOf(summary, ranges.get(titleOf(summary)), placeholders.has(titleOf(summary)))),
  ];
}

function settingOf({ simulation, history, runs }: Reported): string[] {
  const { seed, builtInNodes } = simulation;
  const nodes = builtInNodes
    ? `the built-in cluster of ${counted(builtInNodes, 'node')}`
    : counted(history.nodes.length, 'node');
  const pods = counted(
    sumOf(simulation.workloads, ({ created }) => created),
    'pod',
  );
  const lines = [`${seconds(simulation.seconds)} on ${nodes}, with ${pods} in all (seed ${seed}).`];
  return runs
    ? [...lines, `The table and the costs give the range over ${runs.seeds.length} runs, from seed ${runs.seeds[0]}.`]
    : lines;
}

function usageOf({ simulation: { nodeHours, cost }, runs }: Reported): string {
  const [hours, costs] = runs ? [runs.nodeHours, runs.cost] : [[nodeHours, nodeHours] as const, [cost, cost] as const];
  const rounded = (value: number): string => value.toFixed(2);
  return `The nodes ran for ${ranged(hours, rounded)} node-hours${costs[1] > 0 ? `, costing ${ranged(costs, rounded)}` : ''}.`;
}

function warningsOf({ simulation, steps, runs }: Reported): string[] {
  const blocked = steps.flatMap((step, index) => {
    const seeds = runs?.steps[index]?.blockedSeeds ?? [];
    if (seeds.length === 0 && simulation.steps[index]?.outcome !== 'blocked') return [];
    return `Step ${index + 1} (${describeStep(step)}, at ${step.at}) had not finished by the end${runs ? underSeeds(seeds, runs) : ''}.`;
  });
  return simulation.restless ? [...blocked, `The cluster never came to rest: ${simulation.restless}.`] : blocked;
}

function verdictsOf({ simulation: { expectations }, runs }: Reported): Verdict[] {
  const said = ({ namespace = 'default', workload, expectation, expected, actual }: ExpectationResult): string =>
    `${workload ? `${titleOf({ namespace, workload })} ` : ''}${expectation}: expected ${expected}, got ${actual}`;
  const failures = runs
    ? runs.failures.map((failure) => ({ passed: false, text: said(failure) + underSeeds(failure.seeds, runs) }))
    : expectations.filter(({ passed }) => !passed).map((failure) => ({ passed: false, text: said(failure) }));
  const failedElsewhere = new Set(runs?.failures.map(expectationKey));
  const held = expectations.filter((result) => result.passed && !failedElsewhere.has(expectationKey(result)));
  const passes = held.length > MOST_PASSED ? [`${held.length} expectations hold`] : held.map(said);
  return [...passes.map((text) => ({ passed: true, text })), ...failures];
}

export function summaryOf(reported: Reported, mostWorkloads: number): Summary {
  const { scenario, workloads: all } = reported.simulation;
  const smooth = new Set(all.length > mostWorkloads ? all.filter(isSmoothJob) : []);
  const workloads = all.filter((summary) => !smooth.has(summary));
  const hidden = workloads.length - mostWorkloads;
  const troubled = countOf(workloads, (summary) => trouble(summary) > 1);
  const cut = `These are the ${mostWorkloads} most troubled of ${workloads.length} workloads; ${troubled} lost a pod or waited for a node.`;
  return {
    title: `Scenario ${scenario}`,
    setting: settingOf(reported),
    table: tableOf(workloads, reported, mostWorkloads),
    loads: loadTablesOf(reported.history, mostWorkloads),
    notes: [
      hidden > 0 && cut,
      smooth.size > 0 && `${counted(smooth.size, 'other Job')} completed with no failure and no wait.`,
      usageOf(reported),
    ].filter((note) => note !== false),
    warnings: warningsOf(reported),
    verdicts: verdictsOf(reported),
  };
}
