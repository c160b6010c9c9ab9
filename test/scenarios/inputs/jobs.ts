import { job, node, nodes } from '../../support/builders.ts';
import { forApp, on, type Probe, prefers, QUICK } from './probe.ts';

function everyMinute(name: string, spec: object) {
  const jobTemplate = { spec: job(name).spec };
  return {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name, namespace: 'default' },
    spec: { schedule: '* * * * *', jobTemplate, ...spec },
  };
}

const INDEXED = { completionMode: 'Indexed', completions: 3, parallelism: 3 };
const onExitOne = (action: string) => ({ rules: [{ action, onExitCodes: { operator: 'In', values: [1] } }] });
const IGNORE_DISRUPTIONS = { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] };

export const JOBS: Record<string, Probe> = {
  'cronjob-concurrency': {
    about:
      'Forbid starts a missed run as soon as the last one ends, unless its starting deadline has passed. Replace deletes the running Job, and old Jobs go beyond the history limit.',
    objects: [
      node('n1'),
      everyMinute('brief', { successfulJobsHistoryLimit: 2 }),
      everyMinute('overlapping', {}),
      everyMinute('forbidden', { concurrencyPolicy: 'Forbid' }),
      everyMinute('punctual', { concurrencyPolicy: 'Forbid', startingDeadlineSeconds: 10 }),
      everyMinute('replaced', { concurrencyPolicy: 'Replace' }),
      everyMinute('suspended', { suspend: true }),
    ],
    spec: { pods: [forApp('brief', { runFor: '20s' }), { ...QUICK, runFor: '80s' }], steps: [], until: '3m35s' },
  },
  'indexed-job-failure-policy': {
    about:
      'A pod failure policy fails a Job or an index at the first exit, and Ignore lets a Job outlive a drain that uses up another’s retries.',
    objects: [
      ...nodes(3),
      job('fail-job', { ...INDEXED, parallelism: 1, podFailurePolicy: onExitOne('FailJob') }, on('n1')),
      job('fail-index', { ...INDEXED, backoffLimitPerIndex: 3, podFailurePolicy: onExitOne('FailIndex') }, on('n1')),
      job('per-index', { ...INDEXED, backoffLimitPerIndex: 1 }, on('n1')),
      job('few-failures', { ...INDEXED, parallelism: 1, backoffLimitPerIndex: 0, maxFailedIndexes: 1 }, on('n1')),
      job('ignoring', { ...INDEXED, backoffLimit: 0, podFailurePolicy: IGNORE_DISRUPTIONS }, prefers('n2')),
      job('counting', { ...INDEXED, backoffLimit: 0 }, prefers('n2')),
    ],
    spec: {
      pods: [
        forApp('ignoring', { runFor: '15s' }),
        forApp('counting', { runFor: '15s' }),
        { ...QUICK, runFor: '2s', failsOn: {} },
      ],
      steps: [{ at: '10s', drain: 'n2' }],
      until: '90s',
    },
  },
  'job-lifecycle': {
    about:
      'Completions run in waves. Suspending deletes pods without counting them as failed, a deleted Job takes its pods along, and a finished one goes after its time to live.',
    objects: [
      node('n1'),
      job('waves', { completions: 5, parallelism: 2 }),
      job('queue', { parallelism: 3 }),
      job('resumed', { completions: 2, parallelism: 2 }),
      job('deleted', { parallelism: 2 }),
      job('expired', { ttlSecondsAfterFinished: 5 }),
      job('kept', { ttlSecondsAfterFinished: 600 }),
    ],
    spec: {
      pods: [{ ...QUICK, runFor: '15s' }],
      steps: [
        { at: '8s', patch: { target: 'job/resumed', merge: { spec: { suspend: true } } } },
        { at: '8s', delete: 'job/deleted' },
        { at: '20s', patch: { target: 'job/resumed', merge: { spec: { suspend: false } } } },
      ],
      until: '50s',
    },
  },
  'job-replacement': {
    about:
      'An evicted Job pod counts as failed, and is replaced after a back-off: while it still stops, or only once it has. A success policy ends a Job early.',
    objects: [
      ...nodes(2),
      job('eager', {}, prefers('n1')),
      job('patient', { podReplacementPolicy: 'Failed' }, prefers('n1')),
      job('leader', { ...INDEXED, parallelism: 1, successPolicy: { rules: [{ succeededCount: 2 }] } }, on('n2')),
    ],
    spec: {
      pods: [forApp('leader', { runFor: '5s' }), { ...QUICK, shutdown: '20s', runFor: '10m' }],
      steps: [{ at: '10s', drain: 'n1' }],
      until: '55s',
    },
  },
};
