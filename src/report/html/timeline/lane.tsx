import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { spansOf, valueWhen } from '../../../answers/history/series.ts';
import type { PodHistory } from '../../../answers/history/types.ts';
import { countOf } from '../../../collections/lists.ts';
import { counted } from '../../../collections/words.ts';
import { type Bar, type Lane, placed, type TimeScale } from './layout.ts';
import { NODE_LOOKS, POD_LOOKS } from './states.ts';

const PADDING = 4;
const LOWEST = 42;
/** From one row to the next, in pixels. */
const [THIN, THICK] = [5, 15];
/** A percentage of the track. */
const NARROWEST_NAMED = 8;
/** Lanes with more rows get thin bars without names, and rows beyond the other limits are not drawn. */
const MOST_NAMED_ROWS = 12;
const MOST_ROWS = 120;
const MOST_PENDING_ROWS = 40;

interface LaneProps {
  readonly lane: Lane;
  readonly scale: TimeScale;
  readonly time: number;
  readonly selected: PodHistory | undefined;
  onSelect(pod: PodHistory): void;
}

function mostRows({ node }: Lane): number {
  return node ? MOST_ROWS : MOST_PENDING_ROWS;
}

function drawBar({ pod, spans, row, from, to }: Bar, pitch: number, { scale, selected, onSelect }: LaneProps): VNode {
  const [y, height] = [PADDING + row * pitch, pitch - (pitch > THIN ? 2 : 1)];
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button element
    <g
      class="bar"
      role="button"
      tabindex={0}
      aria-label={pod.name}
      aria-pressed={pod === selected}
      onClick={() => onSelect(pod)}
      onKeyDown={({ key }) => key === 'Enter' && onSelect(pod)}
    >
      <title>{pod.name}</title>
      {spans.map((span) => (
        <rect key={span.from} class={POD_LOOKS[span.value].tone} {...placed(scale, span)} y={y} height={height} />
      ))}
      {pitch > THIN && scale(to) - scale(from) > NARROWEST_NAMED && (
        <svg {...placed(scale, { from, to })} y={y} height={height} aria-hidden="true">
          <text x={4} y={10}>
            {pod.name}
          </text>
        </svg>
      )}
    </g>
  );
}

function drawTrack(props: LaneProps): VNode {
  const { lane, scale } = props;
  const pitch = lane.rows > MOST_NAMED_ROWS ? THIN : THICK;
  const machine = spansOf(lane.node?.states ?? [], scale.invert(100)).filter(({ value }) => value !== 'gone');
  return (
    // biome-ignore lint/a11y/noSvgWithoutTitle: a title would be the tooltip of the whole lane, which has its label beside it
    <svg class="track" height={Math.max(LOWEST, Math.min(lane.rows, mostRows(lane)) * pitch + 2 * PADDING)}>
      {machine.map((span) => (
        <rect key={span.from} class={`machine ${NODE_LOOKS[span.value].tone}`} {...placed(scale, span)} height="100%" />
      ))}
      {lane.bars.filter(({ row }) => row < mostRows(lane)).map((bar) => drawBar(bar, pitch, props))}
    </svg>
  );
}

export function LaneRow(props: LaneProps): VNode {
  const { lane, scale, time, selected } = props;
  const holdsSelected = lane.bars.some(({ pod }) => pod === selected);
  // The slider changes only the label, and a lane may have thousands of bars.
  const track = useMemo(() => drawTrack(props), [lane, scale, holdsSelected && selected]);
  const end = scale.invert(100);
  const present = countOf(lane.bars, ({ from, to }) => from <= time && (time < to || to === end));
  const state = lane.node && valueWhen(lane.node.states, time);
  const machine = lane.node && (state ? NODE_LOOKS[state].words : 'not yet there');
  const hidden = countOf(lane.bars, ({ row }) => row >= mostRows(lane));
  return (
    <div class="row lane">
      <div class="label">
        {lane.node?.name ?? 'Pending'} {lane.node?.zone && <span class="faint">in {lane.node.zone}</span>}
        <small>{[machine, counted(present, 'pod')].filter(Boolean).join(', ')}</small>
        {hidden > 0 && <small>{counted(hidden, 'bar')} left out</small>}
      </div>
      {track}
    </div>
  );
}
