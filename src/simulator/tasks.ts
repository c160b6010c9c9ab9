import { Table } from '../collections/table.ts';
import type { Key } from '../kube/objects.ts';

/** One controller, by its place in the list, and one of its keys. */
export interface Task {
  readonly controller: number;
  readonly key: Key;
}

/** First in, first out, without repeats. */
export class KeyQueue {
  private keys: Key[] = [];
  private head = 0;
  private readonly queued = new Set<Key>();

  get isEmpty(): boolean {
    return this.keys.length === 0;
  }

  add(key: Key): void {
    const { size } = this.queued;
    if (this.queued.add(key).size > size) this.keys.push(key);
  }

  take(): Key | undefined {
    const key = this.keys[this.head];
    if (key === undefined) return undefined;
    this.queued.delete(key);
    if (++this.head === this.keys.length) {
      this.keys = [];
      this.head = 0;
    }
    return key;
  }

  remaining(): Key[] {
    return this.keys.slice(this.head);
  }
}

/** A value for each of some tasks. Most controllers have none, and then a lookup costs next to nothing. */
export class TaskTable<V extends NonNullable<unknown>> {
  constructor(private readonly tables: (Table<V> | undefined)[] = []) {}

  get({ controller, key }: Task): V | undefined {
    return this.tables[controller]?.get(key);
  }

  set({ controller, key }: Task, value: V): void {
    this.tables[controller] ??= new Table();
    this.tables[controller].set(key, value);
  }

  delete({ controller, key }: Task): void {
    this.tables[controller]?.delete(key);
  }

  controllers(): number[] {
    return this.tables.flatMap((table, controller) => (table?.size ? controller : []));
  }

  values(): V[] {
    return this.tables.flatMap((table) => table?.values() ?? []);
  }

  fork(): TaskTable<V> {
    return new TaskTable(this.tables.map((table) => (table?.size ? table.fork() : undefined)));
  }
}
