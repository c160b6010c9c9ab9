import { Table } from '../../collections/table.ts';
import type { Key } from '../../kube/objects.ts';
import type { Node } from '../../kube/types/index.ts';
import type { PodInfo } from './pod-info.ts';

/** A node and the unfinished pods bound to it. It is replaced and never changed, so `===` tells whether it differs. */
export interface NodeInfo {
  readonly node: Node;
  readonly pods: readonly PodInfo[];
}

/** All of the scheduler's state that a fork needs for itself: one pointer a node, copied on the first write. */
export class NodeTable {
  /** By slot. A node keeps its slot for life, and a new node takes the one most recently freed. */
  infos: (NodeInfo | undefined)[] = [];
  /** The slots written since a snapshot last followed this table; undefined once comparing all is quicker. */
  written: number[] | undefined = [];
  /** Replaced whenever a Namespace changes. */
  namespacesVersion: object = {};
  private slots = new Table<number>();
  private freed: readonly number[] = [];
  private shared = false;

  get size(): number {
    return this.slots.size;
  }

  slotOf(name: string): number | undefined {
    return this.slots.get(name);
  }

  /** `podsOnIt` is asked only for a node that is new. */
  putNode(node: Node, podsOnIt: () => PodInfo[]): void {
    let slot = this.slotOf(node.metadata.name);
    if (slot === undefined) {
      slot = this.freed.at(-1) ?? this.infos.length;
      this.freed = this.freed.slice(0, -1);
      this.slots.set(node.metadata.name, slot);
    }
    this.write(slot, { node, pods: this.infos[slot]?.pods ?? podsOnIt() });
  }

  removeNode(name: string): void {
    const slot = this.slotOf(name);
    if (slot === undefined) return;
    this.slots.delete(name);
    this.freed = [...this.freed, slot];
    this.write(slot, undefined);
  }

  /** Does nothing if there is no such node. */
  addPod(nodeName: string, pod: PodInfo): void {
    const slot = this.slotOf(nodeName);
    if (slot === undefined) return;
    const { node, pods } = this.infos[slot] as NodeInfo;
    this.write(slot, { node, pods: pods.toSpliced(pods.length, 0, pod) });
  }

  removePod(nodeName: string, key: Key): void {
    const slot = this.slotOf(nodeName);
    if (slot === undefined) return;
    const { node, pods } = this.infos[slot] as NodeInfo;
    const position = pods.findIndex((pod) => pod.key === key);
    if (position >= 0) this.write(slot, { node, pods: pods.toSpliced(position, 1) });
  }

  fork(): NodeTable {
    const fork = new NodeTable();
    fork.infos = this.infos;
    fork.slots = this.slots.fork();
    fork.freed = this.freed;
    fork.namespacesVersion = this.namespacesVersion;
    fork.shared = true;
    this.shared = true;
    return fork;
  }

  private write(slot: number, info: NodeInfo | undefined): void {
    if (this.shared) this.infos = this.infos.slice();
    this.shared = false;
    this.infos[slot] = info;
    if (this.written && this.written.push(slot) > this.infos.length) this.written = undefined;
  }
}
