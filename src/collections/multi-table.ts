import { Table } from './table.ts';

/** A group's members, and the token of the one MultiTable that may write to them in place. */
interface Group<M> {
  readonly owner: object;
  members: M[] | Table<true, M>;
}

/** Up to this size, searching and copying a list is quicker than hashing. */
const LONGEST_LIST = 256;
const NONE: readonly never[] = [];

/** Named sets, in insertion order, that fork in constant time. */
export class MultiTable<M extends string | number = string> {
  private groups = new Table<Group<M>>();
  private token: object = {};

  /** Valid until the next write. */
  members(group: string): readonly M[] {
    const members = this.groups.get(group)?.members ?? NONE;
    return members instanceof Table ? members.keys() : members;
  }

  count(group: string): number {
    const members = this.groups.get(group)?.members ?? NONE;
    return members instanceof Table ? members.size : members.length;
  }

  add(name: string, member: M): void {
    const group = this.writable(name);
    const { members } = group;
    if (members instanceof Table) members.set(member, true);
    else if (!members.includes(member) && members.push(member) > LONGEST_LIST) {
      group.members = new Table();
      for (const each of members) group.members.set(each, true);
    }
  }

  remove(name: string, member: M): void {
    const { members } = this.writable(name);
    if (members instanceof Table) members.delete(member);
    else if (members.includes(member)) members.splice(members.indexOf(member), 1);
    if ((members instanceof Table ? members.size : members.length) === 0) this.groups.delete(name);
  }

  fork(): MultiTable<M> {
    const fork = new MultiTable<M>();
    fork.groups = this.groups.fork();
    this.token = {};
    return fork;
  }

  private writable(name: string): Group<M> {
    const known = this.groups.get(name);
    if (known?.owner === this.token) return known;
    const members = known?.members ?? NONE;
    const group = { owner: this.token, members: members instanceof Table ? members.fork() : members.slice() };
    this.groups.set(name, group);
    return group;
  }
}
