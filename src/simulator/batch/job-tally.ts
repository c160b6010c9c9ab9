import { sumOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { formatDuration, MINUTE, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Job, Pod } from '../../kube/types/index.ts';
import { Indexes } from './indexes.ts';
import { earlierFailures, failureAction, hasFailed, indexOf, isTracked } from './job-pods.ts';

const FIRST_RETRY_DELAY = 10 * SECOND;
const LONGEST_RETRY_DELAY = 10 * MINUTE;

interface Backoff {
  readonly failures: number;
  readonly until: number;
}

/** By index; a Job without per-index limits has one back-off for all its pods. */
export type Backoffs = ReadonlyMap<number | 'all', Backoff>;

/** A Job's counts: its status, and the pods that have ended since. */
export interface Tally {
  succeeded: number;
  failed: number;
  readonly completedIndexes: Indexes;
  readonly failedIndexes: Indexes;
  readonly backoffs: Map<number | 'all', Backoff>;
  /** The pods that were counted just now. */
  readonly ended: Pod[];
  /** The one whose failure fails the whole Job. */
  fatal?: Pod;
}

export interface Ending {
  readonly type: 'Complete' | 'Failed';
  readonly reason: string;
  readonly message: string;
}

function backoffAfter(failures: number, now: number): Backoff {
  return { failures, until: now + Math.min(LONGEST_RETRY_DELAY, FIRST_RETRY_DELAY * 2 ** Math.max(0, failures - 1)) };
}

function countFailure(job: Job, pod: Pod, tally: Tally, now: number): void {
  const action = failureAction(job, pod);
  const index = indexOf(pod);
  const limit = job.spec.backoffLimitPerIndex;
  const counts = action === 'Ignore' ? 0 : 1;
  tally.failed += counts;
  if (action === 'FailJob') tally.fatal ??= pod;
  if (limit === undefined || index === undefined) {
    tally.backoffs.set('all', backoffAfter((tally.backoffs.get('all')?.failures ?? 0) + 1, now));
    return;
  }
  const failures = earlierFailures(pod) + counts;
  if (action === 'FailIndex' || failures > limit) tally.failedIndexes.add(index);
  else tally.backoffs.set(index, backoffAfter(failures, now));
}

/** Only pods that still have the finalizer are new, so a snapshot's pods are not counted again. */
export function tallyOf(job: Job, pods: readonly Pod[], backoffs: Backoffs | undefined, now: number): Tally {
  const { status = {} } = job;
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? {};
  const tally: Tally = {
    succeeded: (status.succeeded ?? 0) + succeeded.length,
    failed: (status.failed ?? 0) + failed.length,
    completedIndexes: new Indexes(status.completedIndexes),
    failedIndexes: new Indexes(status.failedIndexes),
    backoffs: new Map(backoffs),
    ended: pods.filter((pod) => isTracked(pod) && (pod.status?.phase === 'Succeeded' || hasFailed(job, pod))),
  };
  const halfCounted = new Set<string | undefined>([...succeeded, ...failed]);
  for (const pod of tally.ended.filter(({ metadata }) => !halfCounted.has(metadata.uid))) {
    const index = indexOf(pod);
    if (hasFailed(job, pod)) countFailure(job, pod, tally, now);
    else {
      tally.backoffs.delete('all');
      tally.succeeded++;
      if (index === undefined) continue;
      tally.completedIndexes.add(index);
      tally.backoffs.delete(index);
    }
  }
  if (job.spec.completionMode === 'Indexed') tally.succeeded = tally.completedIndexes.size;
  return tally;
}

/** When the Job's active deadline passes; infinity if it has none, or is not running. */
export function deadlineOf({ spec, status }: Job): number {
  const start = parseTimestamp(status?.startTime);
  return spec.suspend || start === undefined || spec.activeDeadlineSeconds === undefined
    ? Number.POSITIVE_INFINITY
    : start + spec.activeDeadlineSeconds * SECOND;
}

function restartsOf({ status }: Pod): number {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return sumOf(containers, ({ restartCount = 0 }) => restartCount);
}

function failure(job: Job, tally: Tally, active: readonly Pod[], isOverdue: boolean): [string, string] | undefined {
  const { backoffLimit = 6, maxFailedIndexes, completions = 0, activeDeadlineSeconds = 0, template } = job.spec;
  const lost = tally.failedIndexes.size;
  const limit = `its backoffLimit is ${backoffLimit}`;
  const restarts = template.spec.restartPolicy === 'OnFailure' ? sumOf(active, restartsOf) : 0;
  if (tally.fatal) return ['PodFailurePolicy', `the failure of ${tally.fatal.metadata.name} matches a FailJob rule`];
  if (tally.failed > backoffLimit)
    return ['BackoffLimitExceeded', `${counted(tally.failed, 'pod')} failed, and ${limit}`];
  if (restarts >= Math.max(1, backoffLimit))
    return ['BackoffLimitExceeded', `its containers restarted ${counted(restarts, 'time')}, and ${limit}`];
  if (isOverdue)
    return ['DeadlineExceeded', `its deadline of ${formatDuration(activeDeadlineSeconds * SECOND)} has passed`];
  const indexes = `${counted(lost, 'index', 'indexes')} failed`;
  if (lost > (maxFailedIndexes ?? lost))
    return ['MaxFailedIndexesExceeded', `${indexes}, and only ${maxFailedIndexes} may`];
  return lost > 0 && lost + tally.succeeded >= completions ? ['FailedIndexes', indexes] : undefined;
}

function meetsSuccessPolicy({ spec }: Job, { completedIndexes }: Tally): boolean {
  return (spec.successPolicy?.rules ?? []).some(({ succeededIndexes, succeededCount }) => {
    const wanted = succeededIndexes === undefined ? completedIndexes : new Indexes(succeededIndexes);
    return wanted.countShared(completedIndexes) >= (succeededCount ?? wanted.size);
  });
}

/** How the Job ends, once that is certain. */
export function endingOf(job: Job, tally: Tally, active: readonly Pod[], isOverdue: boolean): Ending | undefined {
  const failed = failure(job, tally, active, isOverdue);
  if (failed) return { type: 'Failed', reason: failed[0], message: failed[1] };
  const message = `${counted(tally.succeeded, 'pod')} succeeded`;
  if (meetsSuccessPolicy(job, tally)) return { type: 'Complete', reason: 'SuccessPolicy', message };
  return active.length === 0 && tally.succeeded >= (job.spec.completions ?? 1)
    ? { type: 'Complete', reason: 'CompletionsReached', message }
    : undefined;
}
