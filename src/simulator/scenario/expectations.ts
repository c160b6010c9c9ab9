import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { InputError } from '../../kube/errors.ts';
import { zoneOf } from '../../kube/nodes.ts';
import { identityOf } from '../../kube/objects.ts';
import { formatSelector, selects } from '../../kube/selectors.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { isNamedBy, type WorkloadSummary } from '../recording/summary.ts';
import type { World } from '../world.ts';
import type { Played } from './play.ts';
import type { Expectation, Scenario } from './schema.ts';
import { millis } from './settings.ts';

export interface ExpectationResult {
  readonly namespace?: string;
  readonly workload?: string;
  /** The field of `spec.expect`, such as `maxDowntime`. */
  readonly expectation: string;
  readonly expected: string;
  readonly actual: string;
  readonly passed: boolean;
}

export interface Ending extends Played {
  readonly workloads: readonly WorkloadSummary[];
  readonly cost: number;
}

type Comparison = Pick<ExpectationResult, 'expected' | 'actual' | 'passed'>;

function atMost(limit: number, actual: number, format: (value: number) => string = String): Comparison {
  return { expected: `at most ${format(limit)}`, actual: format(actual), passed: actual <= limit };
}

function atLeast(limit: number, actual: number): Comparison {
  return { expected: `at least ${limit}`, actual: String(actual), passed: actual >= limit };
}

function exactly(expected: string | number, actual: string | number): Comparison {
  return { expected: String(expected), actual: String(actual), passed: expected === actual };
}

function placement(allowed: NonNullable<Expectation['nodes']>, nodes: readonly Node[]): Comparison {
  const isAllowed = ({ metadata }: Node): boolean =>
    Array.isArray(allowed) ? allowed.includes(metadata.name) : selects(allowed, metadata.labels);
  return {
    expected: `on ${Array.isArray(allowed) ? listed(allowed, 5, 'or') : formatSelector(allowed)}`,
    actual:
      nodes.length > 0
        ? `on ${listed(
            nodes.map(({ metadata }) => metadata.name),
            5,
          )}`
        : 'no serving pod',
    passed: nodes.length > 0 && nodes.every(isAllowed),
  };
}

function compareWorkload(
  world: World,
  wanted: Expectation,
  summary: WorkloadSummary,
): Record<string, Comparison | false> {
  const nodes = Object.keys(summary.nodes).flatMap((name) => world.view.get('Node', name) ?? []);
  const { maxDowntime, minServing, maxWait, maxPending, ready, maxPerNode, minZones, condition } = wanted;
  return {
    maxDowntime:
      maxDowntime !== undefined && atMost(millis(maxDowntime), summary.downtimeSeconds * SECOND, formatDuration),
    minServing: minServing !== undefined && atLeast(minServing, summary.minReady),
    maxWait: maxWait !== undefined && atMost(millis(maxWait), summary.longestWaitSeconds * SECOND, formatDuration),
    maxPending: maxPending !== undefined && atMost(maxPending, summary.pending),
    ready: ready !== undefined && exactly(ready, summary.ready),
    nodes: wanted.nodes !== undefined && placement(wanted.nodes, nodes),
    maxPerNode: maxPerNode !== undefined && atMost(maxPerNode, Math.max(0, ...Object.values(summary.nodes))),
    minZones: minZones !== undefined && atLeast(minZones, unique(nodes.flatMap((node) => zoneOf(node) ?? [])).length),
    condition: condition !== undefined && exactly(condition, summary.condition ?? 'None'),
  };
}

function resultsOf(comparisons: Record<string, Comparison | false>, about: object = {}): ExpectationResult[] {
  return Object.entries(comparisons).flatMap(([expectation, comparison]) =>
    comparison ? { ...about, expectation, ...comparison } : [],
  );
}

export function checkExpectations(world: World, scenario: Scenario, ending: Ending): ExpectationResult[] {
  return (scenario.spec.expect ?? []).flatMap((wanted, index) => {
    const { workload, namespace, drainsFinish, maxCost } = wanted;
    const subjects = ending.workloads.filter(
      (summary) =>
        (namespace ?? summary.namespace) === summary.namespace && (!workload || isNamedBy(summary, workload)),
    );
    if (workload && subjects.length === 0) {
      throw new InputError({
        message: `expectation ${index + 1}: there is no ${workload}`,
        object: identityOf(scenario),
        path: ['spec', 'expect', index],
      });
    }
    const blocked = ending.steps.filter(({ outcome }) => outcome === 'blocked').length;
    return [
      ...subjects.flatMap((summary) =>
        resultsOf(compareWorkload(world, wanted, summary), {
          namespace: summary.namespace,
          workload: summary.workload,
        }),
      ),
      ...resultsOf({
        drainsFinish: drainsFinish !== undefined && exactly('0 blocked', `${blocked} blocked`),
        maxCost: maxCost !== undefined && atMost(maxCost, ending.cost),
      }),
    ];
  });
}
