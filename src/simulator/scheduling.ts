import { pick } from '../collections/random.ts';
import { ownerIdentity } from '../control/indexes.ts';
import { withFields } from '../kube/json.ts';
import { zoneOf } from '../kube/nodes.ts';
import { controllerOf, findCondition, isDeleting, withCondition } from '../kube/objects.ts';
import { isActive, podOf } from '../kube/pods.ts';
import { formatTimestamp } from '../kube/time.ts';
import type { Pod, PodStatus } from '../kube/types/index.ts';
import type { Cluster } from '../scheduler/cluster.ts';
import { nextVersion } from './api-server.ts';
import { disrupt } from './eviction.ts';
import { tieOccasion } from './races.ts';
import type { World } from './world.ts';

export type Unschedulable = Extract<ReturnType<Cluster['decide']>, { fits: false }>;

/** Those of the nodes that share the most with the pod's siblings: a node, or failing that a zone. */
function nearestToSiblings(world: World, pod: Pod, nodes: readonly string[]): readonly string[] {
  const controller = controllerOf(pod);
  if (!controller) return nodes;
  const zoneNamed = (name: string): string | undefined => {
    const node = world.view.get('Node', name);
    return node && zoneOf(node);
  };
  const onNode = new Map<string, number>();
  const inZone = new Map<string | undefined, number>();
  const siblings = world.view.lookup('Pod', 'owner', ownerIdentity(pod, controller));
  // A Job's retry is nearest to where its last pod failed.
  for (const { spec } of siblings.filter((sibling) => isActive(sibling) || sibling.status?.phase === 'Failed')) {
    if (!spec.nodeName) continue;
    onNode.set(spec.nodeName, (onNode.get(spec.nodeName) ?? 0) + 1);
    inZone.set(zoneNamed(spec.nodeName), (inZone.get(zoneNamed(spec.nodeName)) ?? 0) + 1);
  }
  const closeness = nodes.map((name) => (onNode.get(name) ?? 0) * siblings.length + (inZone.get(zoneNamed(name)) ?? 0));
  const closest = closeness.reduce((a, b) => Math.max(a, b));
  return nodes.filter((_, i) => closeness[i] === closest);
}

export function breakTie(world: World, pod: Pod, best: readonly string[]): string {
  if (best.length === 1) return best[0] as string;
  const occasion = tieOccasion(world, pod);
  return world.draw(({ seed, ties }) => {
    const favoured = ties?.nodes?.filter((name) => best.includes(name));
    let choices = favoured?.length ? favoured : best;
    if (ties?.together && choices.length > 1) choices = nearestToSiblings(world, pod, choices);
    return pick(choices, seed, occasion) as string;
  });
}

let lastScheduled: PodStatus | undefined;

/** The pods that are bound in one instant share their status. */
function scheduledAt(startTime: string): PodStatus {
  if (lastScheduled?.startTime !== startTime) {
    const conditions = [{ type: 'PodScheduled', status: 'True', lastTransitionTime: startTime }];
    lastScheduled = { phase: 'Pending', startTime, conditions };
  }
  return lastScheduled;
}

export function placePod(world: World, pod: Pod, best: readonly string[]): void {
  const placed = nextVersion(world, pod);
  placed.status = scheduledAt(formatTimestamp(world.now));
  world.bind(placed, breakTie(world, pod, best));
}

/** Marks a pod that found no node, and stops the pods that it preempts. */
export function handleSchedulingFailure(
  world: World,
  pod: Pod,
  { message, preemption, awaitsVictims }: Unschedulable,
): void {
  const known = findCondition(pod, 'PodScheduled');
  // While its victims stop, a pod keeps its nomination.
  const nominatedNodeName = preemption?.node ?? (awaitsVictims ? pod.status?.nominatedNodeName : undefined);
  if (known?.message !== message || nominatedNodeName !== pod.status?.nominatedNodeName) {
    const lastTransitionTime = known?.lastTransitionTime ?? formatTimestamp(world.now);
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, lastTransitionTime };
    const conditions = withCondition(pod.status?.conditions, condition);
    const status = withFields(pod.status ?? {}, { nominatedNodeName, conditions });
    world.emit(pod, 'FailedScheduling', message, true);
    world.write({ verb: 'updateStatus', object: podOf(pod.metadata, pod.spec, status) });
  }
  for (const victim of preemption?.victims.filter((victim) => !isDeleting(victim)) ?? []) {
    world.emit(
      victim,
      'Preempted',
      `${victim.metadata.name} is preempted on ${preemption?.node} by ${pod.metadata.name}`,
      true,
    );
    world.perform(disrupt(victim, world.now, 'PreemptionByScheduler'));
  }
}
