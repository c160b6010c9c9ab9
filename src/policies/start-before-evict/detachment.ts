import type { View } from '../../control/view.ts';
import { findController } from '../../control/workloads.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, controllerReference, isDeleting, keyFor, withMetadata } from '../../kube/objects.ts';
import { TEMPLATE_HASH_LABEL } from '../../kube/pods.ts';
import { formatTimestamp, parseTimestamp } from '../../kube/time.ts';
import type { Deployment, KubeObject, Pod, ReplicaSet } from '../../kube/types/index.ts';
import { DETACHED_ANNOTATION, hasMark, readMark, withAnnotations, withLabels } from '../marks.ts';

/** The cluster autoscaler takes a Deployment's own pod for one that nothing would replace. */
const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

interface Detachment {
  readonly replicaSet: string;
  readonly since: number;
  /** The node was cordoned, or tainted by an autoscaler, when the eviction was asked for. */
  readonly draining: boolean;
}

export function isDetached(pod: Pod): boolean {
  if (!hasMark(pod, DETACHED_ANNOTATION)) return false;
  // A pod that only inherited the annotation, from a template or a copy, still has its hash.
  return (
    pod.metadata.labels?.[TEMPLATE_HASH_LABEL] === undefined &&
    (controllerOf(pod)?.kind ?? 'Deployment') === 'Deployment'
  );
}

export function detachmentOf(pod: Pod): Detachment {
  const { replicaSet, since, draining } = readMark(pod, DETACHED_ANNOTATION);
  return { replicaSet: String(replicaSet), since: parseTimestamp(String(since)) ?? 0, draining: draining === true };
}

export function deploymentOf(pod: Pod, view: View): Deployment | undefined {
  const controller = findController(view, pod);
  const above = controller && isKind(controller, 'ReplicaSet') ? findController(view, controller) : controller;
  return above && isKind(above, 'Deployment') && !isDeleting(above) ? above : undefined;
}

function controlledBy(pod: Pod, controller: KubeObject): Pod {
  const others = pod.metadata.ownerReferences?.filter((owner) => !owner.controller) ?? [];
  const reference = { ...controllerReference(controller), blockOwnerDeletion: undefined };
  return withMetadata(pod, { ownerReferences: [...others, reference] });
}

/**
 * Without its hash the ReplicaSet misses the pod and makes another, while Services still select it. With the
 * Deployment as its controller, drains, budgets and the garbage collector all go on working.
 */
export function detached(pod: Pod, deployment: Deployment, now: number, draining: boolean): Pod {
  const safeToEvict = !hasMark(pod, SAFE_TO_EVICT);
  const mark = { replicaSet: controllerOf(pod)?.name, since: formatTimestamp(now), draining, safeToEvict };
  return withAnnotations(withLabels(controlledBy(pod, deployment), { [TEMPLATE_HASH_LABEL]: undefined }), {
    [DETACHED_ANNOTATION]: JSON.stringify(mark),
    ...(safeToEvict && { [SAFE_TO_EVICT]: 'true' }),
  });
}

/** The pod's former ReplicaSet, unless a rollout has emptied it: that one would delete the pod at once. */
export function homeOf(pod: Pod, view: View): ReplicaSet | undefined {
  const home = view.get('ReplicaSet', keyFor(pod.metadata.namespace, detachmentOf(pod).replicaSet));
  const isSameFamily = home && controllerOf(home)?.uid === controllerOf(pod)?.uid;
  return isSameFamily && !isDeleting(home) && home.spec.replicas !== 0 ? home : undefined;
}

export function reattached(pod: Pod, home: ReplicaSet): Pod {
  const hash = home.spec.template.metadata?.labels?.[TEMPLATE_HASH_LABEL];
  return withAnnotations(withLabels(controlledBy(pod, home), { [TEMPLATE_HASH_LABEL]: hash }), {
    [DETACHED_ANNOTATION]: undefined,
    ...(readMark(pod, DETACHED_ANNOTATION).safeToEvict === true && { [SAFE_TO_EVICT]: undefined }),
  });
}
