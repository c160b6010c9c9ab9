import { countOverTime, valueWhen } from '../../answers/history/series.ts';
import type { History, PodHistory, WorkloadHistory } from '../../answers/history/types.ts';
import { groupBy, unique } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { formatAmount } from '../../kube/quantity.ts';
import type { Phase } from '../../simulator/recording/states.ts';
import { seconds } from '../seconds.ts';
import { titleOf } from './names.ts';

/** How a workload and the cluster followed its `load` steps. */
export interface LoadTable {
  readonly title: string;
  /** The first row is the headings. */
  readonly table: readonly (readonly string[])[];
}

const HEADINGS = ['From', 'For', 'Load', 'Serving', 'CPU of requests', 'Cluster', 'Spread'];
const MOST_ROWS = 8;

/** The longest stretches from `start` on in which none of the series changes, in the order of time. */
function steadiest(series: readonly Phase<number>[][], start: number, end: number): { from: number; to: number }[] {
  return unique(series.flat().map(({ at }) => at))
    .filter((at) => at >= start && at < end)
    .sort((a, b) => a - b)
    .map((from, index, times) => ({ from, to: times[index + 1] ?? end }))
    .sort((a, b) => b.to - b.from - (a.to - a.from))
    .slice(0, MOST_ROWS)
    .sort((a, b) => a.from - b.from);
}

function spreadOf(serving: readonly PodHistory[], { nodes }: History): string {
  if (serving.length === 0) return '-';
  const byNode = groupBy(serving, ({ node }) => node);
  const zones = unique(nodes.flatMap(({ name, zone }) => (byNode.has(name) && zone ? zone : [])));
  const most = Math.max(...[...byNode.values()].map(({ length }) => length));
  const inZones = zones.length > 0 ? ` in ${counted(zones.length, 'zone')}` : '';
  return `${counted(byNode.size, 'node')}${inZones}, at most ${most} on one`;
}

function rowsOf(
  history: History,
  workload: WorkloadHistory,
  pods: readonly PodHistory[],
  nodes: Phase<number>[],
): string[][] {
  const { total = [], request = 0 } = workload.load ?? {};
  const series = [total, nodes, workload.serving];
  return steadiest(series, total[0]?.at ?? 0, history.duration).map(({ from, to }) => {
    const load = valueWhen(total, from) ?? 0;
    const serving = pods.filter(({ states }) => valueWhen(states, from) === 'serving');
    const requested = request * serving.length;
    return [
      seconds(from),
      seconds(to - from),
      `${formatAmount('cpu', load)} CPU`,
      String(serving.length),
      // Rounded down, as an HPA does.
      requested > 0 ? `${Math.floor((100 * load) / requested)}%` : '-',
      counted(valueWhen(nodes, from) ?? 0, 'node'),
      spreadOf(serving, history),
    ];
  });
}

/** For the first `most` workloads that were given a load. */
export function loadTablesOf(history: History, most: number): LoadTable[] {
  const podsOf = groupBy(history.pods, ({ workload }) => history.workloads[workload]);
  const nodes = countOverTime(
    history.nodes.map(({ states }) => states),
    (state) => state !== 'gone',
  );
  return history.workloads
    .filter(({ load }) => load)
    .slice(0, most)
    .map((workload) => ({
      title: `${titleOf(workload)} under load`,
      table: [HEADINGS, ...rowsOf(history, workload, podsOf.get(workload) ?? [], nodes)],
    }));
}
