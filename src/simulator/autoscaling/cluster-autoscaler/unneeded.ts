import { countOf, sumOf } from '../../../collections/lists.ts';
import { zoneOf } from '../../../kube/nodes.ts';
import { isActive } from '../../../kube/pods.ts';
import { amountOf } from '../../../kube/quantity.ts';
import { podRequests } from '../../../kube/requests.ts';
import type { Node, Pod } from '../../../kube/types/index.ts';
import { GPU } from '../../node-groups/instance-types.ts';
import { BOOTING } from '../../node-groups/instances.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import type { World } from '../../world.ts';
import type { Kept } from '../autoscaler.ts';
import { type ClusterSimulation, unbound } from '../cluster-simulation.ts';
import { isExpendable, PREFIX, podsToMove } from './drain-rules.ts';
import { REMOVALS } from './node-removal.ts';

/** A node that holds little enough for the autoscaler to think of removing it. */
export interface Underused {
  readonly group: NodeGroup;
  readonly node: Node;
  readonly utilization: number;
  /** Those that would have to move. */
  readonly pods: readonly Pod[];
  readonly why: string;
}

/** How many of the group's nodes are above its minimum, and not on their way in or out. Given a node, in its zone too. */
export function spareNodes(world: World, { spec, status }: NodeGroup, members: readonly Node[], node?: Node): number {
  const staying = members.filter(
    ({ metadata: { name } }) => !world.memory(BOOTING).has(name) && !world.memory(REMOVALS).has(name),
  );
  const limits = node && status?.zoneLimits?.find(({ zone }) => zone === zoneOf(node));
  const inZone = limits ? countOf(staying, (member) => zoneOf(member) === limits.zone) - limits.min : staying.length;
  return Math.min(inZone, staying.length - (spec.autoscale?.min ?? 0));
}

/** Requests over allocatable: the larger of CPU and memory, but on a node with GPUs only those count. */
export function utilizationOf(world: World, { metadata, status }: Node): number {
  const requests = world.view
    .podsOn(metadata.name)
    .filter((pod) => isActive(pod) && !isExpendable(world, pod))
    .map(({ spec }) => podRequests(spec));
  const offered = (resource: string): number => amountOf(resource, status?.allocatable?.[resource] ?? 0);
  const share = (resource: string): number =>
    sumOf(requests, (amounts) => amounts.get(resource) ?? 0) / offered(resource) || 0;
  return offered(GPU) > 0 ? share(GPU) : Math.max(share('cpu'), share('memory'));
}

export function measureNode(world: World, group: NodeGroup, node: Node): Underused | Kept {
  const utilization = utilizationOf(world, node);
  const threshold = world.settings.cluster.scaleDownUtilizationThreshold;
  const fullness = `it is ${Math.round(utilization * 100)}% full`;
  if (utilization >= threshold)
    return {
      kept: 'too-full',
      why: `${fullness}, and only a node under ${Math.round(threshold * 100)}% counts as unneeded`,
    };
  const pods = podsToMove(world, world.view.podsOn(node.metadata.name));
  return {
    group,
    node,
    utilization,
    pods,
    why: pods.length === 0 ? 'it is empty' : `${fullness}, and its pods fit elsewhere`,
  };
}

export function exemptionOf({ metadata }: Node): Kept | undefined {
  const annotation = `${PREFIX}scale-down-disabled`;
  return metadata.annotations?.[annotation] === 'true'
    ? { kept: 'exempt', why: `it is annotated ${annotation}` }
    : undefined;
}

/** Takes the node out of the simulation and finds its pods other nodes. If one finds none, all is undone. */
export function moveOff(
  world: World,
  simulation: ClusterSimulation,
  node: Node,
  isDestination?: (node: string) => boolean,
): Kept | undefined {
  const undo = simulation.checkpoint();
  const { name } = node.metadata;
  const pods = simulation.cluster.view.podsOn(name);
  for (const object of [...pods, node]) simulation.remove(object);
  const homeless = podsToMove(world, pods).find((pod) => simulation.place(unbound(pod), isDestination) === undefined);
  if (!homeless) return undefined;
  undo();
  const isOwn = world.view.podsOn(name).some(({ metadata }) => metadata.uid === homeless.metadata.uid);
  const why = isOwn ? `${homeless.metadata.name} fits on no other node` : 'it is needed for the pods of other nodes';
  return { kept: 'no-room', why, pod: homeless };
}
