import { countOf, sumOf } from '../../../collections/lists.ts';
import { counted } from '../../../collections/words.ts';
import { isNodeReady } from '../../../kube/nodes.ts';
import { isActive } from '../../../kube/pods.ts';
import { formatDuration, parseDuration, parseTimestamp, SECOND } from '../../../kube/time.ts';
import type { Node, Pod } from '../../../kube/types/index.ts';
import { Slot } from '../../memory.ts';
import { CAPACITY_TYPE_LABEL } from '../../node-groups/instance-types.ts';
import { BOOTING, nodesByGroup } from '../../node-groups/instances.ts';
import { listPriceOf } from '../../node-groups/known-types.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import { isDrainable } from '../../operations/drain.ts';
import type { World } from '../../world.ts';
import type { Candidate, Kept, Move } from '../autoscaler.ts';
import { unbound, upcomingCluster } from '../cluster-simulation.ts';
import { blockerOf, DO_NOT_DISRUPT } from './blockers.ts';
import { type DisruptionReason, disruptionAllowance, nextOpening } from './budgets.ts';
import { type Launch, unmetVariety } from './node-claim.ts';
import { karpenterPools, type Pool, poolOf } from './pool.ts';
import { Scheduler } from './scheduler.ts';
import { TERMINATIONS } from './termination.ts';

/** Karpenter makes sure once more, after this long, that a consolidation still holds. */
const VALIDATION = 15 * SECOND;

/** When a pod last came to each node or left it. */
export const LAST_POD_EVENT = new Slot<number>();

export function podsToMove({ view }: World, node: Node): Pod[] {
  return view.podsOn(node.metadata.name).filter((pod) => isActive(pod) && isDrainable(pod));
}

/** How many more of the pool's nodes may be disrupted now. Those that are leaving or NotReady count against the budgets. */
export function allowanceLeft(world: World, { name, object }: Pool, reason: DisruptionReason): number {
  const nodes = (nodesByGroup(world).get(name) ?? []).filter(
    ({ metadata }) => !world.memory(BOOTING).has(metadata.name),
  );
  const down = countOf(nodes, (node) => !isNodeReady(node) || world.memory(TERMINATIONS).has(node.metadata.name));
  return disruptionAllowance(object, nodes.length, reason, world.now) - down;
}

/** What keeps Karpenter from disrupting the node for this reason, whatever its pods are. */
export function nodeObstacle(world: World, pool: Pool, node: Node, reason: DisruptionReason): Kept | undefined {
  if (node.metadata.annotations?.[DO_NOT_DISRUPT] === 'true')
    return { kept: 'exempt', why: `it is annotated ${DO_NOT_DISRUPT}` };
  if (allowanceLeft(world, pool, reason) > 0) return undefined;
  const until = nextOpening(pool.object, nodesByGroup(world).get(pool.name)?.length ?? 0, reason, world.now);
  const why = `the budgets of the NodePool ${pool.name} let no node go for the reason ${reason}`;
  return until && until > world.now
    ? { kept: 'pool-budget', why: `${why} for another ${formatDuration(until - world.now)}`, until }
    : { kept: 'pool-budget', why };
}

/** When the node's `consolidateAfter` runs out. The clock restarts whenever a pod comes or goes. */
export function quietAt(world: World, { object }: Pool, { metadata }: Node): number {
  const starts = world.view.podsOn(metadata.name).map(({ status }) => parseTimestamp(status?.startTime) ?? 0);
  const lastEvent = world.memory(LAST_POD_EVENT).get(metadata.name) ?? 0;
  const since = Math.max(lastEvent, parseTimestamp(metadata.creationTimestamp) ?? 0, ...starts);
  return since + (parseDuration(object.spec.disruption?.consolidateAfter ?? '') ?? 0);
}

