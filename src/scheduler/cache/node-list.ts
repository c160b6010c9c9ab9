/** Slots of nodes, in a buffer that is used again and again. Filters narrow it in place. */
export class NodeList {
  readonly slots: Int32Array;
  length = 0;
  /** Listed nodes that stand in for look-alikes which were left out, and for how many. */
  private standIns: { readonly slot: number; readonly others: number }[] = [];

  constructor(capacity: number) {
    this.slots = new Int32Array(capacity);
  }

  assign(slots: readonly number[]): this {
    if (slots.length > 0) this.slots.set(slots);
    this.length = slots.length;
    this.standIns = [];
    return this;
  }

  copy({ slots, length, standIns }: NodeList): this {
    this.slots.set(slots);
    this.standIns = standIns;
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
    this.standIns = [];
    return this;
  }

  standIn(slot: number, others: number): void {
    if (others > 0) this.standIns.push({ slot, others });
  }

  /** How many nodes the list stands for. */
  population(): number {
    let population = this.length;
    if (this.standIns.length === 0) return population;
    const listed = this.slots.subarray(0, this.length);
    for (const { slot, others } of this.standIns) if (listed.includes(slot)) population += others;
    return population;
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

  /** Drops the nodes of a list that was made by narrowing this one. */
  dropAll({ slots: others, length: count }: NodeList): void {
    const { slots, length } = this;
    let kept = 0;
    for (let i = 0, next = 0; i < length; i++) {
      const slot = slots[i] as number;
      if (next < count && others[next] === slot) next++;
      else slots[kept++] = slot;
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

  /** Sets the listed nodes' values to 0. */
  zero(values: Int32Array): void {
    const { slots, length } = this;
    for (let i = 0; i < length; i++) values[slots[i] as number] = 0;
  }

  lookUp<T>(table: readonly T[]): T[] {
    const { slots, length } = this;
    const items = new Array<T>(length);
    for (let i = 0; i < length; i++) items[i] = table[slots[i] as number] as T;
    return items;
  }

  forEach(visit: (slot: number) => void): void {
    for (let i = 0; i < this.length; i++) visit(this.slots[i] as number);
  }
}
