import { Table } from '../collections/table.ts';

let slotsMade = 0;

/** Names one table of what a real component keeps in its own memory and not in the API, such as a kubelet's timers. */
export class Slot<T extends NonNullable<unknown>, K extends string = string> {
  declare readonly holds: Table<T, K>;
  readonly position = slotsMade++;
}

/** The tables of every slot. Their values are shared between forks and must not be changed. */
export class Memory {
  constructor(private readonly tables = new Array<Table<NonNullable<unknown>> | undefined>(slotsMade)) {}

  table<T extends NonNullable<unknown>, K extends string>({ position }: Slot<T, K>): Table<T, K> {
    this.tables[position] ??= new Table();
    return this.tables[position] as Table<T, K>;
  }

  fork(): Memory {
    return new Memory(this.tables.map((table) => (table?.size ? table.fork() : undefined)));
  }
}
