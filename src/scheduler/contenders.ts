import { HOSTNAME_LABEL } from '../kube/nodes.ts';
import { ABSENT } from './cache/columns.ts';
import type { NodeList } from './cache/node-list.ts';
import type { Snapshot } from './cache/snapshot.ts';
import type { Topology } from './cache/topology.ts';
import type { Reading } from './framework.ts';

const MOST_GROUPS = 32;

/** Appends the members with the top total, the first of them standing in for all that it beats. */
function appendLeaders(nodes: NodeList, members: Int32Array, totals: Int32Array): void {
  const { slots, length: start } = nodes;
  let end = start;
  let top = 0;
  let refused = 0;
  for (let i = 0, count = members.length; i < count; i++) {
    const slot = members[i] as number;
    const total = totals[slot] as number;
    if (total > top) {
      top = total;
      end = start;
    }
    // Ties are too common and too scattered for a branch to be predicted.
    slots[end] = slot;
    end = (end + 1 + ((total - top) >> 31)) | 0;
    refused = (refused - (total >> 31)) | 0;
  }
  nodes.length = end;
  if (end > start) nodes.standIn(slots[start] as number, members.length - refused - (end - start));
}

/**
 * Lists the nodes that could win, and copies their cached totals to the snapshot's.
 *
 * Plugins that count pods by domain cannot tell two nodes of one zone apart unless a counted pod is on one of them.
 * Among such look-alikes only those with the top cached total can win, and since they pass, fail and score together,
 * leaving the others out changes neither the extremes that scores are normalised by nor the winners.
 *
 * Returns undefined where nodes do not fall into a few such groups.
 */
export function contenders(snapshot: Snapshot, cached: Int32Array, readings: readonly Reading[]): NodeList | undefined {
  let zones: Topology | undefined;
  for (const { topology } of readings) {
    if (topology.isOnePerNode(snapshot.nodeCount)) continue;
    if (topology.key === HOSTNAME_LABEL || (zones && zones !== topology)) return undefined;
    zones = topology;
  }
  const groups = (zones ?? snapshot.topology('')).groups(snapshot.infos.length);
  if (groups.length > MOST_GROUPS) return undefined;
  const { totals } = snapshot;
  const nodes = snapshot.list.assign([]);
  for (const { topology, pods } of readings) {
    if (topology === zones) continue;
    for (const slot of pods.keys()) {
      if (cached[slot] === ABSENT) continue;
      nodes.slots[nodes.length++] = slot;
      totals[slot] = cached[slot] as number;
      // Hidden from the search for leaders, and put back after it.
      cached[slot] = ABSENT;
    }
  }
  const occupied = nodes.length;
  if (occupied > 1) nodes.slots.subarray(0, occupied).sort();
  for (const members of groups) appendLeaders(nodes, members, cached);
  for (let i = 0; i < nodes.length; i++) {
    const slot = nodes.slots[i] as number;
    if (i < occupied) cached[slot] = totals[slot] as number;
    else totals[slot] = cached[slot] as number;
  }
  return nodes;
}
