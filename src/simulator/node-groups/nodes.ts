import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { parseDuration } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import type { World } from '../world.ts';
import type { NodeGroup } from './schema.ts';

export const GROUP_LABEL = 'stowage.dev/node-group';
export const DEFAULT_ALLOCATABLE = { cpu: '8', memory: '32Gi', pods: '110', 'ephemeral-storage': '100Gi' };
export const PLATFORM_LABELS = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };

/** The group's node with this number, counted from 1. Numbers take the zones in turn. */
export function groupNode(
  { metadata, spec }: NodeGroup,
  number: number,
  zone = spec.zones?.[(number - 1) % spec.zones.length],
): Node {
  const name = `${metadata.name}-${number}`;
  const labels = {
    ...PLATFORM_LABELS,
    [HOSTNAME_LABEL]: name,
    [GROUP_LABEL]: metadata.name,
    ...(zone !== undefined && { [ZONE_LABEL]: zone }),
    ...(spec.spot && { 'stowage.dev/spot': 'true' }),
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

export function initialNodes(group: NodeGroup): Node[] {
  const { size, autoscale } = group.spec;
  return Array.from({ length: size ?? (autoscale ? (autoscale.min ?? 0) : 1) }, (_, i) => groupNode(group, i + 1));
}

export function groupOfNode(world: World, node: Node): NodeGroup | undefined {
  return world.view.get('NodeGroup', node.metadata.labels?.[GROUP_LABEL] ?? '');
}

export function bootTimeOf(world: World, node: Node): number {
  return parseDuration(groupOfNode(world, node)?.spec.bootTime ?? '') ?? world.settings.cluster.nodeBootTime;
}
