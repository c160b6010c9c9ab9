import type { Status } from './framework.ts';

/** How many nodes gave each status. */
export type Tally = Map<Status, number>;

export function addTally(tally: Tally, status: Status | undefined, nodes: number): void {
  if (status) tally.set(status, (tally.get(status) ?? 0) + nodes);
}

export function tallyOf(statuses: readonly (Status | undefined)[]): Tally {
  const tally: Tally = new Map();
  for (const status of statuses) addTally(tally, status, 1);
  return tally;
}

/** `0/3 nodes are available: 1 Too many pods, 2 Insufficient cpu.` */
export function summarise(nodes: number, tally: Iterable<readonly [Status, number]>): string {
  const counts = new Map<string, number>();
  for (const [{ reasons }, count] of tally)
    for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + count);
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${nodes} nodes are available: ${parts.join(', ')}.`;
}
