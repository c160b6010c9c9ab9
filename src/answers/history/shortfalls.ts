import { groupBy, unique } from '../../collections/lists.ts';
import { DELAYS, type Delay, type Phase } from '../../simulator/recording/states.ts';
import { countOverTime } from './series.ts';
import type { History, PodHistory, WorkloadHistory } from './types.ts';

/** `absent`: the controller has made no pod, as when a quota refuses it. */
export type Cause = Delay | 'absent';

/** A stretch of time in which a workload had fewer serving pods than it wanted. */
export interface Shortfall {
  readonly from: number;
  to: number;
  /** Whether it was over before the run ended. */
  ended: boolean;
  /** At its worst. */
  fewest: number;
  wanted: number;
  /** Seconds by cause, in the order met. Each instant goes to the first of `DELAYS` that held a pod. */
  readonly causes: Map<Cause, number>;
}

/** Reads a series at times that never go back. */
function reader(series: readonly Phase<number>[]): (time: number) => number {
  let next = 0;
  return (time) => {
    while ((series[next]?.at ?? Number.POSITIVE_INFINITY) <= time) next++;
    return series[next - 1]?.value ?? 0;
  };
}

function shortfallsOf({ serving, wanted }: WorkloadHistory, pods: readonly PodHistory[], end: number): Shortfall[] {
  const states = pods.map((pod) => pod.states);
  const met = new Set<string>();
  for (const series of states) for (const { value } of series) met.add(value);
  const delayed = DELAYS.map((delay) => countOverTime(met.has(delay) ? states : [], (state) => state === delay));
  const times = unique([serving, wanted, ...delayed].flat().map(({ at }) => at)).sort((a, b) => a - b);
  const servingAt = reader(serving);
  const wantedAt = reader(wanted);
  const delayedAt = delayed.map(reader);
  const found: Shortfall[] = [];
  for (const [index, from] of times.entries()) {
    const to = times[index + 1] ?? end;
    const have = servingAt(from);
    const want = wantedAt(from);
    let open = found.at(-1)?.ended === false ? found.at(-1) : undefined;
    if (open && have >= want) open.ended = true;
    if (have >= want || to === from) continue;
    if (!open) {
      open = { from, to, ended: false, fewest: have, wanted: want, causes: new Map() };
      found.push(open);
    }
    if (want - have > open.wanted - open.fewest) [open.fewest, open.wanted] = [have, want];
    const cause = DELAYS.find((_, position) => delayedAt[position]?.(from)) ?? 'absent';
    open.causes.set(cause, (open.causes.get(cause) ?? 0) + to - from);
    open.to = to;
  }
  return found;
}

/** Where the time went, for each of `history.workloads`. */
export function shortfalls({ workloads, pods, duration }: History): Shortfall[][] {
  const podsOf = groupBy(pods, ({ workload }) => workload);
  return workloads.map((workload, index) => shortfallsOf(workload, podsOf.get(index) ?? [], duration));
}
