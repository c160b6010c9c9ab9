import { labelValue } from '../../kube/selectors.ts';
import type { Node } from '../../kube/types/index.ts';

/** The domain of the nodes that lack the label. */
export const NO_DOMAIN = 0;

/** Numbers the values of one node label, so that counts by domain fit a typed array. */
export class Topology {
  readonly domainOf: Int32Array;
  private readonly domains = new Map<string, { readonly id: number; nodes: number }>();
  private readonly freed: number[] = [];
  private labelled = 0;
  private grouped: { readonly slots: number; readonly groups: Int32Array[] } | undefined;

  constructor(
    readonly key: string,
    capacity: number,
  ) {
    this.domainOf = new Int32Array(capacity);
  }

  /** Every domain's number is below this. */
  get end(): number {
    return this.domains.size + this.freed.length + 1;
  }

  isEverywhere(nodeCount: number): boolean {
    return this.labelled === nodeCount;
  }

  isOnePerNode(nodeCount: number): boolean {
    return this.domains.size === nodeCount;
  }

  /** The first so many slots by domain, in the order of each domain's first slot. */
  groups(slots: number): readonly Int32Array[] {
    if (this.grouped?.slots === slots) return this.grouped.groups;
    const byDomain: number[][] = [];
    const groups: number[][] = [];
    for (let slot = 0; slot < slots; slot++) {
      const domain = this.domainOf[slot] as number;
      const members = byDomain[domain] ?? [];
      if (members.push(slot) > 1) continue;
      byDomain[domain] = members;
      groups.push(members);
    }
    this.grouped = { slots, groups: groups.map((members) => new Int32Array(members)) };
    return this.grouped.groups;
  }

  move(slot: number, before: Node | undefined, after: Node | undefined): void {
    const from = labelValue(before?.metadata.labels, this.key);
    const to = labelValue(after?.metadata.labels, this.key);
    if (from === to) return;
    this.grouped = undefined;
    this.labelled += Number(to !== undefined) - Number(from !== undefined);
    if (from !== undefined) this.leave(from);
    this.domainOf[slot] = to === undefined ? NO_DOMAIN : this.join(to);
  }

  private leave(value: string): void {
    const domain = this.domains.get(value);
    if (!domain || --domain.nodes > 0) return;
    this.domains.delete(value);
    this.freed.push(domain.id);
  }

  private join(value: string): number {
    const domain = this.domains.get(value) ?? { id: this.freed.pop() ?? this.end, nodes: 0 };
    this.domains.set(value, domain);
    domain.nodes++;
    return domain.id;
  }
}
