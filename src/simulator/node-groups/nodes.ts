import { memoize } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { STOWAGE_API_VERSION } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL, SPOT_LABEL, ZONE_LABEL, zoneOf } from '../../kube/nodes.ts';
import { parseDuration } from '../../kube/time.ts';
import type { Node, NodePool } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';
import type { NodeGroup } from './schema.ts';

export const GROUP_LABEL = 'stowage.dev/node-group';
/** Simulated nodes have these, and real ones do not. */
export const MADE_UP_LABELS: readonly string[] = [GROUP_LABEL, SPOT_LABEL];
export const DEFAULT_ALLOCATABLE = { cpu: '8', memory: '32Gi', pods: '110', 'ephemeral-storage': '100Gi' };
export const PLATFORM_LABELS = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
/** The maximum of a group that has none, or none that we can see. */
export const UNBOUNDED = 5000;

/** The group's node with this number, counted from 1. Numbers take the zones in turn. */
export function groupNode(
  { metadata, spec, status }: NodeGroup,
  number: number,
  zone = spec.zones?.[(number - 1) % spec.zones.length],
): Node {
  const name = `${metadata.name}-${number}`;
  const seen = status?.labelsByZone ?? [];
  const labels = {
    ...PLATFORM_LABELS,
    ...(seen.find((entry) => entry.zone === zone) ?? seen[0])?.labels,
    [HOSTNAME_LABEL]: name,
    [GROUP_LABEL]: metadata.name,
    ...(zone !== undefined && { [ZONE_LABEL]: zone }),
    ...(spec.spot && { [SPOT_LABEL]: 'true' }),
    ...spec.labels,
  };
  const allocatable = { ...DEFAULT_ALLOCATABLE, ...spec.allocatable };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    spec: { taints: spec.taints },
    status: { allocatable },
  };
}

export function initialSize({ spec: { size, autoscale } }: NodeGroup): number {
  return size ?? (autoscale ? (autoscale.min ?? 0) : 1);
}

export function initialNodes(group: NodeGroup): Node[] {
  return Array.from({ length: initialSize(group) }, (_, i) => groupNode(group, i + 1));
}

/** A Karpenter NodePool as a group. Its own limits bound it, not a count of nodes. */
export const poolAsGroup = memoize(
  ({ metadata: { name } }: NodePool): NodeGroup => ({
    apiVersion: STOWAGE_API_VERSION,
    kind: 'NodeGroup',
    metadata: { name },
    spec: { size: 0, autoscale: { max: UNBOUNDED }, replace: false },
    status: { karpenter: true, sizedToFit: true },
  }),
);

export function groupNameOf(node: Node): string | undefined {
  return node.metadata.labels?.[GROUP_LABEL];
}

export function groupOfNode({ view }: World, node: Node): NodeGroup | undefined {
  const name = groupNameOf(node) ?? '';
  const pool = view.get('NodePool', name);
  return view.get('NodeGroup', name) ?? (pool && poolAsGroup(pool));
}

export function hasGroups(view: View): boolean {
  return view.count('NodeGroup') + view.count('NodePool') > 0;
}

/** The groups that an autoscaler looks after. */
export function autoscaledGroups(view: View): NodeGroup[] {
  const pools = view.list('NodePool').filter(({ metadata }) => !view.get('NodeGroup', metadata.name));
  return [...view.list('NodeGroup').filter(({ spec }) => spec.autoscale), ...pools.map(poolAsGroup)];
}

/** The groups that can add a node: the others have none to show what it would be like. */
export function expandableGroups(view: View): NodeGroup[] {
  return autoscaledGroups(view).filter(({ status }) => status?.unseen !== 'nodes');
}

/** The zones in which no machine runs or boots, by name. */
export const DEAD_ZONES = new Slot<true>();

export function isInDeadZone(world: World, node: Node): boolean {
  return world.memory(DEAD_ZONES).has(zoneOf(node) ?? '');
}

export function bootTimeOf(world: World, node: Node): number {
  return parseDuration(groupOfNode(world, node)?.spec.bootTime ?? '') ?? world.settings.cluster.nodeBootTime;
}
