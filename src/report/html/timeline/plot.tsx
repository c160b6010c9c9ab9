import { scaleLinear } from 'd3-scale';
import type { VNode } from 'preact';
import { spansOf, valueWhen } from '../../../answers/history/series.ts';
import type { Phase } from '../../../simulator/recording/states.ts';
import type { TimeScale } from './layout.ts';
import type { Tone } from './states.ts';

const HEIGHT = 44;
const MARGIN = 5;

interface PlotProps {
  readonly title: string;
  /** What is counted: `serving`, `Ready`. */
  readonly unit: string;
  readonly tone: Tone;
  readonly series: readonly Phase<number>[];
  /** Drawn dashed: how many there should be. */
  readonly target: readonly Phase<number>[];
  readonly scale: TimeScale;
  readonly time: number;
}

/** A count over time, with its value at the slider. */
export function Plot({ title, unit, tone, series, target, scale, time }: PlotProps): VNode {
  const top = [...series, ...target].reduce((most, { value }) => Math.max(most, value), 1);
  const y = scaleLinear([0, top], [HEIGHT, MARGIN]);
  const steps = (phases: readonly Phase<number>[]): string =>
    spansOf(phases, scale.invert(100))
      .map(({ from, to, value }, index) => `${index === 0 ? 'M' : 'L'}${scale(from)},${y(value)}H${scale(to)}`)
      .join('');
  const outOf = target.length > 0 ? ` of ${valueWhen(target, time) ?? 0}` : '';
  return (
    <div class="row plot">
      <div class="label">
        {title}
        <small>{`${valueWhen(series, time) ?? 0}${outOf} ${unit}`}</small>
      </div>
      <svg
        class="track"
        height={HEIGHT}
        viewBox={`0 0 100 ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}: ${unit} over time`}
      >
        <path class={`area ${tone}`} d={`${steps(series)}V${HEIGHT}H0Z`} />
        <path class="line idle" d={steps(target)} />
        <path class={`line ${tone}`} d={steps(series)} />
      </svg>
    </div>
  );
}
