import { admitPod, validatePod } from '../control/admission/index.ts';
import { objectQuotaRefusal } from '../control/admission/object-quota.ts';
import type { View } from '../control/view.ts';
import type { Reply } from '../control/writes.ts';
import { withDefaults } from '../kube/defaults.ts';
import { isKind } from '../kube/kinds.ts';
import { isSibling, podOf } from '../kube/pods.ts';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../kube/taints.ts';
import { SECOND } from '../kube/time.ts';
import type { KubeObject, PersistentVolumeClaim, Pod, PodStatus, Toleration } from '../kube/types/index.ts';
import { hookRefusal } from './hooks/needs.ts';
import { type ClusterSettings, DEFAULT_TIMINGS } from './settings.ts';
import { webhookRefusal } from './webhooks.ts';
import type { World } from './world.ts';

export const DEFAULT_CLASS_ANNOTATION = 'storageclass.kubernetes.io/is-default-class';
const JUST_CREATED: PodStatus = { phase: 'Pending' };

/** Gives the tolerations that admission added the seconds that this cluster's API server is set to. */
function withConfiguredTolerations(admitted: Pod, original: Pod, cluster: ClusterSettings): Pod {
  const { defaultUnreachableToleration: unreachable, defaultNotReadyToleration: notReady } = cluster;
  if (
    unreachable === DEFAULT_TIMINGS.defaultUnreachableToleration &&
    notReady === DEFAULT_TIMINGS.defaultNotReadyToleration
  )
    return admitted;
  const configure = (toleration: Toleration): Toleration => {
    const { key, effect } = toleration;
    const own = original.spec.tolerations?.some((other) => other.key === key && other.effect === effect);
    if (own || (key !== UNREACHABLE_TAINT && key !== NOT_READY_TAINT)) return toleration;
    return { ...toleration, tolerationSeconds: (key === UNREACHABLE_TAINT ? unreachable : notReady) / SECOND };
  };
  return { ...admitted, spec: { ...admitted.spec, tolerations: admitted.spec.tolerations?.map(configure) } };
}

function admitBuiltIn(world: World, pod: Pod): Reply<Pod> {
  let last = world.lastAdmission;
  if (!last || !isSibling(last.pod, pod)) {
    const reply = admitPod(withDefaults(pod), world.view);
    if (!reply.ok) return reply;
    last = { pod, spec: withConfiguredTolerations(reply.object, pod, world.settings.cluster).spec };
    world.lastAdmission = last;
  }
  return { ok: true, object: podOf(pod.metadata, last.spec, pod.status) };
}

/** Built-in admission, the operator's webhook, and built-in admission again: the API server's order. */
export function mutateNewPod(world: World, pod: Pod): Reply<Pod> {
  let reply = admitBuiltIn(world, world.wiring.inject?.(pod, world.view) ?? pod);
  if (!reply.ok) return reply;
  const admitted = reply.object;
  reply = world.wiring.webhook?.admitPod(admitted, world) ?? { ok: true, object: admitted };
  return reply.ok && reply.object !== admitted ? admitPod(reply.object, world.view) : reply;
}

export function admitNewPod(world: World, pod: Pod): Reply<Pod> {
  const reply = hookRefusal(world, pod) ?? webhookRefusal(world, pod) ?? mutateNewPod(world, pod);
  if (!reply.ok) return reply;
  return (
    validatePod(reply.object, world.view, world.now) ?? {
      ok: true,
      object: podOf(reply.object.metadata, reply.object.spec, JUST_CREATED),
    }
  );
}

export function withDefaultClass(view: View, claim: PersistentVolumeClaim): PersistentVolumeClaim {
  if (claim.spec.storageClassName !== undefined) return claim;
  const storageClassName =
    claim.metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ??
    view.list('StorageClass').findLast(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true')
      ?.metadata.name;
  return storageClassName === undefined ? claim : { ...claim, spec: { ...claim.spec, storageClassName } };
}

export function admit(world: World, object: KubeObject): Reply {
  if (isKind(object, 'Pod')) return admitNewPod(world, object);
  const counted = isKind(object, 'PersistentVolumeClaim') ? withDefaultClass(world.view, object) : object;
  return objectQuotaRefusal(counted, world.view) ?? { ok: true, object: withDefaults(object) };
}
