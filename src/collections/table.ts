/** One generation of writes over the frozen generations below it. */
class Layer<V, K> {
  /** Keys of lower layers that were deleted here. One that is also in `written` was added again, at the end. */
  removed: Set<K> | undefined;
  readonly depth: number;

  constructor(
    readonly below: Layer<V, K> | undefined,
    readonly written = new Map<K, V>(),
  ) {
    this.depth = below ? below.depth + 1 : 0;
  }

  get(key: K): V | undefined {
    const value = this.written.get(key);
    if (value !== undefined || this.below === undefined || this.removed?.has(key)) return value;
    return this.below.get(key);
  }

  /** How many writes lie above the lowest layer. */
  changes(): number {
    return this.below ? this.written.size + (this.removed?.size ?? 0) + this.below.changes() : 0;
  }

  /** A layer with the same rows and none below it. */
  flattened(): Layer<V, K> {
    if (!this.below) return new Layer(undefined, new Map(this.written));
    const flat = this.below.flattened();
    for (const key of this.removed ?? []) flat.written.delete(key);
    for (const [key, value] of this.written) flat.written.set(key, value);
    return flat;
  }

  forEach(visit: (value: V, key: K) => void): void {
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
/** A write pays for copying this many rows into one layer, which spares every later lookup the others. */
const COPIES_PER_WRITE = 8;

/**
 * A map that forks in constant time. It iterates in `Map` order however it was forked, so a run on a fork and
 * the same run from scratch agree. Values are shared between forks and must not be changed.
 */
export class Table<V extends NonNullable<unknown>, K = string> {
  private top = new Layer<V, K>(undefined);
  /** Whether a fork can see `top`, so that the next write needs a layer of its own. */
  private shared = false;
  private count = 0;

  get size(): number {
    return this.count;
  }

  get(key: K): V | undefined {
    return this.count === 0 ? undefined : this.top.get(key);
  }

  has(key: K): boolean {
    return this.get(key) !== undefined;
  }

  set(key: K, value: V): void {
    const { below, written } = this.writable();
    if (below && !this.has(key)) this.count++;
    written.set(key, value);
    if (!below) this.count = written.size;
  }

  delete(key: K): boolean {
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
  forEach(visit: (value: V, key: K) => void): void {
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

  keys(): K[] {
    if (!this.top.below) return [...this.top.written.keys()];
    const keys: K[] = [];
    this.forEach((_, key) => {
      keys.push(key);
    });
    return keys;
  }

  fork(): Table<V, K> {
    if (this.count === 0) return new Table();
    const { depth } = this.top;
    if (depth >= DEEPEST || (depth > 0 && this.top.changes() * COPIES_PER_WRITE > this.count))
      this.top = this.top.flattened();
    this.shared = true;
    const fork = new Table<V, K>();
    fork.top = this.top;
    fork.shared = true;
    fork.count = this.count;
    return fork;
  }

  private writable(): Layer<V, K> {
    if (this.shared) {
      this.top = new Layer(this.top);
      this.shared = false;
    }
    return this.top;
  }
}
