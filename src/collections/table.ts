/** One generation of writes over the frozen generations below it. */
class Layer<V> {
  readonly written = new Map<string, V>();
  /** Keys of lower layers that were deleted here. One that is also in `written` was added again, at the end. */
  removed: Set<string> | undefined;
  readonly depth: number;

  constructor(readonly below: Layer<V> | undefined) {
    this.depth = below ? below.depth + 1 : 0;
  }

  get(key: string): V | undefined {
    const value = this.written.get(key);
    if (value !== undefined || this.below === undefined || this.removed?.has(key)) return value;
    return this.below.get(key);
  }

  forEach(visit: (value: V, key: string) => void): void {
    const { below, written, removed } = this;
    if (!below) {
      written.forEach(visit);
      return;
    }
    below.forEach((value, key) => {
      if (!removed?.has(key)) visit(written.get(key) ?? value, key);
    });
    written.forEach((value, key) => {
      if (below.get(key) === undefined || removed?.has(key)) visit(value, key);
    });
  }
}

/** Past this many layers, lookups lose more than one copy costs. */
const DEEPEST = 6;

/**
 * A map that forks in constant time. It iterates in `Map` order however it was forked, so a run on a fork and
 * the same run from scratch agree. Values are shared between forks and must not be changed.
 */
export class Table<V extends NonNullable<unknown>> {
  private top = new Layer<V>(undefined);
  /** Whether a fork can see `top`, so that the next write needs a layer of its own. */
  private shared = false;
  private count = 0;

  get size(): number {
    return this.count;
  }

  get(key: string): V | undefined {
    return this.count === 0 ? undefined : this.top.get(key);
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  set(key: string, value: V): void {
    const { below, written } = this.writable();
    if (below && !this.has(key)) this.count++;
    written.set(key, value);
    if (!below) this.count = written.size;
  }

  delete(key: string): boolean {
    if (this.count === 0 || !this.has(key)) return false;
    const layer = this.writable();
    layer.written.delete(key);
    if (layer.below?.get(key) !== undefined) {
      layer.removed ??= new Set();
      layer.removed.add(key);
    }
    this.count--;
    return true;
  }

  /** The table must not be written to during the visit. */
  forEach(visit: (value: V, key: string) => void): void {
    this.top.forEach(visit);
  }

  values(): V[] {
    if (!this.top.below) return [...this.top.written.values()];
    const values: V[] = [];
    this.forEach((value) => {
      values.push(value);
    });
    return values;
  }

  keys(): string[] {
    if (!this.top.below) return [...this.top.written.keys()];
    const keys: string[] = [];
    this.forEach((_, key) => {
      keys.push(key);
    });
    return keys;
  }

  fork(): Table<V> {
    if (this.count === 0) return new Table();
    // A layer that holds most of the rows has paid for a copy, which spares every later lookup the layers below.
    const { depth, written } = this.top;
    if (depth >= DEEPEST || (depth > 0 && written.size * 2 > this.count)) this.flatten();
    this.shared = true;
    const fork = new Table<V>();
    fork.top = this.top;
    fork.shared = true;
    fork.count = this.count;
    return fork;
  }

  private writable(): Layer<V> {
    if (this.shared) {
      this.top = new Layer(this.top);
      this.shared = false;
    }
    return this.top;
  }

  private flatten(): void {
    const flat = new Layer<V>(undefined);
    this.forEach((value, key) => {
      flat.written.set(key, value);
    });
    this.top = flat;
  }
}
