import { memoize } from '../../collections/lists.ts';
import { update, type Writes } from '../../control/writes.ts';
import { findCondition, isDeleting, type Key, keyOf, withMetadata } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import type { Job, Labels, Pod, PodFailureRule } from '../../kube/types/index.ts';
import { createFor, podFromTemplate } from '../controllers/pod-control.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';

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

/** One pod that is to run: its index if the Job has indexes, and how often that has failed. */
export interface Work {
  readonly index: number | undefined;
  readonly failures: number;
}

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

/** By the Job's uid. Finished pods stay in the cluster, and a Job of many must not visit them all at every step. */
const OPEN_PODS = new Slot<Key[]>();

/** The Job's pods that have not finished, or that it has yet to count. */
export function openPods(world: World, job: Job): Pod[] {
  const { uid = '' } = job.metadata;
  const keys = world.memory(OPEN_PODS).get(uid);
  const known = keys?.flatMap((key) => world.view.get('Pod', key) ?? []) ?? world.view.controlledBy('Pod', job);
  const open = known.filter((pod) => !isFinished(pod) || isTracked(pod));
  if (open.length !== keys?.length) world.memory(OPEN_PODS).set(uid, open.map(keyOf));
  return open;
}

/** Creates a pod for each of these indexes, until the API server refuses one. False if it did. */
export function* startPods(world: World, job: Job, work: readonly Work[]): Writes<boolean> {
  if (work.length === 0) return true;
  const keys = openPods(world, job).map(keyOf);
  world.memory(OPEN_PODS).set(job.metadata.uid ?? '', keys);
  for (const { index, failures } of work) {
    const reply = yield* createFor(world, job, jobPod(job, index, failures));
    if (!reply.ok) return false;
    keys.push(keyOf(reply.object));
  }
  return true;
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
