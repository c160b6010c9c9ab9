import { minBy, unique } from '../../collections/lists.ts';
import type { AutoscalerGroup } from '../../kube/autoscaler-status.ts';
import { zoneOf } from '../../kube/nodes.ts';
import type { Node } from '../../kube/types/index.ts';

type Pools = ReadonlyMap<string, readonly Node[]>;

/** How the clouds and their tools name an instance group after its pool. */
const NAMINGS = [
  /^eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/,
  /^eksctl-.+?-nodegroup-(.+)-NodeGroup-\w+$/,
  /^aks-?([a-z0-9]+)-\d+-vmss$/,
  // kOps puts the cluster's domain after the name.
  /^([^.]+)\.[^.]+\..+$/,
];

export function shortName({ name }: AutoscalerGroup): string {
  return name.replace(/^.*\//, '');
}

/** GKE and AKS name the nodes after their instance group. */
function nodesNamedAfter(entry: AutoscalerGroup, nodes: readonly Node[]): Node[] {
  const stem = shortName(entry).replace(/-grp$/, '-');
  return /(-|vmss)$/.test(stem) ? nodes.filter(({ metadata }) => metadata.name.startsWith(stem)) : [];
}

/** The pool that an entry of Cluster Autoscaler's status belongs to. One that has no node in the input has none. */
export function poolOfEntry(entry: AutoscalerGroup, pools: Pools): string | undefined {
  const name = shortName(entry);
  const poolWhere = (test: (nodes: readonly Node[]) => boolean): string | undefined =>
    [...pools].find(([, nodes]) => test(nodes))?.[0];
  const certain = pools.has(name) ? name : poolWhere((nodes) => nodesNamedAfter(entry, nodes).length > 0);
  if (certain) return certain;
  // On GKE the groups of one pool's zones differ in a hash alone, and one of them may be empty.
  const family = /^(gke-.+-)[0-9a-f]+-grp$/.exec(name)?.[1];
  if (family)
    return poolWhere((nodes) => nodes.some(({ metadata }) => metadata.name.replace(/[^-]+-[^-]+$/, '') === family));
  const stated = NAMINGS.map((naming) => naming.exec(name)?.[1]).find(Boolean);
  if (stated && pools.has(stated)) return stated;
  // Any other name may only hold the pool's. That is a guess, and is not made for a group that has no node to be matched to.
  if (entry.target === 0) return undefined;
  const mentioned = [...pools.keys()].filter((pool) => `-${name.replaceAll('.', '-')}-`.includes(`-${pool}-`));
  return stated && name.startsWith('eks') ? undefined : minBy(mentioned, (pool) => -pool.length);
}

/** The zone of an entry that stands for one zone of its pool. */
export function zoneOfEntry(entry: AutoscalerGroup, nodes: readonly Node[]): string | undefined {
  const zones = unique(nodes.flatMap((node) => zoneOf(node) ?? []));
  const inAddress = /\/zones\/([^/]+)\//.exec(entry.name)?.[1];
  const ofNodes = unique(nodesNamedAfter(entry, nodes).map(zoneOf));
  return inAddress ?? (ofNodes.length === 1 ? ofNodes[0] : zones.find((zone) => entry.name.endsWith(`-${zone}`)));
}
