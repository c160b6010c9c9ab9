import { extend, type Phase } from '../../simulator/recording/states.ts';

export interface Span<T> {
  readonly from: number;
  readonly to: number;
  readonly value: T;
}

export function valueWhen<T>(series: readonly Phase<T>[], time: number): T | undefined {
  return series.findLast(({ at }) => at <= time)?.value;
}

export function spansOf<T>(series: readonly Phase<T>[], end: number): Span<T>[] {
  return series.map(({ at, value }, index) => ({ from: at, to: series[index + 1]?.at ?? end, value }));
}

/** How many of the series hold a value that `counts`, over time. */
export function countOverTime<T>(
  all: readonly (readonly Phase<T>[])[],
  counts: (value: T) => boolean,
): Phase<number>[] {
  const changes = new Map([[0, 0]]);
  for (const series of all) {
    let counted = 0;
    for (const { at, value } of series) {
      const now = Number(counts(value));
      if (now !== counted) changes.set(at, (changes.get(at) ?? 0) + now - counted);
      counted = now;
    }
  }
  const total: Phase<number>[] = [];
  for (const [at, change] of [...changes].sort(([a], [b]) => a - b))
    extend(total, at, (total.at(-1)?.value ?? 0) + change);
  return total;
}
