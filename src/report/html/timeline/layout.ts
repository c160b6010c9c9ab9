import { type ScaleLinear, scaleLinear } from 'd3-scale';
import { type Span, spansOf } from '../../../answers/history/series.ts';
import type { History, PodHistory } from '../../../answers/history/types.ts';
import { compareText, groupBy, sumOf } from '../../../collections/lists.ts';
import type { NodeHistory, PodState } from '../../../simulator/recording/states.ts';

/** Seconds to a percentage of a track's width. */
export type TimeScale = ScaleLinear<number, number>;

export interface Bar {
  readonly pod: PodHistory;
  readonly spans: readonly Span<PodState>[];
  readonly from: number;
  readonly to: number;
  row: number;
}

/** A node's pods, or with no node the Pending ones. */
export interface Lane {
  readonly node?: NodeHistory;
  readonly bars: readonly Bar[];
  readonly rows: number;
}

const OVER: readonly PodState[] = ['succeeded', 'failed', 'gone'];
const UNBOUND: readonly PodState[] = ['gated', 'pending', 'booting'];
/** Steps between ticks that read well as durations. */
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
const MOST_TICKS = 10;

export function timeScale(duration: number): TimeScale {
  return scaleLinear([0, duration || 1], [0, 100]);
}

export function ticksUpTo(duration: number): number[] {
  const least = duration / MOST_TICKS;
  const step = TICK_STEPS.find((seconds) => seconds >= least) ?? Math.ceil(least / 86_400) * 86_400;
  return Array.from({ length: Math.floor(duration / step) + 1 }, (_, index) => index * step);
}

/** The `x` and `width` of a span. */
export function placed(scale: TimeScale, { from, to }: { from: number; to: number }): { x: string; width: string } {
  return { x: `${scale(from)}%`, width: `${scale(to) - scale(from)}%` };
}

function barsOf(pods: readonly PodHistory[], end: number, shown: (state: PodState) => boolean): Bar[] {
  return pods.flatMap((pod) => {
    const spans = spansOf(pod.states, end).filter(({ value }) => shown(value));
    const [first, last] = [spans[0], spans.at(-1)];
    return first && last ? [{ pod, spans, from: first.from, to: last.to, row: 0 }] : [];
  });
}

/** Gives each bar the first row that is free when it starts. */
function packed(bars: Bar[], node?: NodeHistory): Lane {
  const freeFrom: number[] = [];
  for (const bar of bars.sort((a, b) => a.from - b.from || a.pod.workload - b.pod.workload)) {
    const free = freeFrom.findIndex((time) => time <= bar.from);
    bar.row = free < 0 ? freeFrom.length : free;
    freeFrom[bar.row] = bar.to;
  }
  return { node, bars, rows: freeFrom.length };
}

export function pendingLane({ duration }: History, pods: readonly PodHistory[]): Lane {
  return packed(barsOf(pods, duration, (state) => UNBOUND.includes(state)));
}

/** The `most` nodes on which the most happens, by zone and name. */
export function nodeLanes({ nodes, duration }: History, pods: readonly PodHistory[], most: number): Lane[] {
  const podsOn = groupBy(pods, ({ node }) => node);
  const eventfulness = ({ name, states }: NodeHistory): number =>
    states.length * pods.length + sumOf(podsOn.get(name) ?? [], (pod) => pod.states.length);
  const onNode = (state: PodState): boolean => !UNBOUND.includes(state) && !OVER.includes(state);
  return nodes
    .map((node) => ({ node, rank: eventfulness(node) }))
    .sort((a, b) => b.rank - a.rank)
    .slice(0, most)
    .map(({ node }) => node)
    .sort((a, b) => compareText(a.zone ?? '', b.zone ?? '') || a.name.localeCompare(b.name, 'en', { numeric: true }))
    .map((node) => packed(barsOf(podsOn.get(node.name) ?? [], duration, onNode), node));
}