/** There is no threshold of utilisation: any node is a candidate unless its pool's policy or budgets say otherwise. */
export function consider(world: World, group: NodeGroup, node: Node): Candidate | Kept {
  const pool = poolOf(world.view, group);
  const { disruption: { consolidationPolicy, consolidateAfter } = {}, replicas } = pool.object.spec;
  const pods = podsToMove(world, node);
  const policy = (why: string): Kept => ({ kept: 'policy', why: `the NodePool ${pool.name} ${why}` });
  if (replicas !== undefined) return policy('has a fixed number of nodes');
  if (consolidateAfter === 'Never') return policy('has consolidateAfter: Never');
  if (consolidationPolicy === 'WhenEmpty' && pods.length > 0)
    return policy(`consolidates only empty nodes, and this one holds ${counted(pods.length, 'pod')}`);
  if ((nodesByGroup(world).get(pool.name)?.length ?? 0) <= (group.spec.autoscale?.min ?? 0))
    return { kept: 'at-minimum', why: `${pool.name} is at its minimum` };
  const obstacle = nodeObstacle(world, pool, node, pods.length === 0 ? 'Empty' : 'Underutilized');
  const blockers = world.view.podsOn(node.metadata.name).flatMap((pod) => blockerOf(world, pod) ?? []);
  return obstacle ?? { group, node, pods, blockers, dueAt: quietAt(world, pool, node) + VALIDATION };
}

/** Where the nodes' pods would go, together with those of the nodes that are leaving already. None goes to a shunned node, and no room is sought for one that stays. */
export function simulateWithout(
  world: World,
  nodes: readonly Node[],
  { shunned, stays }: { shunned?: ReadonlySet<string>; stays?: (pod: Pod) => boolean } = {},
): { scheduler: Scheduler; homeless?: Pod } {
  const simulation = upcomingCluster(world);
  const leaving = world
    .memory(TERMINATIONS)
    .keys()
    .flatMap((name) => world.view.get('Node', name) ?? []);
  const [own = [], others = []] = [nodes, leaving].map((list) =>
    list
      .flatMap((node) => podsToMove(world, node))
      .filter((pod) => !stays?.(pod))
      .map(unbound),
  );
  for (const node of [...nodes, ...leaving])
    for (const object of [...world.view.podsOn(node.metadata.name), node]) simulation.remove(object);
  const isOwn = new Set(own);
  // Karpenter counts on a node that has not joined only for the pods that it was launched for.
  const isDestination = (name: string, pod: Pod): boolean =>
    !isOwn.has(pod) || !(world.memory(BOOTING).has(name) || shunned?.has(name));
  const scheduler = new Scheduler(world, simulation, karpenterPools(world.view), { isDestination });
  return { scheduler, homeless: scheduler.solve([...others, ...own]).find((pod) => isOwn.has(pod)) };
}

/** The one node that would take the place of these for less, or why there is none. */
function cheaperNode(world: World, scheduler: Scheduler, nodes: readonly Node[]): Launch | string {
  const [claim, second] = scheduler.claims.values();
  if (!claim || second) return `its pods would need ${counted(scheduler.claims.size, 'new node')}`;
  const prices = nodes.map((node) => listPriceOf(world.view, node));
  const launch = scheduler.launch(claim);
  const pod = claim.pods[0]?.metadata.name;
  if (launch.price === undefined || prices.includes(undefined))
    return `${pod} fits on no other node, and the prices of machines are not known`;
  const price = sumOf(prices, (each) => each ?? 0);
  const offer = claim.pool.offerer(claim.requirements);
  const types = claim.types.filter((type) => offer(type).some((offering) => (offering.price ?? price) < price));
  if (launch.price >= price || unmetVariety({ ...claim, types }))
    return `${pod} fits on no other node, and on no cheaper one`;
  const isSpot = ({ metadata }: Node): boolean => metadata.labels?.[CAPACITY_TYPE_LABEL] === 'spot';
  return [...nodes, launch.node].every(isSpot)
    ? `${pod} fits on no other node, and by default Karpenter does not swap one spot node for another`
    : launch;
}

/** Nodes go if their pods fit elsewhere, or elsewhere and on one node that costs less than they do together. */
export function consolidate(
  world: World,
  candidates: readonly Candidate[],
  shunned?: ReadonlySet<string>,
): Move | Kept {
  if (candidates.every(({ pods }) => pods.length === 0)) return { why: 'it is empty', replacements: [] };
  const nodes = candidates.map(({ node }) => node);
  const { scheduler, homeless } = simulateWithout(world, nodes, { shunned });
  if (homeless) return { kept: 'no-room', why: `${homeless.metadata.name} fits on no other node` };
  if (scheduler.claims.size === 0) return { why: 'its pods fit elsewhere', replacements: [] };
  const launch = cheaperNode(world, scheduler, nodes);
  if (typeof launch === 'string') return { kept: 'no-room', why: launch };
  const capacityType = launch.node.metadata.labels?.[CAPACITY_TYPE_LABEL];
  return {
    why: `its pods fit on a cheaper node, of the type ${launch.type.name} (${capacityType})`,
    replacements: [launch.node],
  };
}
