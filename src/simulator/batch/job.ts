import { countOf, sumOf } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onControlled, RETRY, wakeAt } from '../../control/reconciler.ts';
import { findController } from '../../control/workloads.ts';
import { event, remove, updateStatus, type Writes, warning } from '../../control/writes.ts';
import { controllerOf, findCondition, isDeleting, keyOf, referenceTo, withCondition } from '../../kube/objects.ts';
import { isActive, isFinished, isReady } from '../../kube/pods.ts';
import { formatDuration, formatTimestamp, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Condition, Job, Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { DEFAULT_BEHAVIOUR } from '../settings.ts';
import type { Controller, World } from '../world.ts';
import { indexOf, isTracked, openPods, release, startPods, type Work } from './job-pods.ts';
import { type Backoffs, deadlineOf, type Ending, endingOf, type Tally, tallyOf } from './job-tally.ts';

/** By the Job's uid. */
const BACKOFFS = new Slot<Backoffs>();
/** The condition that a Job has while the last of its pods stop. */
const INTERIM = { Complete: 'SuccessCriteriaMet', Failed: 'FailureTarget' } as const;
const NEVER = Number.POSITIVE_INFINITY;

function holding(job: Job, type: string): Condition | undefined {
  const condition = findCondition(job, type);
  return condition?.status === 'True' ? condition : undefined;
}

/** The Job's Complete or Failed condition. */
export function finishOf(job: Job): Condition | undefined {
  return holding(job, 'Complete') ?? holding(job, 'Failed');
}

export function isManagedElsewhere({ spec }: Job): boolean {
  return spec.managedBy !== undefined && spec.managedBy !== 'kubernetes.io/job-controller';
}

function decidedEnding(job: Job): Ending | undefined {
  const type = (['Failed', 'Complete'] as const).find((candidate) => holding(job, INTERIM[candidate]));
  const { reason = '', message = '' } = (type && holding(job, INTERIM[type])) ?? {};
  return type && { type, reason, message };
}

function withJobCondition(job: Job, condition: Condition, now: number): Job {
  if (findCondition(job, condition.type)?.status === condition.status) return job;
  const conditions = withCondition(job.status?.conditions, { ...condition, lastTransitionTime: formatTimestamp(now) });
  return { ...job, status: { ...job.status, conditions } };
}

/** The active deadline counts from the start, and again from each resumption. */
function withSuspension(job: Job, now: number): Job {
  if (job.spec.suspend)
    return withJobCondition(job, { type: 'Suspended', status: 'True', reason: 'JobSuspended' }, now);
  const started = { ...job, status: { ...job.status, startTime: formatTimestamp(now) } };
  if (!holding(job, 'Suspended')) return job.status?.startTime ? job : started;
  return withJobCondition(started, { type: 'Suspended', status: 'False', reason: 'JobResumed' }, now);
}

function isTerminating(pod: Pod): boolean {
  return isDeleting(pod) && !isFinished(pod);
}

function wantedPods({ spec }: Job, { succeeded }: Tally, active: number): number {
  const { parallelism = 1, completions, suspend } = spec;
  if (suspend) return 0;
  if (completions === undefined) return succeeded > 0 ? active : parallelism;
  return Math.max(0, Math.min(parallelism, completions - succeeded));
}

/** One entry for each pod that is still to run: its index, if the Job has indexes. */
function* openWork({ spec }: Job, tally: Tally, busy: readonly Pod[]): Generator<number | undefined> {
  while (spec.completionMode !== 'Indexed') yield undefined;
  const taken = new Set(busy.map(indexOf));
  for (let index = 0; index < (spec.completions ?? 0); ) {
    const open = tally.failedIndexes.nextMissing(tally.completedIndexes.nextMissing(index));
    if (open === index && !taken.has(index)) yield index;
    index = Math.max(open, index + 1);
  }
}

/** Starts and stops pods. Returns when a back-off ends, or undefined if a pod was refused. */
function* managePods(world: World, job: Job, tally: Tally, pods: readonly Pod[]): Writes<number | undefined> {
  const active = pods.filter(isActive);
  const wanted = wantedPods(job, tally, active.length);
  const progress = (pod: Pod): number => (pod.spec.nodeName ? 1 : 0) + (isReady(pod) ? 1 : 0);
  for (const pod of active.toSorted((a, b) => progress(b) - progress(a)).slice(wanted)) {
    // Without the finalizer it is not counted as a failure.
    yield* release(pod);
    yield remove(pod);
  }
  const busy = job.spec.podReplacementPolicy === 'Failed' ? [...active, ...pods.filter(isTerminating)] : active;
  let missing = wanted - busy.length;
  let next = NEVER;
  const work: Work[] = [];
  for (const index of openWork(job, tally, busy)) {
    if (missing-- <= 0) break;
    const { failures = 0, until = 0 } = tally.backoffs.get(index ?? 'all') ?? tally.backoffs.get('all') ?? {};
    if (until > world.now) next = Math.min(next, until);
    else work.push({ index, failures });
  }
  if (!(yield* startPods(world, job, work))) return undefined;
  if (next < NEVER && tally.ended.length > 0)
    yield event(job, 'BackOff', `${referenceTo(job)} waits ${formatDuration(next - world.now)} before it tries again`);
  return next;
}

/** Stops what still runs. The Job has its final condition only when all of that has stopped. */
function* conclude(world: World, job: Job, { type, reason, message }: Ending, tally: Tally): Writes<Job> {
  for (const pod of openPods(world, job)) {
    if (isTracked(pod)) {
      if (type === 'Failed') tally.failed++;
      yield* release(pod);
    }
    if (isActive(pod)) yield remove(pod);
  }
  const condition = { status: 'True', reason, message };
  const ending = withJobCondition(job, { type: INTERIM[type], ...condition }, world.now);
  if (openPods(world, job).some(isTerminating)) return ending;
  const ended = withJobCondition(ending, { type, ...condition }, world.now);
  if (type === 'Failed') {
    yield warning(job, reason, `${referenceTo(job)} fails: ${message}`);
    return ended;
  }
  yield event(job, 'Completed', `${referenceTo(job)} is complete: ${message}`);
  return { ...ended, status: { ...ended.status, completionTime: formatTimestamp(world.now) } };
}

function withCounts(job: Job, tally: Tally, pods: readonly Pod[]): Job {
  const counts = {
    active: countOf(pods, isActive) || undefined,
    ready: countOf(pods, (pod) => isActive(pod) && isReady(pod)),
    terminating: countOf(pods, isTerminating),
    succeeded: tally.succeeded || undefined,
    failed: tally.failed || undefined,
    completedIndexes: tally.completedIndexes.format(),
    failedIndexes: tally.failedIndexes.format(),
  };
  return { ...job, status: { ...job.status, ...counts, uncountedTerminatedPods: undefined } };
}

function* sync(world: World, stored: Job): Writes<Outcome> {
  const { now } = world;
  const { uid = '' } = stored.metadata;
  const backoffs = world.memory(BACKOFFS);
  let job = withSuspension(stored, now);
  const tally = tallyOf(job, openPods(world, job), backoffs.get(uid), now);
  for (const pod of tally.ended) yield* release(pod);
  if (tally.ended.length > 0) backoffs.set(uid, tally.backoffs);
  const pods = openPods(world, job);
  const deadline = world.settings.cluster.jobTimersEnabled ? deadlineOf(job) : NEVER;
  const ending = decidedEnding(job) ?? endingOf(job, tally, pods.filter(isActive), now >= deadline);
  let outcome = DONE;
  if (ending) job = yield* conclude(world, job, ending, tally);
  else {
    const next = yield* managePods(world, job, tally, pods);
    if (next !== undefined) outcome = wakeAt(Math.min(next, deadline));
    else outcome = deadline < NEVER ? { next: 'poll', every: SECOND, orAt: deadline } : RETRY;
  }
  yield* updateStatus(withCounts(job, tally, openPods(world, job)));
  return outcome;
}

function* expire(world: World, job: Job, { lastTransitionTime }: Condition): Writes<Outcome> {
  const { ttlSecondsAfterFinished: ttl } = job.spec;
  if (ttl === undefined || !world.settings.cluster.jobTimersEnabled) return DONE;
  const due = (parseTimestamp(lastTransitionTime) ?? world.start) + ttl * SECOND;
  if (world.now < due) return wakeAt(due);
  yield event(job, 'Expired', `${referenceTo(job)} is deleted ${formatDuration(ttl * SECOND)} after it finished`);
  yield remove(job);
  return DONE;
}

/** How long the Jobs' remaining pods may take, if they have to run one at a time. */
export function remainingJobTime({ view, settings }: World): number {
  const lives = [DEFAULT_BEHAVIOUR, ...settings.pods].map(({ startup, runFor }) => startup + runFor);
  const left = sumOf(view.list('Job'), (job) =>
    finishOf(job) ? 0 : Math.max(0, (job.spec.completions ?? 1) - (job.status?.succeeded ?? 0)),
  );
  return left * Math.max(...lives.filter(Number.isFinite));
}

export const jobController: Controller = {
  name: 'Job',
  triggers: [
    on('Job', ({ key, before, after }) => (before?.spec !== after?.spec || (after && finishOf(after)) ? [key] : [])),
    onControlled('Pod', 'Job'),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const job = world.view.get('Job', key);
    if (!job || isManagedElsewhere(job)) return DONE;
    const finish = finishOf(job);
    return yield* finish ? expire(world, job, finish) : sync(world, job);
  },
};

/** Lets go of a pod that is being deleted and that no Job will count. The key is the pod's. */
export const jobOrphanController: Controller = {
  name: 'Job orphans',
  triggers: [
    on('Pod', ({ key, after }) => (after && isDeleting(after) && isTracked(after) ? [key] : [])),
    on('Job', ({ before, after }, view) => (before && !after ? view.controlledBy('Pod', before).map(keyOf) : [])),
  ],
  *reconcile(key, { view }): Writes<Outcome> {
    const pod = view.get('Pod', key);
    if (!pod || !isTracked(pod)) return DONE;
    const job = findController(view, pod) as Job | undefined;
    if (!job || job.metadata.uid !== controllerOf(pod)?.uid || finishOf(job) || isManagedElsewhere(job))
      yield* release(pod);
    return DONE;
  },
};
