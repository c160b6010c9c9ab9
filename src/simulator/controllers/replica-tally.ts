import type { Change } from '../../control/view.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isActive, isReady } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';

export interface Tally {
  readonly active: number;
  readonly ready: number;
}

/**
 * Each ReplicaSet's pods, counted as they change, by its uid. It spares the controller a visit to all of them on each
 * one's every step. Without an entry the controller counts afresh.
 */
export const TALLIES = new Slot<Tally>();

function activeOf(pod: Pod | undefined): number {
  return pod && isActive(pod) ? 1 : 0;
}

function readyOf(pod: Pod | undefined): number {
  return pod && isReady(pod) ? activeOf(pod) : 0;
}

export function trackReplicas(world: World, { before, after }: Change<Pod>): void {
  const { metadata } = (before ?? after) as Pod;
  if (!metadata.ownerReferences && !after?.metadata.ownerReferences) return;
  const tallies = world.memory(TALLIES);
  const uid = controllerOf((before ?? after) as Pod)?.uid ?? '';
  if (
    after &&
    (after.metadata.labels !== metadata.labels || after.metadata.ownerReferences !== metadata.ownerReferences)
  ) {
    tallies.delete(uid);
    tallies.delete(controllerOf(after)?.uid ?? '');
    return;
  }
  const active = activeOf(after) - activeOf(before);
  const ready = readyOf(after) - readyOf(before);
  const tally = active === 0 && ready === 0 ? undefined : tallies.get(uid);
  if (tally) tallies.set(uid, { active: tally.active + active, ready: tally.ready + ready });
}
