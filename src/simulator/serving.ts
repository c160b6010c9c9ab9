import type { Change } from '../control/view.ts';
import { workloadIdentity } from '../control/workloads.ts';
import type { Identity } from '../kube/identity.ts';
import { isDeleting, type Key, keyOf } from '../kube/objects.ts';
import { isReady } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import { Slot } from './memory.ts';
import type { World } from './world.ts';

/** When each dead machine lost power, by node name. Its Node object may not show it yet. */
export const DEAD_SINCE = new Slot<number>();
/** The workload of each serving pod, kept because its ReplicaSet may be gone by the time that it stops. */
const SERVES = new Slot<Identity>();
const SERVING_COUNT = new Slot<number, Identity>();

export function isMachineAlive(world: World, node: string | undefined): boolean {
  return node !== undefined && world.view.get('Node', node) !== undefined && !world.memory(DEAD_SINCE).has(node);
}

/** Ready, not being deleted, and on a machine that is alive. */
export function isServing(world: World, pod: Pod): boolean {
  return !isDeleting(pod) && isReady(pod) && isMachineAlive(world, pod.spec.nodeName);
}

export function servingCount(world: World, workload: Identity): number {
  return world.memory(SERVING_COUNT).get(workload) ?? 0;
}

function adjust(world: World, workload: Identity, by: number): void {
  const count = servingCount(world, workload) + by;
  world.memory(SERVING_COUNT).set(workload, count);
  for (const observer of world.observers) observer.serving?.(workload, count - by, count);
}

function recount(world: World, key: Key, pod: Pod | undefined): void {
  const serves = world.memory(SERVES);
  const before = serves.get(key);
  const after = pod && isServing(world, pod) ? workloadIdentity(world.view, pod) : undefined;
  if (before === after) return;
  if (after === undefined) serves.delete(key);
  else serves.set(key, after);
  if (after !== undefined) adjust(world, after, 1);
  if (before !== undefined) adjust(world, before, -1);
}

export function recountNode(world: World, node: string): void {
  for (const pod of world.view.podsOn(node)) recount(world, keyOf(pod), pod);
}

export function trackServing(world: World, { kind, key, before, after }: Change): void {
  if (kind === 'Pod') {
    if ((after && isReady(after as Pod)) || (before && isReady(before as Pod)))
      recount(world, key, after as Pod | undefined);
  } else if (kind === 'Node' && !(before && after)) recountNode(world, key);
}
