import { sumOf } from '../../collections/lists.ts';

type Range = [first: number, last: number];

/** Some of a Job's indexes. They are kept as ranges, so a Job's cost does not grow with those that it has finished. */
export class Indexes {
  /** In order, and never touching. */
  private readonly ranges: Range[] = [];

  /** Reads a list such as `1,3-5`. */
  constructor(text?: string) {
    for (const range of text ? text.split(',') : []) {
      const [first = 0, last = first] = range.split('-').map(Number);
      this.add(first, last);
    }
  }

  get size(): number {
    return sumOf(this.ranges, ([first, last]) => last - first + 1);
  }

  add(first: number, last = first): void {
    const { ranges } = this;
    const start = ranges.findLastIndex((range) => range[1] < first - 1) + 1;
    const joined = ranges.slice(start).filter((range) => range[0] <= last + 1);
    const range: Range = [Math.min(first, joined[0]?.[0] ?? first), Math.max(last, joined.at(-1)?.[1] ?? last)];
    ranges.splice(start, joined.length, range);
  }

  /** The lowest index from this one on that is not in the set. */
  nextMissing(from: number): number {
    const covering = this.ranges.find(([first, last]) => first <= from && from <= last);
    return covering ? covering[1] + 1 : from;
  }

  countShared(other: Indexes): number {
    return sumOf(this.ranges, ([first, last]) =>
      sumOf(other.ranges, ([from, to]) => Math.max(0, Math.min(last, to) - Math.max(first, from) + 1)),
    );
  }

  /** As a Job's status writes it. */
  format(): string | undefined {
    const parts = this.ranges.map(([first, last]) =>
      first === last ? first : `${first}${last > first + 1 ? '-' : ','}${last}`,
    );
    return parts.join() || undefined;
  }
}
