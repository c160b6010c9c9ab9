import type { Status } from './framework.ts';

/** `0/3 nodes are available: 1 Too many pods, 2 Insufficient cpu.` */
export function summarise(nodes: number, statuses: readonly (Status | undefined)[]): string {
  const counts = new Map<string, number>();
  for (let start = 0, end = 0; start < statuses.length; start = end) {
    // Neighbours mostly share one status.
    while (end < statuses.length && statuses[end] === statuses[start]) end++;
    for (const reason of statuses[start]?.reasons ?? []) counts.set(reason, (counts.get(reason) ?? 0) + end - start);
  }
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${nodes} nodes are available: ${parts.join(', ')}.`;
}
