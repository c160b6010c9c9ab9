import { countOf } from '../../../collections/lists.ts';
import { counted } from '../../../collections/words.ts';
import { zoneOf } from '../../../kube/nodes.ts';
import type { Node, Pod } from '../../../kube/types/index.ts';
import { nextNumber, nodesByGroup } from '../../node-groups/instances.ts';
import { groupNode, isInDeadZone } from '../../node-groups/nodes.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import { equivalenceClass } from '../../scheduling-queue.ts';
import type { World } from '../../world.ts';
import type { Expansion, GroupRejection } from '../autoscaler.ts';
import { type ClusterSimulation, obstacleOnNewNode, upcomingCluster } from '../cluster-simulation.ts';
import { isExpendable } from './drain-rules.ts';

/** Places in the simulation the pods that it has room for, and returns each one's node. */
export function placeWaiting(simulation: ClusterSimulation, pods: readonly Pod[]): Map<Pod, string> {
  const placed = new Map<Pod, string>();
  const hopeless = new Set<string>();
  for (const pod of pods) {
    const node = hopeless.has(equivalenceClass(pod)) ? undefined : simulation.place(pod);
    if (node === undefined) hopeless.add(equivalenceClass(pod));
    else placed.set(pod, node);
  }
  return placed;
}

/** The nodes that the group could add next, in its emptiest living zone first, whatever its limits. */
function candidates(world: World, group: NodeGroup, members: readonly Node[], number: number): Node[] {
  const { zones = [] } = group.spec;
  const crowd = new Map(zones.map((zone) => [zone, countOf(members, (node) => zoneOf(node) === zone)]));
  const emptiestFirst = zones.toSorted((a, b) => (crowd.get(a) ?? 0) - (crowd.get(b) ?? 0));
  return (zones.length > 0 ? emptiestFirst : [undefined])
    .map((zone) => groupNode(group, number, zone))
    .filter((node) => !isInDeadZone(world, node));
}

/** The maximum that leaves no room for the node, in words. Each zone of a pool may be a group with a maximum of its own. */
function maximumReached({ spec, status }: NodeGroup, members: readonly Node[], node: Node): string | undefined {
  const zone = zoneOf(node);
  const max = status?.zoneLimits?.find((limits) => limits.zone === zone)?.max;
  if (members.length >= (spec.autoscale?.max ?? 0)) return counted(members.length, 'node');
  const isFull = max !== undefined && countOf(members, (member) => zoneOf(member) === zone) >= max;
  return isFull ? `${counted(max, 'node')} in ${zone}` : undefined;
}

function allowed(group: NodeGroup, members: readonly Node[], nodes: readonly Node[]): readonly Node[] {
  return nodes.filter((node) => !maximumReached(group, members, node));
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
    if (isExpendable(world, pod) || (hopeless.size > 0 && hopeless.has(equivalenceClass(pod)))) continue;
    let name = added.size > 0 ? simulation.place(pod, (candidate) => added.has(candidate)) : undefined;
    if (name === undefined) {
      const node = addFor(simulation, pod, allowed(group, members, candidates(world, group, members, number)));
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

export function rejection(world: World, group: NodeGroup, pod: Pod): GroupRejection | undefined {
  const { name } = group.metadata;
  if (isExpendable(world, pod)) {
    const cutoff = world.settings.cluster.expendablePodsPriorityCutoff;
    const message = `its priority of ${pod.spec.priority ?? 0} is below the autoscaler's cutoff of ${cutoff}`;
    return { state: 'below-cutoff', message };
  }
  const simulation = upcomingCluster(world);
  const members = nodesByGroup(world).get(name) ?? [];
  const nodes = candidates(world, group, members, nextNumber(world, group));
  const [first] = nodes;
  if (!first) return { state: 'would-not-fit', message: `every zone of ${name} is down` };
  if (addFor(simulation, pod, allowed(group, members, nodes))) return undefined;
  const suitable = addFor(simulation, pod, nodes);
  return suitable
    ? { state: 'at-maximum', message: `${name} is at its maximum of ${maximumReached(group, members, suitable)}` }
    : { state: 'would-not-fit', message: `a new node of ${name} ${obstacleOnNewNode(simulation, pod, first)}` };
}
