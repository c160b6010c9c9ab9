import type { Status } from './framework.ts';

/** `0/3 nodes are available: 1 Too many pods, 2 Insufficient cpu.` */
export function summarise(nodes: number, statuses: readonly (Status | undefined)[]): string {
  const counts = new Map<string, number>();
  for (const status of statuses) {
    for (const reason of status?.reasons ?? []) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${nodes} nodes are available: ${parts.join(', ')}.`;
}
