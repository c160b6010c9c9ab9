import { groupBy, sumOf, unique } from '../../collections/lists.ts';
import { AUTOSCALER_STATUS, type AutoscalerGroup, autoscalerGroups } from '../../kube/autoscaler-status.ts';
import { isKind, STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL, zoneOf } from '../../kube/nodes.ts';
import { withMetadata } from '../../kube/objects.ts';
import { templateOf } from '../../kube/pods.ts';
import { formatTaint, taintsOf } from '../../kube/taints.ts';
import type { ConfigMap, KubeObject, Node } from '../../kube/types/index.ts';
import { TYPE_LABEL } from './instance-types.ts';
import { GROUP_LABEL, groupNameOf, initialNodes, poolAsGroup, UNBOUNDED } from './nodes.ts';
import type { NodeGroup } from './schema.ts';
import { poolOfEntry, shortName, zoneOfEntry } from './status-groups.ts';

export const KARPENTER_LABEL = 'karpenter.sh/nodepool';
export const POOL_LABELS = [
  GROUP_LABEL,
  KARPENTER_LABEL,
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'cloud.google.com/gke-nodepool',
  'kubernetes.azure.com/agentpool',
  'agentpool',
  'kops.k8s.io/instancegroup',
];
/** Taints that tell of one node's state, which a new node would not have. */
const PASSING_TAINT =
  /^node\.(cloudprovider\.)?kubernetes\.io\/|ClusterAutoscaler$|cluster-autoscaler\.|^karpenter\.sh\//;

type Traits = Pick<NodeGroup, 'spec' | 'status'>;

function poolNameOf({ metadata: { labels } }: Node): string | undefined {
  return POOL_LABELS.map((label) => labels?.[label]).find(Boolean);
}

/** Without a pool label, workers of one instance type are taken to be one group. */
function typeNameOf({ metadata: { labels = {} } }: Node): string | undefined {
  const isControlPlane = 'node-role.kubernetes.io/control-plane' in labels;
  return isControlPlane ? undefined : (labels['node.kubernetes.io/instance-type'] ?? 'workers');
}

function isStatus(object: KubeObject): object is ConfigMap {
  return object.kind === 'ConfigMap' && object.metadata.name === AUTOSCALER_STATUS.name;
}

function showsAutoscaler(object: KubeObject): boolean {
  if (isKind(object, 'Event')) return (object.reportingComponent || object.source?.component) === 'cluster-autoscaler';
  if (isKind(object, 'Node')) return taintsOf(object).some(({ key }) => key.endsWith('ClusterAutoscaler'));
  const mayRunIt =
    object.kind === 'Deployment' || (object.kind === 'Pod' && object.metadata.name.includes('autoscaler'));
  const containers = mayRunIt ? (templateOf(object)?.spec.containers ?? []) : [];
  return isStatus(object) || containers.some(({ image = '' }) => /(^|\/)cluster-autoscaler[^/]*$/.test(image));
}

/** What a new node of the pool would be like, going by those that it has. */
function shapeOf(nodes: readonly Node[]): Traits {
  const [first] = nodes;
  if (!first) return { spec: {} };
  const labelsByZone = [...groupBy(nodes, zoneOf)].map(([zone, [sample]]) => {
    const { [HOSTNAME_LABEL]: _, ...labels } = sample?.metadata.labels ?? {};
    return { zone, labels };
  });
  const zones = labelsByZone.flatMap(({ zone }) => zone ?? []);
  const taints = taintsOf(first).filter(
    (taint) =>
      !PASSING_TAINT.test(taint.key) &&
      nodes.every((node) => taintsOf(node).some((other) => formatTaint(other) === formatTaint(taint))),
  ) as NodeGroup['spec']['taints'];
  const allocatable = first.status?.allocatable ?? first.status?.capacity;
  return {
    spec: { size: nodes.length, allocatable, taints, zones: zones.length > 0 ? zones : undefined },
    status: { labelsByZone },
  };
}

function limitsFrom(entries: readonly AutoscalerGroup[], nodes: readonly Node[] = []): Traits {
  const bounds = (some: readonly AutoscalerGroup[]): { min: number; max: number } => ({
    min: sumOf(some, ({ min }) => min),
    max: sumOf(some, ({ max }) => max),
  });
  const byZone = groupBy(entries, (entry) => zoneOfEntry(entry, nodes));
  if (byZone.size < 2 || byZone.has(undefined)) return { spec: { autoscale: bounds(entries) } };
  const zoneLimits = [...byZone].map(([zone = '', some]) => ({ zone, ...bounds(some) }));
  return { spec: { autoscale: bounds(entries), zones: zoneLimits.map(({ zone }) => zone) }, status: { zoneLimits } };
}

/** What a Karpenter pool's nodes and its cluster show of the machines that it can get. */
function evidenceFrom(nodes: readonly Node[], all: readonly Node[]): NonNullable<Traits['status']> {
  const byType = groupBy(
    nodes,
    ({ metadata, status }) => metadata.labels?.[TYPE_LABEL] ?? JSON.stringify(status?.allocatable),
  );
  const seenTypes = [...byType.values()].map(([node]) => {
    const { capacity, allocatable = capacity ?? {} } = node?.status ?? {};
    return { labels: node?.metadata.labels ?? {}, allocatable, capacity };
  });
  return {
    seenTypes: nodes.length > 0 ? seenTypes : undefined,
    clusterZones: unique(all.flatMap((node) => zoneOf(node) ?? [])),
  };
}

