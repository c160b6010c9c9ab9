import { HOSTNAME_LABEL, REGION_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import type { Labels, Node } from '../../kube/types/index.ts';
import { DEFAULT_ALLOCATABLE, PLATFORM_LABELS } from '../node-groups/nodes.ts';
import type { BuiltInCluster, Pool } from './schema.ts';

/** The size of the built-in cluster when nothing asks for another. */
export const BUILT_IN_NODES = 3;
export const DEFAULT_ZONES = ['zone-a', 'zone-b', 'zone-c'];
export const DEFAULT_LABELS: Labels = {
  ...PLATFORM_LABELS,
  'beta.kubernetes.io/os': 'linux',
  'beta.kubernetes.io/arch': 'amd64',
  [REGION_LABEL]: 'region-1',
};

function nodeOf(cluster: BuiltInCluster, pool: Pool, name: string, position: number): Node {
  const { zones = DEFAULT_ZONES, zoneLabels = [], hostLabels = [] } = cluster;
  const labels = {
    ...DEFAULT_LABELS,
    ...Object.fromEntries([HOSTNAME_LABEL, ...hostLabels].map((key) => [key, name])),
    ...Object.fromEntries([ZONE_LABEL, ...zoneLabels].map((key) => [key, zones[position % zones.length] as string])),
    ...pool.labels,
  };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    ...(pool.taints && { spec: { taints: pool.taints } }),
    status: { allocatable: { ...DEFAULT_ALLOCATABLE, ...pool.allocatable } },
  };
}

/** The nodes of each pool. A node keeps its name and zone when the cluster grows. */
export function nodesByPool(cluster: BuiltInCluster): Node[][] {
  const { pools = [{}] } = cluster;
  const taken = new Set(pools.flatMap(({ hostnames = [] }) => hostnames));
  return pools.map((pool, index) => {
    const names = [...(pool.hostnames ?? [])];
    for (let number = 1; names.length < cluster.nodes; number++) {
      const name = `${index === 0 ? '' : `pool${index + 1}-`}node-${number}`;
      if (!taken.has(name)) names.push(name);
    }
    return names.map((name, position) => nodeOf(cluster, pool, name, position));
  });
}

/** The size of its largest pool, which is what `--nodes` counts. */
export function sizeOf({ nodes, pools = [] }: BuiltInCluster): number {
  return Math.max(nodes, ...pools.map(({ hostnames = [] }) => hostnames.length));
}

/** The nodes that the cluster gains when its pools grow to `extra` more than the largest has now. */
export function nextNodes(cluster: BuiltInCluster, extra: number): Node[] {
  const present = nodesByPool(cluster);
  const grown = nodesByPool({ ...cluster, nodes: sizeOf(cluster) + extra });
  return grown.flatMap((nodes, pool) => nodes.slice(present[pool]?.length));
}
