import { groupBy, unique } from '../../collections/lists.ts';
import { counted, listed } from '../../collections/words.ts';
import { DONE, type Outcome, on, wakeAt } from '../../control/reconciler.ts';
import { event, type Writes, warning } from '../../control/writes.ts';
import { findCondition } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import { formatDuration, nextTick } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { BOOTING, LAST_SCALE_UP, nodesByGroup, requestNode } from '../node-groups/instances.ts';
import { bootTimeOf, expandableGroups, hasGroups } from '../node-groups/nodes.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import { equivalenceClass } from '../scheduling-queue.ts';
import type { Controller, World } from '../world.ts';
import type { Autoscaler, Expansion } from './autoscaler.ts';
import { AUTOSCALERS, autoscalerOf } from './autoscalers.ts';

/** By the autoscaler's name. */
const NEXT_SCAN = new Slot<number>();
/** The node that was requested for a pod, by the pod's uid. */
const PROMISED = new Slot<string>();
/** The uids of the pods that have been told why no node comes. */
const TOLD = new Slot<true>();
/** The nodes that were added here, and that the real cluster may not be able to get. */
export const ADDED_UNSEEN = new Slot<true>();

/** The Pending pods that a new node might be for. */
export function waitingPods(world: World): Pod[] {
  return world.queue
    .refused()
    .flatMap((key) => world.view.get('Pod', key) ?? [])
    .filter((pod) => !isDaemonPod(pod) && !pod.status?.nominatedNodeName);
}

/** The node that was requested for the pod, while it boots. */
export function promisedNode(world: World, { metadata }: Pod): string | undefined {
  const node = world.memory(PROMISED).get(metadata.uid ?? '');
  return node !== undefined && world.memory(BOOTING).has(node) ? node : undefined;
}

function groupsOf(world: World, autoscaler: Autoscaler): NodeGroup[] {
  return expandableGroups(world.view).filter((group) => autoscalerOf(group) === autoscaler);
}

function* carryOut(world: World, { group, nodes, placed, isUncertain }: Expansion): Writes<void> {
  const size = nodesByGroup(world).get(group.metadata.name)?.length ?? 0;
  const growth = `${group.metadata.name} grows from ${size} to ${counted(size + nodes.length, 'node')}`;
  const bootTime = formatDuration(bootTimeOf(world, nodes[0] as Node));
  for (const [pod, node] of placed) {
    world.memory(PROMISED).set(pod.metadata.uid ?? '', node);
    yield event(pod, 'TriggeredScaleUp', `${pod.metadata.name} waits ${bootTime} for ${node} to boot: ${growth}`);
  }
  const podsByNode = groupBy(placed, ([, node]) => node);
  for (const node of nodes) {
    const pods = podsByNode.get(node.metadata.name)?.map(([pod]) => pod.metadata.name) ?? [];
    requestNode(world, node, `for ${listed(pods, 2)}`);
    if (isUncertain || group.status?.unseen) world.memory(ADDED_UNSEEN).set(node.metadata.name, true);
  }
  world.memory(LAST_SCALE_UP).set('', world.now);
}

function* sayWhyNot(world: World, pods: readonly Pod[]): Writes<void> {
  const untold = pods.filter((pod) => world.isExplained(pod) && !world.memory(TOLD).has(pod.metadata.uid ?? ''));
  for (const alike of groupBy(untold, equivalenceClass).values()) {
    const reasons = expandableGroups(world.view).map(
      (group) => autoscalerOf(group).rejection(world, group, alike[0] as Pod)?.message,
    );
    // Some group would add a node, at its own autoscaler's next scan.
    if (reasons.includes(undefined)) continue;
    for (const { metadata } of alike) world.memory(TOLD).set(metadata.uid ?? '', true);
    for (const pod of alike)
      yield warning(pod, 'NotTriggerScaleUp', `no node comes for ${pod.metadata.name}: ${unique(reasons).join('; ')}`);
  }
}

/** Returns when it is worth scanning again, were nothing else to happen. */
function* scan(world: World, autoscaler: Autoscaler): Writes<number> {
  const waiting = groupBy(waitingPods(world), (pod) => autoscaler.eligibleAt(pod) <= world.now);
  const [ripe = [], young = []] = [waiting.get(true), waiting.get(false)];
  const again = young.reduce((at, pod) => Math.min(at, autoscaler.eligibleAt(pod)), Number.POSITIVE_INFINITY);
  if (ripe.length === 0) return again;
  const promised = new Map<Pod, string>();
  for (const pod of ripe) {
    const node = promisedNode(world, pod);
    if (node) promised.set(pod, node);
  }
  const { expansions, housed, homeless } = autoscaler.provision(world, ripe, promised);
  for (const expansion of expansions) yield* carryOut(world, expansion);
  if (expansions.length > 0 && homeless.length > 0) return world.now;
  yield* sayWhyNot(world, homeless);
  // A pod that fits a node that is there waits only for the scheduler's retry, and may lose its place meanwhile.
  const unsettled = [...housed.values()].some((node) => !world.memory(BOOTING).has(node));
  return unsettled ? Math.min(again, world.now + world.settings.cluster.podMaxInUnschedulablePodsDuration) : again;
}

const EVERY_AUTOSCALER = AUTOSCALERS.map(({ name }) => name);

/** Adds nodes for Pending pods. The key is an autoscaler's name. */
export const scaleUpController: Controller = {
  name: 'scale-up',
  triggers: [
    on('Pod', ({ after }, view) =>
      after && !after.spec.nodeName && findCondition(after, 'PodScheduled') && hasGroups(view) ? EVERY_AUTOSCALER : [],
    ),
    on('Node', (_, view) => (hasGroups(view) ? EVERY_AUTOSCALER : [])),
    on('NodeGroup', () => EVERY_AUTOSCALER),
    on('NodePool', () => EVERY_AUTOSCALER),
    on('InstanceType', () => EVERY_AUTOSCALER),
  ],
  *reconcile(name, world): Writes<Outcome> {
    const autoscaler = AUTOSCALERS.find((each) => each.name === name);
    if (!autoscaler || groupsOf(world, autoscaler).length === 0) return DONE;
    const scans = world.memory(NEXT_SCAN);
    const due = scans.get(name) ?? Number.POSITIVE_INFINITY;
    if (world.now >= due && world.queue.isBusy()) return wakeAt(world.now);
    const from = world.now < due ? world.now : yield* scan(world, autoscaler);
    const next = nextTick(from, autoscaler.scanInterval(world));
    scans.set(name, next);
    return wakeAt(next);
  },
};

/** Has the autoscalers look at the Pending pods again, though no object has changed. */
export function rescan(world: World): void {
  for (const name of EVERY_AUTOSCALER) world.wake(scaleUpController, name);
}
