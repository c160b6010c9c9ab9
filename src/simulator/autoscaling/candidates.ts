import { countOf } from '../../collections/lists.ts';
import { InputError } from '../../kube/errors.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { BOOTING, nodesByGroup } from '../node-groups/instances.ts';
import { groupOfNode } from '../node-groups/nodes.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import type { World } from '../world.ts';
import { autoscalerOf } from './autoscalers.ts';
import { ClusterSimulation } from './cluster-simulation.ts';
import { REMOVALS, startRemoval } from './node-removal.ts';
import { blockerOf, exemptionOf, moveOff, podsToMove, utilizationOf } from './removability.ts';

/** A node that holds little enough for its autoscaler to think of removing it. */
export interface Candidate {
  readonly group: NodeGroup;
  readonly node: Node;
  readonly utilization: number;
  /** Those that would have to move. */
  readonly pods: readonly Pod[];
  readonly why: string;
}

interface Obstacle {
  readonly why: string;
  /** When it lifts by itself. */
  readonly until?: number;
}

/** How many of the group's nodes are above its minimum, and not on their way in or out. */
export function spareNodes(world: World, { spec }: NodeGroup, members: readonly Node[]): number {
  const booting = world.memory(BOOTING);
  const removals = world.memory(REMOVALS);
  return (
    countOf(members, ({ metadata: { name } }) => !booting.has(name) && !removals.has(name)) - (spec.autoscale?.min ?? 0)
  );
}

export function candidateOf(world: World, group: NodeGroup, node: Node): Candidate | undefined {
  const utilization = utilizationOf(world, group, node);
  if (autoscalerOf(group).isTooFull(world, utilization)) return undefined;
  const pods = podsToMove(world, group, world.view.podsOn(node.metadata.name));
  const { consolidationPolicy, consolidateAfter } =
    world.view.get('NodePool', group.metadata.name)?.spec.disruption ?? {};
  if (consolidateAfter === 'Never' || (consolidationPolicy === 'WhenEmpty' && pods.length > 0)) return undefined;
  const why =
    pods.length === 0 ? 'it is empty' : `it is ${Math.round(utilization * 100)}% full, and its pods fit elsewhere`;
  return { group, node, utilization, pods, why };
}

/** What keeps the node whatever its pods are: an annotation, or the budgets of its NodePool. */
export function nodeObstacle(
  world: World,
  { group, node, pods }: Candidate,
  members: readonly Node[],
): Obstacle | undefined {
  const exemption = exemptionOf(group, node);
  if (exemption) return { why: `it is annotated ${exemption}` };
  if (autoscalerOf(group).mayDisrupt(world, group, members, pods.length === 0)) return undefined;
  return { why: `the budgets of the NodePool ${group.metadata.name} let no node go` };
}

/** What keeps the node. If nothing does, the simulation is left without it, and with its pods elsewhere. */
export function judge(
  world: World,
  simulation: ClusterSimulation,
  candidate: Candidate,
  members: readonly Node[],
  isDestination: (node: string) => boolean,
): Obstacle | undefined {
  const { group, node, pods } = candidate;
  const obstacle = nodeObstacle(world, candidate, members);
  if (obstacle) return obstacle;
  for (const pod of pods) {
    const blocker = blockerOf(world, group, pod);
    if (blocker) return { why: `${pod.metadata.name} ${blocker.why}`, until: blocker.until };
  }
  const homeless = moveOff(world, simulation, group, node, isDestination);
  if (!homeless) return undefined;
  return {
    why: pods.some(({ metadata }) => metadata.uid === homeless.metadata.uid)
      ? `${homeless.metadata.name} fits on no other node`
      : 'it is needed for the pods of other nodes',
  };
}

/** Has the autoscaler judge the node now, and remove it without the usual wait if nothing keeps it. */
export function scaleDownNow(world: World, node: Node): void {
  const { name } = node.metadata;
  const group = groupOfNode(world, node);
  if (!group?.spec.autoscale) throw new InputError(`${name} is in no group that autoscales`);
  if (world.memory(REMOVALS).has(name)) return;
  const [candidate, members = []] = [candidateOf(world, group, node), nodesByGroup(world).get(group.metadata.name)];
  let why = candidate ? undefined : 'it holds too much to count as unneeded';
  if (spareNodes(world, group, members) <= 0) why = `${group.metadata.name} is at its minimum`;
  why ??= candidate && judge(world, new ClusterSimulation(world), candidate, members, () => true)?.why;
  if (candidate && why === undefined) startRemoval(world, group, node, candidate.why);
  else world.emit(node, 'ScaleDownBlocked', `${name} stays: ${why}`);
}
