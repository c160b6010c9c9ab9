import type { View } from '../../control/view.ts';
import { amountOf } from '../../kube/quantity.ts';
import { taintsOf } from '../../kube/taints.ts';
import type { Node, ResourceList } from '../../kube/types/index.ts';
import { ABSENT, Columns } from './columns.ts';
import { Leaders } from './leaders.ts';
import { NodeList } from './node-list.ts';
import type { NodeInfo, NodeTable } from './node-table.ts';
import { adjust, PodCounts } from './pod-counts.ts';
import type { Demand, PodInfo } from './pod-info.ts';
import { Topology } from './topology.ts';

/** One resource, by slot. */
export interface Ledger {
  readonly allocatable: Float64Array;
  readonly requested: Float64Array;
}

/** What a pod adds to one ledger. */
interface Charge {
  readonly requested: Float64Array;
  readonly amount: number;
}

export function allocatableOf({ status }: Node): ResourceList {
  return status?.allocatable ?? status?.capacity ?? {};
}

/**
 * Everything derived from a NodeTable, laid out for scanning. It is never copied: forks share it, and it moves from
 * one to another by replaying the nodes on which they differ, so that what one fork computed serves the next.
 */
export class NodeSnapshot {
  readonly infos: (NodeInfo | undefined)[] = [];
  readonly names: string[] = [];
  /** `ABSENT` for the slots that hold no node. */
  readonly present: Int32Array;
  /** For results that depend on the Node alone. */
  readonly nodeColumns: Columns;
  /** For results that depend on the Node and its pods. */
  readonly loadColumns: Columns;
  readonly podCounts = new PodCounts();
  readonly leaders = new Leaders();
  readonly scoredCpu: Float64Array;
  readonly scoredMemory: Float64Array;
  /** How many volumes of any kind each node's pods have. */
  readonly volumeCounts: Int32Array;
  /** Image name to slot to size. */
  readonly images = new Map<string, Map<number, number>>();
  /** How many pods have each priority or, where they state none, each class name. */
  readonly priorities = new Map<number | string, number>();
  softTaints = 0;
  nodeCount = 0;
  /** Work space for one scheduling cycle. */
  readonly list: NodeList;
  readonly spareList: NodeList;
  readonly totals: Int32Array;
  readonly sums: Float64Array;
  private readonly buffers: Int32Array[] = [];
  private borrowed = 0;
  private readonly ledgers = new Map<string, Ledger>();
  private readonly topologies = new Map<string, Topology>();
  private lastCharged: { readonly key: string; readonly charges: readonly Charge[] } | undefined;
  private followed: NodeTable | undefined;
  private namespacesVersion: object | undefined;

  constructor(readonly capacity: number) {
    this.present = new Int32Array(capacity).fill(ABSENT);
    this.nodeColumns = new Columns(this.present, false);
    this.loadColumns = new Columns(this.present, true);
    this.scoredCpu = new Float64Array(capacity);
    this.scoredMemory = new Float64Array(capacity);
    this.volumeCounts = new Int32Array(capacity);
    this.list = new NodeList(capacity);
    this.spareList = new NodeList(capacity);
    this.totals = new Int32Array(capacity);
    this.sums = new Float64Array(capacity + 1);
  }

  follows(table: NodeTable): boolean {
    return this.followed === table;
  }

  /** The slots in which the table differs. */
  differences({ infos }: NodeTable): number[] {
    const slots: number[] = [];
    const end = Math.max(infos.length, this.infos.length);
    for (let slot = 0; slot < end; slot++) if (infos[slot] !== this.infos[slot]) slots.push(slot);
    return slots;
  }

  /** Catches up with the table, which differs in these slots at most, and starts a cycle. */
  follow(table: NodeTable, slots: readonly number[], view: View): void {
    if (this.namespacesVersion !== table.namespacesVersion) this.podCounts.forgetNamespaceLabels();
    this.namespacesVersion = table.namespacesVersion;
    while (this.infos.length < table.infos.length) {
      this.infos.push(undefined);
      this.names.push('');
    }
    for (const slot of slots) this.replace(slot, table.infos[slot], view);
    table.written = [];
    this.followed = table;
    this.borrowed = 0;
  }

  info(slot: number): NodeInfo {
    return this.infos[slot] as NodeInfo;
  }

