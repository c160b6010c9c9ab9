import type { VNode } from 'preact';
import { seconds } from '../../seconds.ts';
import { type TimeScale, ticksUpTo } from './layout.ts';

/** Something that was done to the cluster, marked on the time axis. */
export interface Mark {
  readonly at: number;
  readonly text: string;
}

interface ClockProps {
  readonly scale: TimeScale;
  readonly marks: readonly Mark[];
  readonly time: number;
  onTime(time: number): void;
}

/** The time slider over its axis. */
export function Clock({ scale, marks, time, onTime }: ClockProps): VNode {
  const end = scale.invert(100);
  return (
    <div class="row clock">
      <div class="label">
        <strong>At {seconds(time)}</strong>
        <small>{marks.findLast(({ at }) => at <= time)?.text}</small>
      </div>
      <div>
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={seconds(time)}
          min={0}
          max={Math.ceil(end)}
          value={time}
          onInput={({ currentTarget }) => onTime(Math.min(end, currentTarget.valueAsNumber))}
        />
        <svg class="track" height={30} role="img" aria-label="Time axis">
          {ticksUpTo(end).map((tick) => (
            <g key={tick}>
              <text x={`${scale(tick)}%`} y={12} text-anchor="middle">
                {seconds(tick)}
              </text>
              <line x1={`${scale(tick)}%`} x2={`${scale(tick)}%`} y1={16} y2={30} />
            </g>
          ))}
          {marks.map(({ at, text }) => (
            <circle key={`${at} ${text}`} class="step" cx={`${scale(at)}%`} cy={23} r={4}>
              <title>{`${seconds(at)}: ${text}`}</title>
            </circle>
          ))}
        </svg>
      </div>
    </div>
  );
}
