import { unique } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { findController } from '../../control/workloads.ts';
import { isJsonObject } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { findCondition, isDeleting } from '../../kube/objects.ts';
import { labelValue } from '../../kube/selectors.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Job, Pod } from '../../kube/types/index.ts';
import { FAILURES_ANNOTATION, readMark, withAnnotations } from '../marks.ts';
import type { Settings } from '../schema.ts';

export type Retry = Settings<'retryElsewhere'>;

export interface Failure {
  /** A node's name, or the value of its label under the topology key. */
  readonly place: string;
  /** The completion index, with `scope: Index`. */
  readonly index?: string;
  /** When the pod was made, in milliseconds since 1970. */
  readonly at: number;
}

const DEFAULT_MAX_AVOIDED = 10;
/** Keeps the annotation small, whatever the number of indexes. */
const MOST_RECORDED = 200;

export function topologyKeyOf(retry: Retry): string {
  return retry.topologyKey ?? HOSTNAME_LABEL;
}

export function jobOf(pod: Pod, view: View): Job | undefined {
  const controller = findController(view, pod);
  return controller && isKind(controller, 'Job') ? controller : undefined;
}

function indexOf(pod: Pod, retry: Retry): string | undefined {
  return retry.scope === 'Index' ? pod.metadata.annotations?.['batch.kubernetes.io/job-completion-index'] : undefined;
}

/** An eviction, a preemption or a deletion says nothing about the hardware. */
export function failedByItself(pod: Pod): boolean {
  return (
    pod.status?.phase === 'Failed' &&
    pod.status.reason !== 'Evicted' &&
    !isDeleting(pod) &&
    findCondition(pod, 'DisruptionTarget')?.status !== 'True'
  );
}

function failureOf(pod: Pod, retry: Retry, view: View): Failure | undefined {
  const { nodeName } = pod.spec;
  if (!nodeName || !failedByItself(pod)) return undefined;
  const key = topologyKeyOf(retry);
  const place = key === HOSTNAME_LABEL ? nodeName : labelValue(view.get('Node', nodeName)?.metadata.labels, key);
  const at = parseTimestamp(pod.metadata.creationTimestamp) ?? 0;
  return place === undefined ? undefined : { place, index: indexOf(pod, retry), at };
}

function isFailure(value: unknown): value is Failure {
  return isJsonObject(value) && typeof value.place === 'string' && typeof value.at === 'number';
}

export function recordedFailures(job: Job, retry: Retry): Failure[] {
  const { topologyKey, failures } = readMark(job, FAILURES_ANNOTATION);
  return topologyKey === topologyKeyOf(retry) && Array.isArray(failures) ? failures.filter(isFailure) : [];
}

/** The latest first. The record outlives failed pods and their nodes; the pods cover the time until it is written. */
export function failuresOf(job: Job, retry: Retry, view: View): Failure[] {
  const seen = view.controlledBy('Pod', job).flatMap((pod) => failureOf(pod, retry, view) ?? []);
  const latest = new Map<string, Failure>();
  for (const failure of [...recordedFailures(job, retry), ...seen].sort((a, b) => b.at - a.at)) {
    const key = `${failure.place}/${failure.index}`;
    if (!latest.has(key)) latest.set(key, failure);
  }
  return [...latest.values()].slice(0, MOST_RECORDED);
}

export function withFailures(job: Job, retry: Retry, failures: readonly Failure[]): Job {
  const record = failures.length > 0 ? JSON.stringify({ topologyKey: topologyKeyOf(retry), failures }) : undefined;
  return withAnnotations(job, { [FAILURES_ANNOTATION]: record });
}

export function placesToAvoid(pod: Pod, retry: Retry, failures: readonly Failure[]): string[] {
  const index = indexOf(pod, retry);
  const places = failures.filter((failure) => index === undefined || failure.index === index).map(({ place }) => place);
  return unique(places).slice(0, retry.maxAvoided ?? DEFAULT_MAX_AVOIDED);
}
