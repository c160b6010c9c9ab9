const PAGE_BITS = 7;
const PAGE_SIZE = 1 << PAGE_BITS;

interface Freed {
  readonly row: number;
  readonly next: Freed | undefined;
}

/** Values by row number, which fork in constant time. A write copies its page if a fork can see it. */
export class Pages<V> {
  private pages: (V | undefined)[][] = [];
  /** The pages as they were at the last fork: none of them, nor this list, may be written to. */
  private frozen: readonly (V | undefined)[][] = this.pages;
  private end = 0;
  private freed: Freed | undefined;

  get(row: number): V {
    return (this.pages[row >> PAGE_BITS] as V[])[row & (PAGE_SIZE - 1)] as V;
  }

  set(row: number, value: V | undefined): void {
    if (this.pages === this.frozen) this.pages = this.pages.slice();
    const number = row >> PAGE_BITS;
    let page = this.pages[number];
    if (page === this.frozen[number]) {
      page = page?.slice() ?? [];
      this.pages[number] = page;
    }
    (page as (V | undefined)[])[row & (PAGE_SIZE - 1)] = value;
  }

  /** Returns the row that the value is given. */
  add(value: V): number {
    const row = this.freed?.row ?? this.end++;
    this.freed = this.freed?.next;
    this.set(row, value);
    return row;
  }

  delete(row: number): void {
    this.set(row, undefined);
    this.freed = { row, next: this.freed };
  }

  fork(): Pages<V> {
    const fork = new Pages<V>();
    this.frozen = this.pages;
    fork.pages = this.pages;
    fork.frozen = this.pages;
    fork.end = this.end;
    fork.freed = this.freed;
    return fork;
  }
}
