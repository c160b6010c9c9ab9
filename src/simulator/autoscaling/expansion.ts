import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { zoneOf } from '../../kube/nodes.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { BOOTING, nextNumber } from '../node-groups/instances.ts';
import { groupNode } from '../node-groups/nodes.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import { equivalenceClass } from '../scheduling-queue.ts';
import type { World } from '../world.ts';
import { autoscalerOf } from './autoscalers.ts';
import { ClusterSimulation } from './cluster-simulation.ts';
import { poolVariants, poolZones, sizedFor, withinLimits } from './karpenter.ts';

/** The nodes that one group would add, and the pods that they are for. */
export interface Expansion {
  readonly group: NodeGroup;
  readonly nodes: readonly Node[];
  readonly placed: ReadonlyMap<Pod, string>;
}

export interface GroupRejection {
  readonly state: 'at-maximum' | 'would-not-fit' | 'below-cutoff';
  readonly message: string;
}

/** The cluster as it will be when the nodes that are booting have joined. */
export function upcomingCluster(world: World): ClusterSimulation {
  const simulation = new ClusterSimulation(world);
  for (const { node } of world.memory(BOOTING).values()) simulation.addNode(node);
  return simulation;
}

/** The cluster autoscaler neither adds a node nor keeps one for such a pod. Karpenter knows no cutoff. */
export function isExpendable(world: World, group: NodeGroup, pod: Pod): boolean {
  return autoscalerOf(group).isExpendable(world, pod);
}

/** The nodes that the group could add next, in its emptiest zone first, whatever its limits. */
function candidates(world: World, group: NodeGroup, members: readonly Node[], number: number, pod: Pod): Node[] {
  const pool = world.view.get('NodePool', group.metadata.name);
  const given = group.status?.inferred === false ? group.spec.zones : undefined;
  const zones = pool ? (given ?? poolZones(world.view, pool)) : (group.spec.zones ?? []);
  const crowd = new Map(zones.map((zone) => [zone, countOf(members, (node) => zoneOf(node) === zone)]));
  const emptiestFirst = zones.toSorted((a, b) => (crowd.get(a) ?? 0) - (crowd.get(b) ?? 0));
  return (zones.length > 0 ? emptiestFirst : [undefined])
    .map((zone) => groupNode(group, number, zone))
    .flatMap((node) => (pool ? poolVariants(pool, node, pod) : node))
    .map((node) => (group.status?.sizedToFit ? sizedFor(pool, node, pod) : node));
}

function allowed(world: World, group: NodeGroup, members: readonly Node[], nodes: readonly Node[]): readonly Node[] {
  const pool = world.view.get('NodePool', group.metadata.name);
  if (members.length >= (group.spec.autoscale?.max ?? 0)) return [];
  return pool ? nodes.flatMap((node) => withinLimits(pool, members, node) ?? []) : nodes;
}

/** Adds the first of the nodes that takes the pod, with the pod on it. */
function addFor(simulation: ClusterSimulation, pod: Pod, nodes: readonly Node[]): Node | undefined {
  return nodes.find((node) => {
    const undo = simulation.checkpoint();
    simulation.addNode(node);
    const fits = simulation.place(pod, (name) => name === node.metadata.name) !== undefined;
    if (!fits) undo();
    return fits;
  });
}

/** Packs the pods, in order, onto new nodes of one group. The simulation is left as it was. */
export function expand(
  world: World,
  simulation: ClusterSimulation,
  group: NodeGroup,
  size: readonly Node[],
  pods: readonly Pod[],
): Expansion {
  const undo = simulation.checkpoint();
  const members = [...size];
  const added = new Set<string>();
  const placed = new Map<Pod, string>();
  const hopeless = new Set<string>();
  let number = nextNumber(world, group);
  for (const pod of pods) {
    if (isExpendable(world, group, pod) || (hopeless.size > 0 && hopeless.has(equivalenceClass(pod)))) continue;
    let name = added.size > 0 ? simulation.place(pod, (candidate) => added.has(candidate)) : undefined;
    if (name === undefined) {
      const node = addFor(
        simulation,
        pod,
        allowed(world, group, members, candidates(world, group, members, number, pod)),
      );
      if (!node) {
        hopeless.add(equivalenceClass(pod));
        continue;
      }
      name = node.metadata.name;
      members.push(node);
      added.add(name);
      number = nextNumber(world, group, number);
    }
    placed.set(pod, name);
  }
  undo();
  return { group, nodes: members.slice(size.length), placed };
}

function firstObstacle(simulation: ClusterSimulation, pod: Pod, node: Node): string {
  simulation.addNode(node);
  const [obstacle] =
    simulation.cluster.explain(pod).nodes.find(({ name }) => name === node.metadata.name)?.obstacles ?? [];
  return obstacle?.everywhere ? `would not help: ${obstacle.cause}` : `would not do: it ${obstacle?.cause}`;
}

/** Why the group adds no node for the pod; undefined if it would add one. The simulation is left as it was. */
export function refusalOf(
  world: World,
  simulation: ClusterSimulation,
  group: NodeGroup,
  members: readonly Node[],
  pod: Pod,
): GroupRejection | undefined {
  const { name } = group.metadata;
  if (isExpendable(world, group, pod)) {
    const cutoff = world.settings.cluster.expendablePodsPriorityCutoff;
    const message = `its priority of ${pod.spec.priority ?? 0} is below the autoscaler's cutoff of ${cutoff}`;
    return { state: 'below-cutoff', message };
  }
  const undo = simulation.checkpoint();
  const nodes = candidates(world, group, members, nextNumber(world, group), pod);
  const [first] = nodes;
  if (!first)
    return { state: 'would-not-fit', message: `Karpenter adds no node for a pod whose node affinity names nodes` };
  let refusal: GroupRejection | undefined;
  if (!addFor(simulation, pod, allowed(world, group, members, nodes))) {
    const limit =
      members.length >= (group.spec.autoscale?.max ?? 0)
        ? `its maximum of ${counted(members.length, 'node')}`
        : 'its limits';
    refusal = addFor(simulation, pod, nodes)
      ? { state: 'at-maximum', message: `${name} is at ${limit}` }
      : { state: 'would-not-fit', message: `a new node of ${name} ${firstObstacle(simulation, pod, first)}` };
  }
  undo();
  return refusal;
}
