import { HOSTNAME_LABEL } from '../kube/nodes.ts';
import { ABSENT, type Column } from './cache/columns.ts';
import type { NodeList } from './cache/node-list.ts';
import type { CountBySlot } from './cache/pod-counts.ts';
import type { NodeSnapshot } from './cache/snapshot.ts';
import type { Topology } from './cache/topology.ts';
import type { Reading } from './framework.ts';

const MOST_GROUPS = 32;

/**
 * Lists the nodes that could win, and copies their cached totals to the snapshot's.
 *
 * Plugins that count pods by domain cannot tell two nodes of one zone apart unless a counted pod is on one of them.
 * Among such look-alikes only those with the top cached total can win, and since they pass, fail and score together,
 * leaving the others out changes neither the extremes that scores are normalised by nor the winners.
 *
 * Returns undefined where nodes do not fall into a few such groups.
 */
export function contenders(snapshot: NodeSnapshot, column: Column, readings: readonly Reading[]): NodeList | undefined {
  let zones: Topology | undefined;
  for (const { topology } of readings) {
    if (topology.isOnePerNode(snapshot.nodeCount)) continue;
    if (topology.key === HOSTNAME_LABEL || (zones && zones !== topology)) return undefined;
    zones = topology;
  }
  const groups = (zones ?? snapshot.topology('')).groups(snapshot.infos.length);
  if (groups.length > MOST_GROUPS) return undefined;
  const { totals } = snapshot;
  const cached = column.values;
  const nodes = snapshot.list.assign([]);
  const hidden: CountBySlot[] = [];
  for (const { topology, pods } of readings) if (topology !== zones && !hidden.includes(pods)) hidden.push(pods);
  for (const pods of hidden) {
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
  snapshot.leaders.appendTo(nodes, groups, column, hidden);
  for (let i = 0; i < nodes.length; i++) {
    const slot = nodes.slots[i] as number;
    if (i < occupied) cached[slot] = totals[slot] as number;
    else totals[slot] = cached[slot] as number;
  }
  return nodes;
}
