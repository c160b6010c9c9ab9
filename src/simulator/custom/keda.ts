import { DONE, type Outcome, on, onSelf, wakeAt } from '../../control/reconciler.ts';
import { event, update, type Writes } from '../../control/writes.ts';
import type { Kind } from '../../kube/kinds.ts';
import { identityOf, keyOf, referenceTo } from '../../kube/objects.ts';
import { SECOND } from '../../kube/time.ts';
import { WORKLOAD_KINDS, wantedReplicas, withChanges, workloadKind } from '../../workloads/index.ts';
import {
  activeMinimum,
  isPaused,
  pausedReplicasOf,
  reachesZero,
  type ScaledObject,
  targetIdentityOf,
} from '../../workloads/keda.ts';
import { LOADS } from '../autoscaling/load.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';

const DEFAULT_COOLDOWN_SECONDS = 300;
/** Since when a ScaledObject's target has had no load, by the ScaledObject's uid. */
const IDLE_SINCE = new Slot<number>();

/** When the target may go to zero. A load step stands for the triggers, and without one nothing is known of them. */
function zeroAt(world: World, scaled: ScaledObject, load: number | undefined): number {
  const { uid = '' } = scaled.metadata;
  const idle = world.memory(IDLE_SINCE);
  if (load !== 0 || !reachesZero(scaled) || !world.settings.cluster.scaleToZeroEnabled) {
    idle.delete(uid);
    return Number.POSITIVE_INFINITY;
  }
  idle.set(uid, idle.get(uid) ?? world.now);
  return (idle.get(uid) ?? 0) + (scaled.spec.cooldownPeriod ?? DEFAULT_COOLDOWN_SECONDS) * SECOND;
}

/** What KEDA does itself: it holds a paused target, and takes one to and from zero. Its HPA does the rest. */
export const kedaController: Controller = {
  name: 'KEDA',
  triggers: [
    onSelf('ScaledObject'),
    ...WORKLOAD_KINDS.filter(({ scale }) => scale).map(({ kind }) =>
      on(kind as Kind, ({ before, after }, view) =>
        after && wantedReplicas(before) !== wantedReplicas(after)
          ? view
              .list('ScaledObject', after.metadata.namespace)
              .filter((scaled) => targetIdentityOf(scaled) === identityOf(after))
              .map(keyOf)
          : [],
      ),
    ),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const scaled = world.view.get('ScaledObject', key);
    const target = scaled && world.view.find(targetIdentityOf(scaled));
    const replicas = wantedReplicas(target);
    if (!scaled || !target || replicas === undefined) return DONE;
    const load = world.memory(LOADS).get(identityOf(target));
    const due = zeroAt(world, scaled, load);
    const isActive = Boolean(load) || !reachesZero(scaled) || world.settings.cluster.wakeIdleRevisions;
    const running = world.now >= due ? 0 : isActive || replicas > 0 ? Math.max(replicas, activeMinimum(scaled)) : 0;
    const wanted = isPaused(scaled) ? (pausedReplicasOf(scaled) ?? replicas) : running;
    const changes = wanted === replicas ? undefined : workloadKind(target)?.scale?.(target, wanted);
    if (changes) {
      yield event(target, 'KEDAScaled', `KEDA scales ${referenceTo(target)} from ${replicas} to ${wanted}`);
      yield* update(withChanges(target, changes));
    }
    return due > world.now ? wakeAt(due) : DONE;
  },
};
