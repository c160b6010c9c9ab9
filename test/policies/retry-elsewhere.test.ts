import { describe, expect, test } from 'vitest';
import { job, node, patched, pod } from '../support/builders.ts';
import { marksIn, play, policy } from './support.ts';

const retry = (settings = {}) => policy('p', { retryElsewhere: settings }, 'load');
/** Roomy, so that the scheduler likes it best. */
const bad = (name: string, cpu = '64') => node(name, { cpu, labels: { cpu: 'old' } });
const good = (name: string, cpu = '4') => node(name, { cpu, labels: { cpu: 'new' } });
const pods = [{ startup: '1s', runFor: '5s', failsOn: { matchLabels: { cpu: 'old' } } }];
const load = (spec = {}, podSpec = {}) => job('load', { backoffLimit: 2, ...spec }, { cpu: '1', ...podSpec });
const played = (objects: object[], steps: object[] = []) => play(objects, { pods, steps, until: '10m' });
const attempts = (run: ReturnType<typeof play>) => run.pods('load').map(({ spec }) => spec.nodeName);

describe('retryElsewhere', () => {
  test('the second attempt avoids the node where the first failed', () => {
    expect(played([bad('bad'), good('good'), load()]).workload('load').condition).toBe('BackoffLimitExceeded');
    const run = played([bad('bad'), good('good'), retry(), load()]);
    expect(attempts(run)).toEqual(['bad', 'good']);
    expect(run.workload('load').condition).toBe('Complete');
    expect(run.status('p').capabilities[0].summary).toBe('Watches 1 Job, and avoids bad.');
  });

  test('goes by the name of a node whose hostname label differs', () => {
    const renamed = patched(bad('bad'), { metadata: { labels: { 'kubernetes.io/hostname': 'ip-10-0-0-1' } } });
    expect(attempts(played([renamed, good('good'), retry(), load()]))).toEqual(['bad', 'good']);
  });

  test('with a topologyKey it avoids that kind of hardware, even once the failed pod and its node are gone', () => {
    const objects = [
      bad('bad-1'),
      bad('bad-2', '32'),
      good('good'),
      retry({ topologyKey: 'cpu' }),
      load({ backoffLimit: 1 }),
    ];
    const steps = [
      { at: '8s', patch: { target: 'job/load', merge: { spec: { suspend: true } } } },
      { at: '9s', remove: 'bad-1' },
      { at: '3m', patch: { target: 'job/load', merge: { spec: { suspend: false } } } },
    ];
    expect(attempts(played(objects, steps))).toEqual(['good']);
  });

  test("adds the exclusion to each of the pod's own terms", () => {
    const nodeSelectorTerms = ['new', 'old'].map((value) => ({
      matchExpressions: [{ key: 'cpu', operator: 'In', values: [value] }],
    }));
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    expect(attempts(played([bad('bad'), good('good'), retry(), load({}, { affinity })]))).toEqual(['bad', 'good']);
  });

  test('with no other node that is large enough, attempts go on rather than stay Pending', () => {
    const run = played([bad('bad'), good('tiny', '500m'), retry(), load()]);
    expect(attempts(run)).toEqual(['bad', 'bad', 'bad']);
    expect(run.notes('p')).toEqual(['NowhereElse default/job/load']);
  });

  test('with the other nodes full, attempts go on rather than stay Pending', () => {
    const filler = pod('filler', { cpu: '4', nodeName: 'good' });
    expect(attempts(played([bad('bad'), good('good'), filler, retry(), load()]))).toEqual(['bad', 'bad', 'bad']);
  });

  test('forgets the oldest failures beyond maxAvoided', () => {
    const run = played([bad('bad-1'), bad('bad-2', '16'), good('good', '2'), retry({ maxAvoided: 1 }), load()]);
    expect(attempts(run)).toEqual(['bad-1', 'bad-2', 'bad-1']);
  });

  test('OnFailure moves only with restartInNewPod', () => {
    const objects = [bad('bad'), good('good'), load({}, { restartPolicy: 'OnFailure' })];
    expect(played([...objects, retry()]).events('RestartsInPlace')).toHaveLength(1);
    expect(attempts(played([...objects, retry({ restartInNewPod: true })]))).toEqual(['bad', 'good']);
  });

  test.each([
    ['Job', 1],
    ['Index', 3],
  ])('with the scope %s, three indexes fail %i times', (scope, failed) => {
    const indexed = load({ completionMode: 'Indexed', completions: 3, parallelism: 1, backoffLimit: 6 });
    expect(played([bad('bad'), good('good'), retry({ scope }), indexed]).workload('load')).toMatchObject({
      failed,
      succeeded: 3,
    });
  });

  test('an eviction is not blamed on the node', () => {
    const steps = [
      { at: '2s', drain: 'good' },
      { at: '8s', uncordon: 'good' },
    ];
    expect(marksIn(played([good('good'), retry(), load()], steps).objects)).toEqual([]);
  });

  test('Pending siblings feed the bad node, unless the policy lets us replace them', () => {
    const objects = [bad('bad', '1'), good('good', '1'), load({ parallelism: 6, completions: 6 })];
    const untouched = played([...objects, retry()]);
    expect(untouched.workload('load').condition).toBe('BackoffLimitExceeded');
    expect([untouched.events('PendingPods').length, untouched.events('Replaced').length]).toEqual([1, 0]);
    const replaced = played([...objects, retry({ replacePendingPods: true })]).workload('load');
    expect(replaced).toMatchObject({ condition: 'Complete', succeeded: 6, failed: 1 });
  });

  test.each(['{', '[]', '{"topologyKey":"kubernetes.io/hostname","failures":[null,7]}'])(
    'a record of %s does no harm',
    (text) => {
      const forged = patched(load(), { metadata: { annotations: { 'stowage.dev/failed-on': text } } });
      expect(attempts(played([bad('bad'), good('good'), retry(), forged]))).toEqual(['bad', 'good']);
    },
  );
});
