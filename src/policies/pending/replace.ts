import { event, type Reply, remove, update, type Writes } from '../../control/writes.ts';
import { controllerOf, isDeleting, withMetadata } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types/index.ts';
import { succeeded } from '../capability.ts';
import { hasMark, REPLACED_ANNOTATION, withAnnotations } from '../marks.ts';

const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';

/** Only these controllers are known to make a pod again at no cost, if it is deleted before it has run. */
export function isReplaceable(pod: Pod): boolean {
  const { apiVersion, kind } = controllerOf(pod) ?? {};
  return ['apps/v1 ReplicaSet', 'apps/v1 StatefulSet', 'batch/v1 Job'].includes(`${apiVersion} ${kind}`);
}

/** A pod whose finalizer we took off: its Job no longer counts it, so it must go even if it has found a node. */
export function isHalfReplaced(pod: Pod): boolean {
  const isUntracked = controllerOf(pod)?.kind === 'Job' && !pod.metadata.finalizers?.includes(JOB_TRACKING);
  return hasMark(pod, REPLACED_ANNOTATION) && isUntracked && !isDeleting(pod);
}

/** Without its finalizer, a deleted pod costs the Job no failure. The update also fails if the pod has found a node. */
function* removeUncounted(pod: Pod): Writes<Reply> {
  const finalizers = pod.metadata.finalizers?.filter((finalizer) => finalizer !== JOB_TRACKING);
  const reply = yield* update(withAnnotations(withMetadata(pod, { finalizers }), { [REPLACED_ANNOTATION]: 'true' }));
  return reply.ok ? yield remove(reply.object) : reply;
}

/** Deletes a pod that has no node yet, so that its controller makes it again and admission sees it anew. */
export function* replace(pod: Pod, why: string): Writes<boolean> {
  const reply =
    controllerOf(pod)?.kind === 'Job'
      ? yield* removeUncounted(pod)
      : yield { verb: 'delete', object: pod, ifUnchanged: true };
  if (reply.ok) yield event(pod, 'Replaced', `${pod.metadata.name} is deleted before it ran, to be made again: ${why}`);
  return succeeded(reply);
}
