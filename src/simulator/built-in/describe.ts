import { counted, listed } from '../../collections/words.ts';
import { formatTaint } from '../../kube/taints.ts';
import { DEFAULT_ALLOCATABLE } from '../node-groups/nodes.ts';
import { DEFAULT_ZONES, nodesByPool } from './nodes.ts';
import type { BuiltInCluster, Pool } from './schema.ts';

function describePool({ labels = {}, taints = [], allocatable }: Pool, nodes: number): string {
  const { cpu, memory, ...others } = { ...DEFAULT_ALLOCATABLE, ...allocatable };
  const extras = [
    ...Object.entries(others).flatMap(([resource, amount]) => (allocatable?.[resource] ? `${amount} ${resource}` : [])),
    ...Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    ...taints.map((taint) => `the taint ${formatTaint(taint)}`),
  ];
  return `${counted(nodes, 'node')} of ${cpu} CPU and ${memory}${extras.length > 0 ? ` with ${listed(extras)}` : ''}`;
}

/** `6 nodes of 8 CPU and 32Gi with pool=apps, in 3 zones` */
export function describeCluster(cluster: BuiltInCluster): string {
  const { pools = [{}], zones = DEFAULT_ZONES } = cluster;
  const sizes = nodesByPool(cluster).map(({ length }) => length);
  const described = pools.map((pool, index) => describePool(pool, sizes[index] ?? 0));
  const shown = described.length > 4 ? [...described.slice(0, 3), `${described.length - 3} more pools`] : described;
  return `${shown.join('; ')}, in ${counted(Math.min(zones.length, Math.max(...sizes)), 'zone')}`;
}
