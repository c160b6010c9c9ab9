import { cache } from '../collections/cache.ts';
import { ADMISSION_KINDS, admitPod, validatePod } from '../control/admission/index.ts';
import { objectQuotaRefusal } from '../control/admission/object-quota.ts';
import { derivedFrom } from '../control/derived.ts';
import type { View } from '../control/view.ts';
import type { Reply } from '../control/writes.ts';
import { withDefaults } from '../kube/defaults.ts';
import { isKind } from '../kube/kinds.ts';
import { isSibling, podOf } from '../kube/pods.ts';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../kube/taints.ts';
import { SECOND } from '../kube/time.ts';
import type { KubeObject, PersistentVolumeClaim, Pod, PodSpec, PodStatus, Toleration } from '../kube/types/index.ts';
import { hookRefusal } from './hooks/needs.ts';
import { DEFAULT_TIMINGS } from './settings.ts';
import { webhookRefusal } from './webhooks.ts';
import type { World } from './world.ts';

export const DEFAULT_CLASS_ANNOTATION = 'storageclass.kubernetes.io/is-default-class';
const JUST_CREATED: PodStatus = { phase: 'Pending' };

const BARE: PodSpec = { containers: [] };
const admissions = derivedFrom(ADMISSION_KINDS, (view) => ({
  view,
  latest: new WeakMap<PodSpec, { readonly pod: Pod; readonly spec: PodSpec }>(),
}));

/**
 * Built-in admission. The pods of one template get the very same spec, in every trial. The scheduler and the autoscalers
 * know a spec by its identity, and so work out what follows from it once.
 */
export function admitLikeSiblings(cluster: View, pod: Pod): Reply<Pod> {
  const { view, latest } = admissions(cluster);
  // Bare pods that are alike come in a row, and there may be 150,000 that are not. So only the last is kept.
  const template = pod.metadata.ownerReferences ? pod.spec : BARE;
  let known = latest.get(template);
  if (!known || !isSibling(known.pod, pod)) {
    const reply = admitPod(withDefaults(pod), view);
    if (!reply.ok) return reply;
    known = { pod, spec: reply.object.spec };
    latest.set(template, known);
  }
  return { ok: true, object: podOf(pod.metadata, known.spec, pod.status) };
}

const configured = cache<PodSpec, string, PodSpec>();

/** The same, with the seconds that this cluster's API server is set to give the tolerations that it adds. */
function admitBuiltIn({ view, settings }: World, pod: Pod): Reply<Pod> {
  const reply = admitLikeSiblings(view, pod);
  const { defaultUnreachableToleration: unreachable, defaultNotReadyToleration: notReady } = settings.cluster;
  const isUsual =
    unreachable === DEFAULT_TIMINGS.defaultUnreachableToleration &&
    notReady === DEFAULT_TIMINGS.defaultNotReadyToleration;
  if (!reply.ok || isUsual) return reply;
  const configure = (toleration: Toleration): Toleration => {
    const { key, effect } = toleration;
    const own = pod.spec.tolerations?.some((other) => other.key === key && other.effect === effect);
    if (own || (key !== UNREACHABLE_TAINT && key !== NOT_READY_TAINT)) return toleration;
    return { ...toleration, tolerationSeconds: (key === UNREACHABLE_TAINT ? unreachable : notReady) / SECOND };
  };
  const admitted = reply.object.spec;
  const spec = configured(admitted, `${unreachable} ${notReady}`, () => ({
    ...admitted,
    tolerations: admitted.tolerations?.map(configure),
  }));
  return { ok: true, object: podOf(pod.metadata, spec, pod.status) };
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
