import { memoize } from '../../collections/lists.ts';
import { ABSENT, type Column } from './columns.ts';
import type { NodeList } from './node-list.ts';
import type { CountBySlot } from './pod-counts.ts';

/** The members of one group of nodes that tie for its top total, in order. */
class Lead {
  readonly slots: Int32Array;
  length = 0;
  /** How many members have a total at all. */
  fitting = 0;
  private top = 0;

  constructor(private readonly members: Int32Array) {
    this.slots = new Int32Array(members.length);
  }

  search(totals: Int32Array): void {
    const { slots, members } = this;
    let end = 0;
    let top = 0;
    let refused = 0;
    for (let i = 0, count = members.length; i < count; i++) {
      const slot = members[i] as number;
      const total = totals[slot] as number;
      if (total > top) {
        top = total;
        end = 0;
      }
      // Ties are too common and too scattered for a branch to be predicted.
      slots[end] = slot;
      end = (end + 1 + ((total - top) >> 31)) | 0;
      refused = (refused - (total >> 31)) | 0;
    }
    this.length = end;
    this.top = top;
    this.fitting = members.length - refused;
  }

  /** Takes in that only this node's total has changed. False if it is not one of the leaders. */
  follow(slot: number, totals: Int32Array): boolean {
    const { slots } = this;
    let position = 0;
    while (position < this.length && slots[position] !== slot) position++;
    if (position === this.length) return false;
    const total = totals[slot] as number;
    if (total === this.top) return true;
    if (total > this.top || this.length === 1) this.search(totals);
    else {
      for (this.length--; position < this.length; position++) slots[position] = slots[position + 1] as number;
      if (total === ABSENT) this.fitting--;
    }
    return true;
  }
}

const leadsOf = memoize((groups: readonly Int32Array[]) => groups.map((members) => new Lead(members)));

/** Each group's best nodes. Between like pods only the node that took the last one changes, which spares most searches. */
export class Leaders {
  private leads: Lead[] = [];
  private groups: readonly Int32Array[] = [];
  private column: Column | undefined;
  private position = 0;
  private hidden: readonly CountBySlot[] = [];

  /**
   * Appends each group's leaders, the first of them standing in for all that it beats. The nodes that hold any of the
   * `hidden` pods must be `ABSENT` in the column meanwhile.
   */
  appendTo(nodes: NodeList, groups: readonly Int32Array[], column: Column, hidden: readonly CountBySlot[]): void {
    if (
      !this.canFollow(groups, column, hidden) ||
      !this.leads.some((lead) => lead.follow(column.lastChanged, column.values))
    ) {
      this.leads = leadsOf(groups);
      for (const lead of this.leads) lead.search(column.values);
    }
    this.groups = groups;
    this.column = column;
    this.position = column.position;
    this.hidden = hidden;
    for (const { slots, length, fitting } of this.leads) {
      for (let i = 0; i < length; i++) nodes.slots[nodes.length++] = slots[i] as number;
      if (length > 0) nodes.standIn(slots[0] as number, fitting - length);
    }
  }

  private canFollow(groups: readonly Int32Array[], column: Column, hidden: readonly CountBySlot[]): boolean {
    return (
      groups === this.groups &&
      column === this.column &&
      column.position === this.position + 1 &&
      hidden.length === this.hidden.length &&
      hidden.every((pods, i) => pods === this.hidden[i])
    );
  }
}
