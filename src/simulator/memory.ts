import { Table } from '../collections/table.ts';

/** Names one table of what a real component keeps in its own memory and not in the API, such as a kubelet's timers. */
export class Slot<T extends NonNullable<unknown>> {
  declare readonly holds: T;
}

/** The tables of every slot. Their values are shared between forks and must not be changed. */
export class Memory {
  private readonly tables = new Map<object, Table<NonNullable<unknown>>>();

  table<T extends NonNullable<unknown>>(slot: Slot<T>): Table<T> {
    let table = this.tables.get(slot);
    if (!table) {
      table = new Table();
      this.tables.set(slot, table);
    }
    return table as Table<T>;
  }

  fork(): Memory {
    const fork = new Memory();
    for (const [slot, table] of this.tables) if (table.size > 0) fork.tables.set(slot, table.fork());
    return fork;
  }
}
