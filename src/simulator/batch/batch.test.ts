import { describe, expect, test } from 'vitest';
import { job, node, nodes, patched } from '../../../test/support/builders.ts';
import { played } from '../../../test/support/played.ts';
import { formatTimestamp, parseTimestamp } from '../../kube/time.ts';
import { parseSchedule } from './cron.ts';

const podsOf = ({ objects }: any) => objects.filter(({ kind }: any) => kind === 'Pod');

describe('Job', () => {
  test('a snapshot resumes without counting its finished pods again', () => {
    const { objects } = played([node('n1'), job('work', { completions: 4 })], { until: '150s' });
    expect(played([], {}, [...objects]).workload('work')).toMatchObject({
      succeeded: 4,
      created: 4,
      condition: 'Complete',
    });
  });

  test('a finished pod that a drain removes was still made only once', () => {
    const run = played([node('n1'), job('work')], { steps: [{ at: '5m', drain: 'n1' }] });
    expect(run.workload('work')).toMatchObject({ created: 1, succeeded: 1, longestWaitSeconds: 0 });
  });

  test('retries wait 10s, 20s and 40s', () => {
    const run = played([node('n1'), job('work', { backoffLimit: 3 })], { pods: [{ failsOn: {} }] });
    expect(run.said('BackOff').map((message) => /\d+s/.exec(message)?.[0])).toEqual(['10s', '20s', '40s']);
    expect(run.workload('work')).toMatchObject({ failed: 4, condition: 'BackoffLimitExceeded' });
  });

  test.each([
    ['TerminatingOrFailed', 30],
    ['Failed', 55],
  ])('with podReplacementPolicy %s an evicted pod is replaced at %is', (podReplacementPolicy, at) => {
    const spec = { pods: [{ shutdown: '25s' }], steps: [{ at: '20s', drain: { hosting: 'job/work' } }] };
    const { timeline } = played([...nodes(2), job('work', { podReplacementPolicy })], spec);
    expect(timeline.findLast(({ reason }) => reason === 'Created')?.at).toBe(at);
  });

  test.each([
    ['its Job', { delete: 'job/work' }, 0],
    ['its node', { remove: { hosting: 'job/work' } }, 1],
  ])('no pod is held by the finalizer when %s is deleted', (_, step, left) => {
    const objects = [...nodes(2), job('work', { podReplacementPolicy: 'Failed' })];
    const pods = podsOf(played(objects, { steps: [{ at: '20s', ...step }] }));
    expect(pods.map(({ metadata }: any) => metadata.finalizers)).toEqual(Array(left).fill(undefined));
  });

  test('a success policy stops the other indexes, which do not count as failed', () => {
    const spec = {
      completionMode: 'Indexed',
      completions: 2,
      parallelism: 2,
      successPolicy: { rules: [{ succeededIndexes: '0' }] },
    };
    const follower = {
      selector: { matchLabels: { 'batch.kubernetes.io/job-completion-index': '1' } },
      runFor: 'never',
    };
    expect(played([node('n1'), job('work', spec)], { pods: [follower] }).workload('work')).toMatchObject({
      succeeded: 1,
      failed: 0,
      ready: 0,
      condition: 'Complete',
    });
  });
});

test.each(['NonIndexed', 'Indexed'])('a %s Job that takes hours comes to its end', (completionMode) => {
  const long = patched(job('long'), { spec: { completions: 400, parallelism: 2, completionMode } });
  const run = played([node('n1'), long]);
  expect(run.workload('long')).toMatchObject({ succeeded: 400, created: 400, condition: 'Complete' });
  expect(run.notModelled).toEqual([]);
});

describe('CronJob', () => {
  const cronJob = (spec = {}) => ({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'report' },
    spec: { schedule: '*/10 * * * *', jobTemplate: { spec: job('report').spec }, ...spec },
  });

  test('with cronJobsEnabled off it runs only when triggered', () => {
    const spec = { cluster: { cronJobsEnabled: false }, steps: [{ at: '1m', trigger: 'cronjob/report' }], until: '1h' };
    expect(played([node('n1'), cronJob()], spec).workloads).toMatchObject([
      { workload: 'job/report-manual-1', succeeded: 1 },
    ]);
  });

  test('one that already exists starts its runs at time 0', () => {
    const run = played([], { until: '25m' }, [node('n1'), cronJob()]);
    expect(run.workloads).toHaveLength(2);
  });

  test('its schedule is read in its time zone', () => {
    const runsIn = (timeZone) => played([node('n1'), cronJob({ schedule: '30 1 * * *', timeZone })], { until: '1h' });
    expect(runsIn('Europe/Oslo').workloads).toHaveLength(1);
    expect(runsIn('Etc/UTC').workloads).toHaveLength(0);
    expect(runsIn('Europe/Nowhere').notModelled[0]?.message).toMatch(/Europe\/Nowhere cannot be read/);
  });

  // The 1st of January 2026 is a Thursday.
  test.each([
    ['* * * * *', '2026-01-01T00:01:00Z'],
    ['5/20 9-17 * * mon-wed', '2026-01-05T09:05:00Z'],
    ['0 0 13 * 5', '2026-01-02T00:00:00Z'],
    ['0 0 29 FEB ?', '2028-02-29T00:00:00Z'],
    ['0 0 */10 * 6', '2026-01-03T00:00:00Z'],
    ['0 0 */1 * 6', '2026-01-03T00:00:00Z'],
    ['0 0 ? * SUN', '2026-01-04T00:00:00Z'],
    ['@midnight', '2026-01-02T00:00:00Z'],
    ['@weekly', '2026-01-04T00:00:00Z'],
    ['@every 90m', '2026-01-01T01:30:00Z'],
  ])('"%s" next runs at %s', (schedule, next) => {
    expect(formatTimestamp(parseSchedule(schedule)?.(parseTimestamp('2026-01-01T00:00:00Z') ?? 0) ?? 0)).toBe(next);
  });

  test.each(['61 * * * *', '* * * *', '*/0 * * * *', '@often', '0 0 L * *', '0 0 * * 5#2', '0 * * * * *'])(
    '"%s" is no schedule',
    (schedule) => {
      expect(parseSchedule(schedule)).toBeUndefined();
    },
  );
});
