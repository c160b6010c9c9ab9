import { Table } from './table.ts';

/** A group's members, and the token of the one MultiTable that may write to them in place. */
interface Group {
  readonly owner: object;
  readonly members: Table<true>;
}

/** Named sets of strings, in insertion order, that fork in constant time. */
export class MultiTable {
  private groups = new Table<Group>();
  private token: object = {};

  members(group: string): string[] {
    return this.groups.get(group)?.members.keys() ?? [];
  }

  count(group: string): number {
    return this.groups.get(group)?.members.size ?? 0;
  }

  names(): string[] {
    return this.groups.keys();
  }

  add(group: string, member: string): void {
    this.writable(group).set(member, true);
  }

  remove(group: string, member: string): void {
    const members = this.writable(group);
    members.delete(member);
    if (members.size === 0) this.groups.delete(group);
  }

  fork(): MultiTable {
    const fork = new MultiTable();
    fork.groups = this.groups.fork();
    this.token = {};
    return fork;
  }

  private writable(name: string): Table<true> {
    const group = this.groups.get(name);
    if (group?.owner === this.token) return group.members;
    const members = group?.members.fork() ?? new Table<true>();
    this.groups.set(name, { owner: this.token, members });
    return members;
  }
}
