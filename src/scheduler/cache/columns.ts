import { NodeList } from './node-list.ts';

export const ABSENT = -1;

/** One number a slot: `ABSENT` where there is no node, or where `Fill` left it so. */
export interface Column {
  readonly values: Int32Array;
  /** How many changes it has caught up with. */
  position: number;
  /** The slot of the latest of them. */
  lastChanged: number;
}

/** Computes the values of the listed nodes, and may narrow the list as it goes. */
export type Fill = (stale: NodeList, values: Int32Array) => void;

/** Bounds the memory of one cache to about 8 MB. */
const MOST_VALUES = 2_000_000;
const MOST_COLUMNS = 2_000;
/** Results that rest on pods go stale within a few thousand bindings, so few are worth keeping. */
const MOST_RECYCLED = 128;

/** Per-node results under a key, computed again only for the nodes that were touched since they were last read. */
export class Columns {
  private readonly columns = new Map<string, Column>();
  private readonly stale: NodeList;
  private readonly most: number;
  /** The latest touched slots, as a ring. A column that is further behind is cheaper to compute afresh. */
  private readonly touched: Int32Array;
  private position = 0;
  private end = 0;

  /** `present` is negative for the slots that hold no node. With `recycles`, a column is valid only until the next read. */
  constructor(
    private readonly present: Int32Array,
    private readonly recycles: boolean,
  ) {
    this.stale = new NodeList(present.length);
    this.touched = new Int32Array(present.length >> 1);
    this.most = Math.min(recycles ? MOST_RECYCLED : MOST_COLUMNS, MOST_VALUES / present.length);
  }

  touch(slot: number): void {
    this.touched[this.position++ % this.touched.length] = slot;
    this.end = Math.max(this.end, slot + 1);
  }

  read(key: string, fill: Fill): Column {
    const column = this.columns.get(key) ?? this.create(key);
    if (column.position === this.position) return column;
    const { stale, touched, present } = this;
    const { values } = column;
    if (this.position - column.position > touched.length) {
      values.fill(ABSENT);
      stale.gather(present, this.end);
    } else {
      stale.length = 0;
      // A slot may have been touched twice, and must be listed once.
      for (let i = column.position; i < this.position; i++) values[touched[i % touched.length] as number] = 0;
      for (let i = column.position; i < this.position; i++) {
        const slot = touched[i % touched.length] as number;
        if (values[slot] === 0 && present[slot] !== ABSENT) stale.slots[stale.length++] = slot;
        values[slot] = ABSENT;
      }
    }
    fill(stale, values);
    column.position = this.position;
    column.lastChanged = touched[(this.position + touched.length - 1) % touched.length] as number;
    return column;
  }

  private create(key: string): Column {
    const [oldest] = this.columns.size >= this.most ? this.columns : [];
    if (oldest) this.columns.delete(oldest[0]);
    const values = (this.recycles && oldest?.[1].values) || new Int32Array(this.present.length);
    const column = { values, position: Number.NEGATIVE_INFINITY, lastChanged: ABSENT };
    this.columns.set(key, column);
    return column;
  }
}
