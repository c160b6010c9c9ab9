import { memoize } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onControlled, wakeAt } from '../../control/reconciler.ts';
import { event, remove, updateStatus, type Writes, warning } from '../../control/writes.ts';
import { controllerReference, referenceTo } from '../../kube/objects.ts';
import { formatTimestamp, MINUTE, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { CronJob, Job } from '../../kube/types/index.ts';
import { createFor } from '../controllers/pod-control.ts';
import type { Controller, World } from '../world.ts';
import { latestRun, parseSchedule } from './cron.ts';
import { finishOf } from './job.ts';

export const scheduleOf = memoize((spec: CronJob['spec']) => parseSchedule(spec.schedule, spec.timeZone));

function jobFrom(cronJob: CronJob, name: string): Job {
  const { metadata: { labels, annotations } = {}, spec } = cronJob.spec.jobTemplate;
  const { namespace } = cronJob.metadata;
  const metadata = { name, namespace, labels, annotations, ownerReferences: [controllerReference(cronJob)] };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec };
}

function* start(world: World, cronJob: CronJob, name: string): Writes<void> {
  const job = jobFrom(cronJob, name);
  yield event(cronJob, 'SuccessfulCreate', `${referenceTo(cronJob)} starts ${referenceTo(job)}`);
  yield* createFor(world, cronJob, job);
}

/** As `kubectl create job --from`. Returns the Job, which is NAME-manual-1 the first time. */
export function triggerCronJob(world: World, cronJob: CronJob): Job | undefined {
  const { name, namespace } = cronJob.metadata;
  for (let number = 1; ; number++) {
    const jobName = `${name}-manual-${number}`;
    if (world.view.get('Job', `${namespace}/${jobName}`)) continue;
    world.perform(start(world, cronJob, jobName));
    return world.view.get('Job', `${namespace}/${jobName}`);
  }
}

function* trimHistory({ spec }: CronJob, jobs: readonly Job[]): Writes<void> {
  const limits = { Complete: spec.successfulJobsHistoryLimit, Failed: spec.failedJobsHistoryLimit };
  const startOf = (job: Job): number => parseTimestamp(job.status?.startTime) ?? 0;
  for (const [type, limit] of Object.entries(limits)) {
    const newestFirst = jobs.filter((job) => finishOf(job)?.type === type).sort((a, b) => startOf(b) - startOf(a));
    for (const job of newestFirst.slice(limit ?? newestFirst.length)) yield remove(job);
  }
}

function* run(world: World, cronJob: CronJob, due: number, running: readonly Job[]): Writes<void> {
  const { concurrencyPolicy } = cronJob.spec;
  const [first] = running;
  if (first && concurrencyPolicy === 'Forbid') {
    const message = `${referenceTo(cronJob)} holds a run back: ${referenceTo(first)} is still running`;
    yield warning(cronJob, 'JobAlreadyActive', message);
    return;
  }
  for (const job of concurrencyPolicy === 'Replace' ? running : []) {
    yield event(job, 'Replaced', `${referenceTo(job)} is deleted to make way for the next run`);
    yield remove(job);
  }
  yield* start(world, cronJob, `${cronJob.metadata.name}-${Math.floor(due / MINUTE)}`);
  yield* updateStatus({ ...cronJob, status: { ...cronJob.status, lastScheduleTime: formatTimestamp(due) } });
}

export const cronJobController: Controller = {
  name: 'CronJob',
  triggers: [
    on('CronJob', ({ key, before, after }) => (before?.spec === after?.spec ? [] : [key])),
    onControlled('Job', 'CronJob'),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const cronJob = world.view.get('CronJob', key);
    if (!cronJob || !world.settings.cluster.cronJobsEnabled) return DONE;
    const { metadata, spec, status } = cronJob;
    const jobs = world.view.controlledBy('Job', cronJob);
    yield* trimHistory(cronJob, jobs);
    const schedule = scheduleOf(spec);
    if (spec.suspend || !schedule) return DONE;
    const last = parseTimestamp(status?.lastScheduleTime ?? metadata.creationTimestamp) ?? world.start;
    const tooLate = world.now - (spec.startingDeadlineSeconds ?? Number.POSITIVE_INFINITY) * SECOND;
    const due = latestRun(schedule, Math.max(last, tooLate), world.now);
    // A Job that was started by hand does not count against the concurrency policy.
    const running = jobs.filter(
      (job) => !finishOf(job) && /^-\d+$/.test(job.metadata.name.slice(metadata.name.length)),
    );
    if (due !== undefined) yield* run(world, cronJob, due, running);
    return wakeAt(schedule(world.now));
  },
};