  /** Zeroes for each domain, valid until the next cycle. */
  borrowCounts({ end }: Pick<Topology, 'end'>): Int32Array {
    const buffer = this.buffers[this.borrowed] ?? new Int32Array(this.capacity + 1);
    this.buffers[this.borrowed++] = buffer;
    return buffer.fill(0, 0, end);
  }

  ledger(resource: string): Ledger {
    let ledger = this.ledgers.get(resource);
    if (!ledger) {
      ledger = { allocatable: new Float64Array(this.capacity), requested: new Float64Array(this.capacity) };
      this.ledgers.set(resource, ledger);
    }
    return ledger;
  }

  topology(key: string): Topology {
    let topology = this.topologies.get(key);
    if (!topology) {
      topology = new Topology(key, this.capacity);
      for (const [slot, info] of this.infos.entries()) topology.move(slot, undefined, info?.node);
      this.topologies.set(key, topology);
    }
    return topology;
  }

  private replace(slot: number, after: NodeInfo | undefined, view: View): void {
    const before = this.infos[slot];
    if (before === after) return;
    this.infos[slot] = after;
    this.loadColumns.touch(slot);
    if (before?.node !== after?.node) this.replaceNode(slot, before?.node, after?.node);
    const old = before?.pods ?? [];
    const now = after?.pods ?? [];
    // Pods keep their order, so one walk finds the difference.
    let kept = 0;
    for (let i = 0; i < old.length; i++) {
      const pod = old[i] as PodInfo;
      if (pod === now[kept]) {
        kept++;
        continue;
      }
      const position = now.indexOf(pod, kept);
      if (position < 0) this.countPod(pod, slot, -1, view);
      for (; kept <= position; kept++) if (kept < position) this.countPod(now[kept] as PodInfo, slot, 1, view);
    }
    for (let i = kept; i < now.length; i++) this.countPod(now[i] as PodInfo, slot, 1, view);
  }

  private replaceNode(slot: number, before: Node | undefined, after: Node | undefined): void {
    this.present[slot] = after ? 0 : ABSENT;
    this.names[slot] = after?.metadata.name ?? '';
    this.nodeColumns.touch(slot);
    for (const topology of this.topologies.values()) topology.move(slot, before, after);
    if (before) this.countNode(before, slot, -1);
    if (after) this.countNode(after, slot, 1);
  }

  private countNode(node: Node, slot: number, delta: number): void {
    for (const [resource, quantity] of Object.entries(allocatableOf(node))) {
      this.ledger(resource).allocatable[slot] = delta > 0 ? amountOf(resource, quantity) : 0;
    }
    this.nodeCount += delta;
    for (const { effect } of taintsOf(node)) if (effect === 'PreferNoSchedule') this.softTaints += delta;
    for (const { names, sizeBytes = 0 } of node.status?.images ?? []) {
      for (const name of names ?? []) {
        const sizes = this.images.get(name) ?? new Map<number, number>();
        if (delta > 0) this.images.set(name, sizes.set(slot, sizeBytes));
        else if (sizes.delete(slot) && sizes.size === 0) this.images.delete(name);
      }
    }
  }

  private chargesOf(demand: Demand): readonly Charge[] {
    if (this.lastCharged?.key !== demand.key) {
      const charges = [{ requested: this.ledger('pods').requested, amount: 1 }];
      demand.requests.forEach((amount, resource) => {
        charges.push({ requested: this.ledger(resource).requested, amount });
      });
      this.lastCharged = { key: demand.key, charges };
    }
    return this.lastCharged.charges;
  }

  private countPod(pod: PodInfo, slot: number, delta: number, view: View): void {
    const { demand, spec } = pod;
    for (const { requested, amount } of this.chargesOf(demand)) addTo(requested, slot, delta * amount);
    addTo(this.scoredCpu, slot, delta * demand.scoredCpu);
    addTo(this.scoredMemory, slot, delta * demand.scoredMemory);
    if (spec.volumes) addTo(this.volumeCounts, slot, delta * spec.volumes.length);
    adjust(this.priorities, spec.priority ?? spec.priorityClassName ?? '', delta);
    this.podCounts.count(pod, slot, delta, view);
  }
}

export function addTo(values: Int32Array | Float64Array, index: number, amount: number): void {
  values[index] = (values[index] as number) + amount;
}
