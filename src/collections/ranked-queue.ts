import TinyQueue from 'tinyqueue';

interface Line<T> {
  readonly items: T[];
  head: number;
}

/** The lowest rank first, and first in, first out within a rank. Most items share theirs, so only ranks are sorted. */
export class RankedQueue<T> {
  private readonly ranks = new TinyQueue<number>();
  private readonly lines = new Map<number, Line<T>>();
  private first: Line<T> | undefined;

  push(rank: number, item: T): void {
    const line = this.lines.get(rank);
    if (line) {
      line.items.push(item);
      return;
    }
    this.lines.set(rank, { items: [item], head: 0 });
    this.ranks.push(rank);
    this.first = this.lines.get(this.ranks.peek() as number);
  }

  peek(): T | undefined {
    return this.first?.items[this.first.head];
  }

  pop(): T | undefined {
    const { first } = this;
    if (!first) return undefined;
    const item = first.items[first.head++];
    if (first.head === first.items.length) {
      this.lines.delete(this.ranks.pop() as number);
      this.first = this.lines.get(this.ranks.peek() as number);
    }
    return item;
  }

  /** A copy, with only the items that pass the test. */
  fork(keeps: (item: T) => boolean = () => true): RankedQueue<T> {
    const fork = new RankedQueue<T>();
    for (const [rank, { items, head }] of this.lines)
      for (const item of items.slice(head)) if (keeps(item)) fork.push(rank, item);
    return fork;
  }
}
