/** Slots of nodes, in a buffer that is used again and again. Filters narrow it in place. */
export class NodeList {
  readonly slots: Int32Array;
  length = 0;

  constructor(capacity: number) {
    this.slots = new Int32Array(capacity);
  }

  assign(slots: readonly number[]): this {
    this.slots.set(slots);
    this.length = slots.length;
    return this;
  }

  copy({ slots, length }: NodeList): this {
    this.slots.set(slots);
    this.length = length;
    return this;
  }

  /** Becomes the slots below `end` whose value is not negative. */
  gather(values: Int32Array, end: number): this {
    const { slots } = this;
    let length = 0;
    for (let slot = 0; slot < end; slot++) {
      slots[length] = slot;
      length += ~(values[slot] as number) >>> 31;
    }
    this.length = length;
    return this;
  }

  keep(test: (slot: number) => boolean): void {
    const { slots, length } = this;
    let kept = 0;
    for (let i = 0; i < length; i++) {
      const slot = slots[i] as number;
      if (test(slot)) slots[kept++] = slot;
    }
    this.length = kept;
  }

  /** Keeps the nodes whose value is not negative. */
  keepMarked(values: Int32Array): void {
    const { slots, length } = this;
    let kept = 0;
    for (let i = 0; i < length; i++) {
      const slot = slots[i] as number;
      slots[kept] = slot;
      kept += ~(values[slot] as number) >>> 31;
    }
    this.length = kept;
  }

  /** Keeps the nodes whose domain has a count from `least` to `most`. */
  keepByDomain(domainOf: Int32Array, counts: Int32Array, least: number, most: number): void {
    const { slots, length } = this;
    let kept = 0;
    for (let i = 0; i < length; i++) {
      const slot = slots[i] as number;
      const count = counts[domainOf[slot] as number] as number;
      slots[kept] = slot;
      kept += ~((count - least) | (most - count)) >>> 31;
    }
    this.length = kept;
  }

  /** Keeps the nodes that tie for the highest total. */
  keepBest(totals: Int32Array): void {
    const { slots, length } = this;
    let kept = 0;
    let top = 0;
    for (let i = 0; i < length; i++) {
      const slot = slots[i] as number;
      const total = totals[slot] as number;
      if (total < top) continue;
      if (total > top) kept = 0;
      top = total;
      slots[kept++] = slot;
    }
    this.length = kept;
  }

  map<T>(convert: (slot: number) => T): T[] {
    const items: T[] = [];
    for (let i = 0; i < this.length; i++) items.push(convert(this.slots[i] as number));
    return items;
  }

  forEach(visit: (slot: number) => void): void {
    for (let i = 0; i < this.length; i++) visit(this.slots[i] as number);
  }
}
