import type { View } from '../../control/view.ts';
import type { NodeTable } from './node-table.ts';
import { NodeSnapshot } from './snapshot.ts';

const MOST_SNAPSHOTS = 8;
/** Replaying this many nodes is always cheaper than looking for a closer snapshot. */
const FEW_NODES = 32;

/**
 * The snapshots of a cluster and all its forks. One is enough while the forks stay close. Forks that have grown apart,
 * such as the same workloads settled under different seeds, get one each, so that going between them stays cheap.
 */
export class SnapshotPool {
  /** The most recently used first. */
  private snapshots: NodeSnapshot[] = [];

  /** A snapshot that mirrors the table until the next call. */
  mirror(table: NodeTable, view: View): NodeSnapshot {
    const [latest] = this.snapshots;
    if (latest?.follows(table) && latest.capacity >= table.infos.length) {
      latest.follow(table, table.written ?? latest.differences(table), view);
      return latest;
    }
    const { snapshot, slots } = this.closest(table);
    snapshot.follow(table, slots, view);
    this.snapshots = [snapshot, ...this.snapshots.filter((other) => other !== snapshot)].slice(0, MOST_SNAPSHOTS);
    return snapshot;
  }

  private closest(table: NodeTable): { snapshot: NodeSnapshot; slots: number[] } {
    const { length } = table.infos;
    let best: { snapshot: NodeSnapshot; slots: number[] } | undefined;
    for (const snapshot of this.snapshots) {
      if (snapshot.capacity < length) continue;
      const slots = snapshot.differences(table);
      if (slots.length <= FEW_NODES) return { snapshot, slots };
      if (!best || slots.length < best.slots.length) best = { snapshot, slots };
    }
    if (best && (best.slots.length <= length * 0.75 || this.snapshots.length === MOST_SNAPSHOTS)) return best;
    const snapshot = new NodeSnapshot(Math.ceil(length * 1.25) + 16);
    return { snapshot, slots: snapshot.differences(table) };
  }
}
