import { groupBy, memoize } from '../../collections/lists.ts';
import { DONE, type Outcome, on, wakeAt } from '../../control/reconciler.ts';
import { create, event, type Writes, warning } from '../../control/writes.ts';
import { isNodeReady, zoneOf } from '../../kube/nodes.ts';
import { findCondition } from '../../kube/objects.ts';
import { formatDuration, parseTimestamp } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { removeNode } from '../operations/machines.ts';
import { isBeingUpgraded } from '../operations/upgrade.ts';
import { placePod } from '../scheduling.ts';
import { DEAD_SINCE } from '../serving.ts';
import type { Controller, World } from '../world.ts';
import { bootTimeOf, groupNameOf, groupNode, hasGroups, initialSize, isInDeadZone } from './nodes.ts';
import type { NodeGroup } from './schema.ts';

interface Boot {
  readonly node: Node;
  readonly readyAt: number;
}

/** The machines that have been asked for and have not joined yet, by node name. */
export const BOOTING = new Slot<Boot>();
/** When an autoscaler last asked for a node, stored under the key ''. */
export const LAST_SCALE_UP = new Slot<number>();
/** The highest number that a group has given a node, so that no name is used twice. */
const LAST_NUMBER = new Slot<number>();

const joinedByGroup = memoize((nodes: readonly Node[]) => groupBy(nodes, groupNameOf));

/** Every group's nodes, booting ones too, by the group's name. */
export function nodesByGroup(world: World): ReadonlyMap<string | undefined, readonly Node[]> {
  const groups = new Map(joinedByGroup(world.view.list('Node')));
  const booting = world
    .memory(BOOTING)
    .values()
    .map(({ node }) => node);
  for (const [name, nodes] of groupBy(booting, groupNameOf)) groups.set(name, [...(groups.get(name) ?? []), ...nodes]);
  return groups;
}

/** The first number after `after` that is free for a new node of the group. */
export function nextNumber(world: World, group: NodeGroup, after = 0): number {
  const { name } = group.metadata;
  let number = Math.max(after, world.memory(LAST_NUMBER).get(name) ?? 0) + 1;
  while (world.view.get('Node', `${name}-${number}`)) number++;
  return number;
}

function useUpName(world: World, group: string, node: string): void {
  const number = (node.startsWith(`${group}-`) && Number(node.slice(group.length + 1))) || 0;
  if (number > (world.memory(LAST_NUMBER).get(group) ?? 0)) world.memory(LAST_NUMBER).set(group, number);
}

/** Asks the cloud for a node that `groupNode` has made. */
export function requestNode(world: World, node: Node, why: string): void {
  const [{ name }, group = '', bootTime] = [node.metadata, groupNameOf(node), bootTimeOf(world, node)];
  useUpName(world, group, name);
  if (isInDeadZone(world, node)) {
    world.emit(node, 'LaunchFailed', `${name} cannot boot ${why}: ${zoneOf(node)} is down`, true);
    return;
  }
  world.memory(BOOTING).set(name, { node, readyAt: world.now + bootTime });
  world.emit(node, 'NodeRequested', `${name} is requested ${why}; it takes ${formatDuration(bootTime)} to boot`);
  world.wake(bootController, name);
  world.touch();
}

/** Lets a machine join when it has booted. The key is its name. */
export const bootController: Controller = {
  name: 'boot',
  triggers: [],
  *reconcile(name, world): Writes<Outcome> {
    const boot = world.memory(BOOTING).get(name);
    if (boot) {
      if (world.now < boot.readyAt) return wakeAt(boot.readyAt);
      world.memory(BOOTING).delete(name);
      yield* create(boot.node);
      world.wake(bootController, name);
      return DONE;
    }
    // Second turn, after the DaemonSets': their pods start while a real node is not yet Ready for the others.
    for (const pod of world.view.lookup('Pod', 'daemon', name).filter(({ spec }) => !spec.nodeName)) {
      const decision = world.cluster.decide(pod);
      if (decision.fits && world.cluster.handles(pod)) placePod(world, pod, decision.best);
    }
    return DONE;
  },
};

function replacesNodes({ spec }: NodeGroup): boolean {
  return spec.replace ?? (spec.autoscale !== undefined || spec.spot === true);
}

function* replaceLost(world: World, name: string, zone: string | undefined, group: NodeGroup): Writes<void> {
  if (!replacesNodes(group)) {
    if (!group.spec.autoscale)
      yield event(group, 'NodeNotReplaced', `${name} is not replaced: its NodeGroup does not say "replace: true"`);
    return;
  }
  // Above the minimum, it is for the autoscaler to say whether the node is missed.
  const least = group.spec.autoscale ? (group.spec.autoscale.min ?? 0) : initialSize(group);
  if ((nodesByGroup(world).get(group.metadata.name)?.length ?? 0) < least)
    requestNode(world, groupNode(group, nextNumber(world, group), zone), `in place of ${name}`);
}

/** While a whole zone is down its cloud cannot remove a machine either, so its nodes stay. */
function* retireIfDead(world: World, node: Node): Writes<Outcome> {
  const { name } = node.metadata;
  if (isNodeReady(node) || !world.memory(DEAD_SINCE).has(name) || isInDeadZone(world, node)) return DONE;
  const patience = world.settings.cluster.scaleDownUnreadyTime;
  const due = Math.max(world.start, parseTimestamp(findCondition(node, 'Ready')?.lastTransitionTime) ?? 0) + patience;
  if (world.now < due) return wakeAt(due);
  yield warning(node, 'NodeRetired', `${name} is given up after ${formatDuration(patience)} of being NotReady`);
  removeNode(world, node);
  return DONE;
}

/** What a cloud's instance group does by itself. The key is a node's name, and then its group and zone. */
export const instanceGroupController: Controller = {
  name: 'instance group',
  triggers: [
    on('Node', ({ key, before, after }, view) => {
      const node = (after ?? before) as Node;
      const matters = !after || isNodeReady(after) !== (!before || isNodeReady(before));
      return matters && hasGroups(view) ? [JSON.stringify([key, groupNameOf(node) ?? '', zoneOf(node) ?? ''])] : [];
    }),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const [name = '', groupName = '', zone] = JSON.parse(key) as string[];
    const node = world.view.get('Node', name);
    const group = world.view.get('NodeGroup', groupName);
    if (!group) return DONE;
    if (node) return replacesNodes(group) ? yield* retireIfDead(world, node) : DONE;
    useUpName(world, groupName, name);
    if (!isBeingUpgraded(world, name)) yield* replaceLost(world, name, zone || undefined, group);
    return DONE;
  },
};

function leastSize({ spec }: NodeGroup): number {
  return Math.max(spec.size ?? 0, spec.autoscale?.min ?? 0);
}

/** Boots nodes for a group whose size or minimum has been raised. A lower size removes none. */
export const resizeController: Controller = {
  name: 'node group resize',
  triggers: [
    on('NodeGroup', ({ key, before, after }) => (before && after && leastSize(after) > leastSize(before) ? [key] : [])),
  ],
  *reconcile(name, world): Writes<Outcome> {
    const group = world.view.get('NodeGroup', name);
    if (!group) return DONE;
    const size = nodesByGroup(world).get(name)?.length ?? 0;
    if (size < leastSize(group))
      yield event(group, 'Resized', `${name} is resized from ${size} to ${leastSize(group)}`);
    for (let count = size; count < leastSize(group); count++)
      requestNode(world, groupNode(group, nextNumber(world, group)), 'to make up the size');
    return DONE;
  },
};