function groupFrom(name: string, shape: Traits, scaling: Traits | undefined, own: NodeGroup | undefined): NodeGroup {
  const spec = { ...shape.spec, ...scaling?.spec, ...own?.spec, size: shape.spec.size };
  const allocatable = { ...shape.spec.allocatable, ...own?.spec.allocatable };
  const status = {
    ...shape.status,
    ...scaling?.status,
    ...(own?.spec.autoscale && { unseen: undefined, zoneLimits: undefined }),
    ...(own?.spec.allocatable ? { sizedToFit: undefined } : { sizeIsSample: true }),
    inferred: !own,
  };
  const blank = { apiVersion: STOWAGE_API_VERSION, kind: 'NodeGroup', metadata: { name } };
  return { ...(own ?? blank), spec: { ...spec, allocatable }, status };
}

/** How each pool is autoscaled, by its name. Groups that the status lists and that have no node are among them. */
function scalingOf(objects: readonly KubeObject[], pools: ReadonlyMap<string, Node[]>): Map<string, Traits> {
  const entries = groupBy(objects.filter(isStatus).flatMap(autoscalerGroups), (entry) => poolOfEntry(entry, pools));
  const strays = entries.get(undefined) ?? [];
  const hidesGroups = entries.size === 0 ? objects.some(showsAutoscaler) : strays.some(({ target }) => target > 0);
  const scaling = new Map<string, Traits>();
  for (const [name, [node]] of pools) {
    const listed = entries.get(name);
    if (node?.metadata.labels?.[KARPENTER_LABEL]) {
      const spec = { autoscale: { max: UNBOUNDED }, replace: false };
      scaling.set(name, { spec, status: { karpenter: true, sizedToFit: true, unseen: 'limits' } });
    } else if (listed) scaling.set(name, limitsFrom(listed, pools.get(name)));
    else if (hidesGroups)
      scaling.set(name, { spec: { autoscale: { min: 1, max: UNBOUNDED } }, status: { unseen: 'limits' } });
  }
  for (const entry of strays.filter(({ target, max }) => target === 0 && max > 0))
    scaling.set(shortName(entry), { ...limitsFrom([entry]), status: { unseen: 'nodes' } });
  for (const pool of objects.filter((object) => isKind(object, 'NodePool')))
    scaling.set(pool.metadata.name, poolAsGroup(pool));
  const nodes = objects.filter((object) => isKind(object, 'Node'));
  for (const [name, { spec, status }] of scaling)
    if (status?.karpenter)
      scaling.set(name, { spec, status: { ...status, ...evidenceFrom(pools.get(name) ?? [], nodes) } });
  return scaling;
}

function poolsOf(objects: readonly KubeObject[]): Map<string, Node[]> {
  const nodes = objects.filter((object) => isKind(object, 'Node'));
  const byType = nodes.length > 0 && !nodes.some(poolNameOf) && objects.some(isStatus);
  const pools = groupBy(nodes, (node) => (byType ? typeNameOf(node) : poolNameOf(node)) ?? '');
  pools.delete('');
  return pools;
}

/**
 * Gives every NodeGroup its nodes: those of the pool of the same name, or else new ones. A pool that an autoscaler
 * looks after gets a NodeGroup.
 */
export function withNodeGroups(objects: readonly KubeObject[]): KubeObject[] {
  const pools = poolsOf(objects);
  const scaling = scalingOf(objects, pools);
  const own = new Map(
    objects.flatMap((object) => (isKind(object, 'NodeGroup') ? [[object.metadata.name, object]] : [])),
  );
  const groups = new Map<string, NodeGroup>();
  const memberships = new Map<KubeObject, string>();
  for (const name of new Set([...pools.keys(), ...scaling.keys()])) {
    const [nodes = [], given] = [pools.get(name), own.get(name)];
    if (!given && !scaling.has(name)) continue;
    const group = groupFrom(name, shapeOf(nodes), scaling.get(name), given);
    const isDescribed = given && nodes.length === 0;
    groups.set(
      name,
      isDescribed
        ? { ...group, spec: { ...group.spec, size: given.spec.size }, status: { ...group.status, unseen: undefined } }
        : group,
    );
    for (const node of nodes) if (groupNameOf(node) !== name) memberships.set(node, name);
  }
  const inferred = [...groups.values()].filter(({ metadata }) => !own.has(metadata.name));
  return [...objects, ...inferred].flatMap((object) => {
    if (isKind(object, 'NodeGroup')) {
      const { name } = object.metadata;
      const group = groups.get(name) ?? object;
      return pools.has(name) || !own.has(name) ? group : [group, ...initialNodes(group)];
    }
    const name = object.kind === 'Node' ? memberships.get(object) : undefined;
    return name ? withMetadata(object, { labels: { ...object.metadata.labels, [GROUP_LABEL]: name } }) : object;
  });
}
