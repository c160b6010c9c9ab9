import type { View } from '../../control/view.ts';
import { event, type Writes } from '../../control/writes.ts';
import { controllerOf, findCondition, isDeleting } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types/index.ts';
import { withSpec } from '../affinity.ts';
import { bringTo, succeeded } from '../capability.ts';
import { STAGE_GATE } from '../marks.ts';
import { removeOwned } from '../owned.ts';
import { canBeStaged, isGated, stagesOf, takenOut, templateFor } from './stages.ts';

/** A container that is told to stop may exit with 0 and its work half done. */
export function hasSucceeded(stage: Pod): boolean {
  return (
    stage.status?.phase === 'Succeeded' &&
    !isDeleting(stage) &&
    findCondition(stage, 'DisruptionTarget')?.status !== 'True'
  );
}

export function* liftGate(pod: Pod): Writes<boolean> {
  const others = pod.spec.schedulingGates?.filter(({ name }) => name !== STAGE_GATE);
  return yield* bringTo(pod, withSpec(pod, { schedulingGates: others?.length ? others : undefined }));
}

export function* removeAll(pods: readonly Pod[]): Writes<boolean> {
  let success = true;
  for (const pod of pods) success = (yield* removeOwned(pod)) && success;
  return success;
}

/** Containers cannot be put back, so the controller has to make the pod again. Guarded, lest it has just started. */
export function* remake(pod: Pod, why: string): Writes<boolean> {
  const reply = yield { verb: 'delete', object: pod, ifUnchanged: true };
  if (reply.ok)
    yield event(pod, 'StageAbandoned', `${pod.metadata.name} is deleted before it ran, to be made again: ${why}`);
  return succeeded(reply);
}

/** A gate that came from the pod's own template would only come back with the next pod. */
export function lacksNothing(pod: Pod, view: View): boolean {
  if (controllerOf(pod) && !canBeStaged(pod)) return true;
  const template = templateFor(pod, view);
  return template !== undefined && takenOut(pod, template).length === 0;
}

/** Undoes staging. The gate is never lifted on a disk that is not ready. */
export function* release(pod: Pod, view: View, why: string): Writes<boolean> {
  const stages = stagesOf(pod, view);
  if (isGated(pod) && !isDeleting(pod)) {
    const mayStart = stages.some(hasSucceeded) || lacksNothing(pod, view);
    if (!(yield* mayStart ? liftGate(pod) : remake(pod, why))) return false;
  }
  return yield* removeAll(stages);
}
