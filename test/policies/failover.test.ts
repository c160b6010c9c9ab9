import { describe, expect, test } from 'vitest';
import { daemonSet, deployment, job, node, nodes, pod, statefulSet } from '../support/builders.ts';
import { marksIn, play, policy } from './support.ts';

const failover = policy('p', { failover: { tolerationSeconds: 30 } });
const fail = { at: '2m', fail: { hosting: 'deployment/web' } };
const limits = ({ spec }: any) =>
  spec.tolerations
    .filter(({ key }: any) => /not-ready|unreachable/.test(key))
    .map(({ tolerationSeconds }: any) => tolerationSeconds);

describe('failover', () => {
  const downtime = (objects: object[], steps: object[] = []) =>
    play([...nodes(3), ...objects], { steps: [...steps, fail], until: '15m' }).workload('web').downtimeSeconds;

  test('saves the 270 seconds between its limit and the default, and none of the detection', () => {
    const faster = downtime([failover, deployment('web')]);
    expect(downtime([deployment('web')]) - faster).toBe(270);
    expect(faster).toBeGreaterThan(30 + 40);
  });

  test('covers pods that were running before the policy', () => {
    expect(downtime([deployment('web')], [{ at: '1m', apply: failover }])).toBe(
      downtime([failover, deployment('web')]),
    );
  });

  test.each([
    ['ToleratesForEver', deployment('web', 1, { tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] })],
    ['NoController', pod('web')],
    ['StatefulSet', statefulSet('web')],
    ['Job', job('web', { backoffLimit: 0 })],
  ])('leaves a pod that an eviction could only hurt on its node through a short outage: %s', (reason, workload) => {
    const steps = [
      { at: '1m', fail: 'n1' },
      { at: '170s', recover: 'n1' },
    ];
    const run = play([...nodes(1), failover, workload], {
      pods: [{ runFor: '1h' }],
      steps: [{ at: '30s', apply: node('n2') }, ...steps],
    });
    expect(run.workload('web')).toMatchObject({ ready: 1, created: 1 });
    expect(run.status('p').notes).toMatchObject([{ reason }]);
  });

  test('hurries a Job that does not count evictions, and never lengthens a limit that a pod has chosen', () => {
    const podFailurePolicy = { rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }] };
    const tolerations = [
      { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 5 },
    ];
    const limitsOf = (workload: object) =>
      limits(play([...nodes(1), failover, workload], { until: '20s' }).pods('web')[0]).sort();
    expect(limitsOf(job('web', { podFailurePolicy }))).toEqual([30, 30]);
    expect(limitsOf(deployment('web', 1, { tolerations }))).toEqual([30, 5]);
  });

  test('gives an unlimited toleration back to a pod from which the first release took it', () => {
    const keys = ['not-ready', 'unreachable'].map((name) => `node.kubernetes.io/${name}`);
    const tolerations = keys.map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 30 }));
    const annotations = { 'stowage.dev/failover': JSON.stringify(Object.fromEntries(keys.map((key) => [key, null]))) };
    const run = play([
      ...nodes(1),
      failover,
      deployment('web', 1, { tolerations }, { spec: { template: { metadata: { annotations } } } }),
    ]);
    expect([limits(run.pods('web')[0]), marksIn(run.objects)]).toEqual([[undefined, undefined], []]);
  });

  test('replaces both default tolerations, and gives them back with the policy', () => {
    const objects = [...nodes(1), failover, deployment('web')];
    expect(limits(play(objects).pods('web')[0])).toEqual([30, 30]);
    const after = play(objects, { steps: [{ at: '1m', delete: 'placementpolicy/p' }] });
    expect(limits(after.pods('web')[0])).toEqual([300, 300]);
    expect(marksIn(after.objects)).toEqual([]);
  });

  test("leaves a DaemonSet's pods without a limit, and says so", () => {
    const run = play([
      ...nodes(1),
      policy('p', { namespaceSelector: {}, failover: {} }, null),
      daemonSet('logs'),
      statefulSet('db'),
    ]);
    expect(limits(run.pods('logs')[0])).toEqual([undefined, undefined]);
    expect(run.notes('p')).toEqual(['DaemonSet default/daemonset/logs', 'StatefulSet default/statefulset/db']);
  });
});
