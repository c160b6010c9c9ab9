import { controllerOf, findCondition, isDeleting } from './objects.ts';
import { parseTimestamp } from './time.ts';
import type { KubeObject, ObjectMeta, Pod, PodSpec, PodStatus, PodTemplate, Volume } from './types/index.ts';

export const TEMPLATE_HASH_LABEL = 'pod-template-hash';

/** Written out so that all stored pods have one shape, which V8 copies and reads several times faster. */
export function podOf(metadata: ObjectMeta, spec: PodSpec, status: PodStatus | undefined): Pod {
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec, status };
}

/** Whether two pods share their very spec and labels, as those made together from one template do. */
export function isSibling(a: Pod, b: Pod): boolean {
  return a.spec === b.spec && a.metadata.labels === b.metadata.labels && a.metadata.namespace === b.metadata.namespace;
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

/** Counts towards its controller's replicas. */
export function isActive(pod: Pod): boolean {
  return !isFinished(pod) && !isDeleting(pod);
}

export function isReady(pod: Pod): boolean {
  return findCondition(pod, 'Ready')?.status === 'True';
}

/** When the pod turned Ready: 0 if it does not say, undefined if it is not Ready. */
export function readySince(pod: Pod): number | undefined {
  const ready = findCondition(pod, 'Ready');
  return ready?.status === 'True' ? (parseTimestamp(ready.lastTransitionTime) ?? 0) : undefined;
}

export function isDaemonPod(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'DaemonSet';
}

/** The node that a DaemonSet made this pod for, bound or not. */
export function daemonNodeOf(pod: Pod): string | undefined {
  if (!isDaemonPod(pod)) return undefined;
  const required = pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return pod.spec.nodeName ?? required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0];
}

/** The API server's copy of a kubelet's static pod. */
export function isMirrorPod(pod: Pod): boolean {
  return pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined;
}

export function claimNameOf(pod: Pod, volume: Volume): string | undefined {
  return volume.ephemeral ? `${pod.metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
}

export function claimNamesOf(pod: Pod): string[] {
  return pod.spec.volumes?.map((volume) => claimNameOf(pod, volume)).filter((name) => name !== undefined) ?? [];
}

/** Where a kind keeps its pod's `metadata` and `spec`; a Pod is its own template. */
export function templatePath(object: KubeObject): readonly string[] {
  if (object.kind === 'Pod') return [];
  return object.kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

export function templateOf(object: KubeObject): PodTemplate | undefined {
  let value: unknown = object;
  for (const field of templatePath(object)) value = (value as Record<string, unknown> | undefined)?.[field];
  const template = value as PodTemplate | undefined;
  return Array.isArray(template?.spec?.containers) ? template : undefined;
}
