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

  move(slot: number, before: Node | undefined, after: Node | undefined): void {
    const from = labelValue(before?.metadata.labels, this.key);
    const to = labelValue(after?.metadata.labels, this.key);
    if (from === to) return;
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
