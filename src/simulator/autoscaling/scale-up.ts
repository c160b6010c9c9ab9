import { groupBy, unique } from '../../collections/lists.ts';
import { counted, listed } from '../../collections/words.ts';
import { DONE, type Outcome, on, type Trigger, wakeAt } from '../../control/reconciler.ts';
import { event, type Writes, warning } from '../../control/writes.ts';
import { findCondition } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { podRequests } from '../../kube/requests.ts';
import { formatDuration, nextTick, parseDuration, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { BOOTING, nodesByGroup, requestNode } from '../node-groups/instances.ts';
import { autoscaledGroups, bootTimeOf, hasGroups } from '../node-groups/nodes.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import { equivalenceClass } from '../scheduling-queue.ts';
import type { Controller, World } from '../world.ts';
import type { ClusterSimulation } from './cluster-simulation.ts';
import { chooseExpansion } from './expander.ts';
import { type Expansion, expand, refusalOf, upcomingCluster } from './expansion.ts';

/** A pod this young may be the first of many, so the autoscaler lets it wait. */
const NEW_POD_DELAY = 2 * SECOND;
const DELAY_ANNOTATION = 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay';
const GIB_PER_CPU = 4;

/** Under the empty key. */
const NEXT_SCAN = new Slot<number>();
export const LAST_SCALE_UP = new Slot<number>();
/** The nodes that were added to groups whose limits are not known. */
export const ADDED_UNSEEN = new Slot<true>();

/** The groups that can add a node: the others have none to show what it would be like. */
export function expandableGroups({ view }: World): NodeGroup[] {
  return autoscaledGroups(view).filter(({ status }) => status?.unseen !== 'nodes');
}

function eligibleAt({ metadata }: Pod): number {
  const delay = Math.max(NEW_POD_DELAY, parseDuration(metadata.annotations?.[DELAY_ANNOTATION] ?? '') ?? 0);
  return (parseTimestamp(metadata.creationTimestamp) ?? 0) + delay;
}

function bulk({ spec }: Pod): number {
  const requests = podRequests(spec);
  return (requests.get('cpu') ?? 0) / 1000 + (requests.get('memory') ?? 0) / 2 ** 30 / GIB_PER_CPU;
}

/** The Pending pods that a new node might be for, in the order in which they are packed. */
export function waitingPods(world: World): Pod[] {
  return world.queue
    .refused()
    .flatMap((key) => world.view.get('Pod', key) ?? [])
    .filter((pod) => !isDaemonPod(pod) && !pod.status?.nominatedNodeName)
    .sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0) || bulk(b) - bulk(a));
}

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

function* carryOut(world: World, { group, nodes, placed }: Expansion, size: number): Writes<void> {
  const growth = `${group.metadata.name} grows from ${size} to ${counted(size + nodes.length, 'node')}`;
  const bootTime = formatDuration(bootTimeOf(world, nodes[0] as Node));
  for (const [pod, node] of placed)
    yield event(pod, 'TriggeredScaleUp', `${pod.metadata.name} waits ${bootTime} for ${node} to boot: ${growth}`);
  const podsByNode = groupBy(placed, ([, node]) => node);
  for (const node of nodes) {
    const pods = podsByNode.get(node.metadata.name)?.map(([pod]) => pod.metadata.name) ?? [];
    requestNode(world, node, `for ${listed(pods, 2)}`);
    if (group.status?.unseen) world.memory(ADDED_UNSEEN).set(node.metadata.name, true);
  }
  world.memory(LAST_SCALE_UP).set('', world.now);
}

function* sayWhyNot(world: World, simulation: ClusterSimulation, pods: readonly Pod[]): Writes<void> {
  const members = nodesByGroup(world);
  for (const alike of groupBy(pods, equivalenceClass).values()) {
    const reasons = expandableGroups(world).flatMap(
      (group) =>
        refusalOf(world, simulation, group, members.get(group.metadata.name) ?? [], alike[0] as Pod)?.message ?? [],
    );
    for (const pod of alike)
      yield warning(pod, 'NotTriggerScaleUp', `no node comes for ${pod.metadata.name}: ${unique(reasons).join('; ')}`);
  }
}

/** One scan grows one group. Returns when it is worth scanning again, were nothing else to happen. */
function* scan(world: World): Writes<number> {
  const waiting = waitingPods(world);
  const ripe = waiting.filter((pod) => eligibleAt(pod) <= world.now);
  const again = waiting.reduce(
    (at, pod) => (eligibleAt(pod) > world.now ? Math.min(at, eligibleAt(pod)) : at),
    Number.POSITIVE_INFINITY,
  );
  if (ripe.length === 0) return again;
  const simulation = upcomingCluster(world);
  const housed = placeWaiting(simulation, ripe);
  const homeless = ripe.filter((pod) => !housed.has(pod));
  const members = nodesByGroup(world);
  const membersOf = ({ metadata }: NodeGroup): Node[] => members.get(metadata.name) ?? [];
  const options = expandableGroups(world).map((group) => expand(world, simulation, group, membersOf(group), homeless));
  const chosen = chooseExpansion(
    world,
    options.filter(({ nodes }) => nodes.length > 0),
  );
  if (chosen) yield* carryOut(world, chosen, membersOf(chosen.group).length);
  // Explaining is slow, and only for those who watch.
  else if (world.observers.length > 0) yield* sayWhyNot(world, simulation, homeless);
  // A pod that fits a node that is there waits only for the scheduler's retry, and may lose its place meanwhile.
  const unsettled = [...housed.values()].some((node) => !world.memory(BOOTING).has(node));
  if (chosen && chosen.placed.size < homeless.length) return world.now;
  return unsettled ? Math.min(again, world.now + world.settings.cluster.podMaxInUnschedulablePodsDuration) : again;
}

function onAny(kind: 'NodeGroup' | 'NodePool'): Trigger {
  return on(kind, () => ['']);
}

export const scaleUpController: Controller = {
  name: 'cluster autoscaler',
  triggers: [
    on('Pod', ({ after }, view) =>
      after && !after.spec.nodeName && findCondition(after, 'PodScheduled') && hasGroups(view) ? [''] : [],
    ),
    on('Node', (_, view) => (hasGroups(view) ? [''] : [])),
    onAny('NodeGroup'),
    onAny('NodePool'),
  ],
  *reconcile(_, world): Writes<Outcome> {
    const scans = world.memory(NEXT_SCAN);
    const { scanInterval } = world.settings.cluster;
    if (expandableGroups(world).length === 0) return DONE;
    const due = scans.get('') ?? Number.POSITIVE_INFINITY;
    if (world.now >= due && world.queue.isBusy()) return wakeAt(world.now);
    const from = world.now < due ? world.now : yield* scan(world);
    const next = nextTick(from, scanInterval);
    scans.set('', next);
    return wakeAt(next);
  },
};
