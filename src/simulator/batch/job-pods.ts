import { memoize } from '../../collections/lists.ts';
import { update, type Writes } from '../../control/writes.ts';
import { findCondition, isDeleting, withMetadata } from '../../kube/objects.ts';
import type { Job, Labels, Pod, PodFailureRule } from '../../kube/types/index.ts';
import { podFromTemplate } from '../controllers/pod-control.ts';

/** Holds a pod until its Job has counted how it ended. */
const TRACKING_FINALIZER = 'batch.kubernetes.io/job-tracking';
const INDEX_KEY = 'batch.kubernetes.io/job-completion-index';
const INDEX_FAILURES_ANNOTATION = 'batch.kubernetes.io/job-index-failure-count';

const podLabels = memoize(({ metadata: { name, uid = '' }, spec }: Job): Labels | undefined => {
  const own = spec.template.metadata?.labels;
  if (spec.manualSelector) return own;
  const generated = { 'batch.kubernetes.io/controller-uid': uid, 'batch.kubernetes.io/job-name': name };
  return { ...own, ...generated, 'controller-uid': uid, 'job-name': name };
});

/** The Job's next pod. `failures` are those of its index so far. */
export function jobPod(job: Job, index?: number, failures = 0): Pod {
  const pod = podFromTemplate(job, job.spec.template, { labels: podLabels(job), finalizers: [TRACKING_FINALIZER] });
  if (index === undefined) return pod;
  const { labels, annotations } = pod.metadata;
  return withMetadata(pod, {
    generateName: `${job.metadata.name}-${index}-`,
    labels: { ...labels, [INDEX_KEY]: String(index) },
    annotations: {
      ...annotations,
      [INDEX_KEY]: String(index),
      ...(job.spec.backoffLimitPerIndex !== undefined && { [INDEX_FAILURES_ANNOTATION]: String(failures) }),
    },
  });
}

export function indexOf({ metadata }: Pod): number | undefined {
  const index = metadata.labels?.[INDEX_KEY] ?? metadata.annotations?.[INDEX_KEY];
  return index === undefined ? undefined : Number(index);
}

/** How often the pod's index had failed before it. */
export function earlierFailures({ metadata }: Pod): number {
  return Number(metadata.annotations?.[INDEX_FAILURES_ANNOTATION]) || 0;
}

export function isTracked({ metadata }: Pod): boolean {
  return metadata.finalizers?.includes(TRACKING_FINALIZER) ?? false;
}

export function* release(pod: Pod): Writes<void> {
  const finalizers = pod.metadata.finalizers?.filter((finalizer) => finalizer !== TRACKING_FINALIZER) ?? [];
  yield* update(withMetadata(pod, { finalizers: finalizers.length > 0 ? finalizers : undefined }));
}

export function hasFailed(job: Job, pod: Pod): boolean {
  if (pod.status?.phase === 'Failed') return true;
  if (!isDeleting(pod) || pod.status?.phase === 'Succeeded') return false;
  // With no grace period left, no kubelet will report how it ended.
  return job.spec.podReplacementPolicy !== 'Failed' || pod.metadata.deletionGracePeriodSeconds === 0;
}

function matches({ onExitCodes, onPodConditions = [] }: PodFailureRule, pod: Pod): boolean {
  if (!onExitCodes)
    return onPodConditions.some(({ type, status = 'True' }) => findCondition(pod, type)?.status === status);
  const { containerName, operator, values } = onExitCodes;
  return [...(pod.status?.containerStatuses ?? []), ...(pod.status?.initContainerStatuses ?? [])].some(
    ({ name, state }) => {
      const code = state?.terminated?.exitCode ?? 0;
      return (containerName ?? name) === name && code !== 0 && values.includes(code) === (operator === 'In');
    },
  );
}

/** What the Job's pod failure policy makes of a failed pod: Count, Ignore, FailIndex or FailJob. */
export function failureAction({ spec }: Job, pod: Pod): string {
  return spec.podFailurePolicy?.rules.find((rule) => matches(rule, pod))?.action ?? 'Count';
}
