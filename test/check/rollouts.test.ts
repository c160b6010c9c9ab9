import { expect, test } from 'vitest';
import {
  apart,
  daemonSet,
  deployment,
  HOST,
  job,
  node,
  nodes,
  pod,
  statefulSet,
  template,
  ZONE,
} from '../support/builders.ts';
import { brief, errorsOf, findingsOf, strategy } from './support.ts';

const full = (patch = {}) => deployment('web', 3, apart('web'), patch);

test.each([
  ['paused', full({ spec: { paused: true } })],
  ['allowed to stop one pod first', full(strategy({ maxUnavailable: 1 }))],
  ['an OnDelete StatefulSet', statefulSet('web', 3, apart('web'), { spec: { updateStrategy: { type: 'OnDelete' } } })],
  [
    'a partitioned StatefulSet',
    statefulSet('web', 3, apart('web'), { spec: { updateStrategy: { rollingUpdate: { partition: 2 } } } }),
  ],
  ['scaled to zero', deployment('web', 0, apart('web'))],
  ['for another scheduler', deployment('web', 5, { ...apart('web'), schedulerName: 'volcano' })],
  ['gated', deployment('web', 5, { ...apart('web'), schedulingGates: [{ name: 'example.com/wait' }] })],
])('a workload that is %s is not stuck', (_, workload) => {
  expect(errorsOf(findingsOf([workload]))).toEqual([]);
});

test('a surging DaemonSet with a host port is stuck, and one that does not surge is not', () => {
  const spec = { containers: [{ name: 'main', image: 'agent:1', ports: [{ containerPort: 80, hostPort: 80 }] }] };
  const surging = daemonSet('agent', spec, {
    spec: { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } },
  });
  expect(brief(findingsOf([surging]))).toEqual(['error rollout-stuck daemonset/agent']);
  expect(findingsOf([daemonSet('agent', spec)])).toEqual([]);
});

test('a rollout outage is an error with several replicas, and a warning with one or with Recreate', () => {
  const findings = findingsOf([
    deployment('all', 2, {}, strategy({ maxUnavailable: '100%' })),
    deployment('one', 1, {}, strategy({ maxUnavailable: 1 })),
    deployment('recreate', 2, {}, { spec: { strategy: { type: 'Recreate' } } }),
    deployment('plain', 1),
  ]);
  expect(brief(findings, 'rollout-outage')).toEqual([
    'error rollout-outage deployment/all',
    'warning rollout-outage deployment/one',
    'warning rollout-outage deployment/recreate',
  ]);
});

test('a workload that never deploys is reported once, and not again for its rollout', () => {
  expect(errorsOf(findingsOf([...nodes(3), deployment('web', 4, apart('web'))]))).toEqual([
    'error unschedulable deployment/web',
  ]);
});

test('a rollout can leave pods beyond their maxSkew, unless only the new ones are counted', () => {
  const spread = (more = {}) => ({
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: ZONE,
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: { matchLabels: { app: 'web' } },
        ...more,
      },
    ],
  });
  const skews = (spec: object) => brief(findingsOf([deployment('web', 3, spec)], [], { runs: 8 }), 'rollout-skew');
  expect(skews(spread())).toEqual(['warning rollout-skew deployment/web']);
  expect(skews(spread({ matchLabelKeys: ['pod-template-hash'] }))).toEqual([]);
});

test.each([
  ['a label that the nodes lack', { nodeSelector: { pool: 'gpu' } }],
  ['more CPU than a node has', { cpu: '12' }],
  ['a GPU', { containers: [{ name: 'main', image: 'a:1', resources: { limits: { 'nvidia.com/gpu': 1 } } }] }],
  ['a node by name', { nodeName: 'rack-7' }],
  ['a PriorityClass that is not in the input', { priorityClassName: 'gold' }],
])('asking for %s is no fault on the built-in cluster, and an error on real nodes', (_, spec) => {
  expect(brief(findingsOf([deployment('web', 2, spec)]), 'unschedulable')).toEqual([]);
  expect(brief(findingsOf([...nodes(3), deployment('web', 2, spec)]), 'unschedulable')).toEqual([
    'error unschedulable deployment/web',
  ]);
});

test('what more nodes would cure says how many it takes, and is an error only on a stated size', () => {
  const objects = [deployment('web', 21, { cpu: '3' })];
  const first = (more = {}) => findingsOf(objects, [], { rules: ['unschedulable'] }, more)[0];
  expect(first()).toMatchObject({
    severity: 'warning',
    nodesNeeded: 11,
    summary: expect.stringContaining('needs at least 11 nodes'),
  });
  expect(first({ builtInNodes: 3 })).toMatchObject({ severity: 'error', nodesNeeded: 11 });
});

test('Jobs, CronJobs and bare pods that cannot start are found, a deadline notwithstanding', () => {
  const jobTemplate = { spec: { template: template('nightly', { cpu: '9', restartPolicy: 'Never' }) } };
  const cronJob = {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly' },
    spec: { schedule: '0 3 * * *', jobTemplate },
  };
  const findings = findingsOf([
    ...nodes(2),
    cronJob,
    job('once', { activeDeadlineSeconds: 30 }, { cpu: '9' }),
    pod('bare', { cpu: '9' }),
  ]);
  expect(errorsOf(findings)).toEqual([
    'error unschedulable cronjob/nightly',
    'error unschedulable job/once',
    'error unschedulable pod/bare',
  ]);
});

test('a pod that its kubelet rejects is found, and its endless replacement ends', () => {
  const findings = findingsOf([node('n1'), node('n2'), deployment('web', 2, { cpu: '3', nodeName: 'n1' })], [], {
    runs: 1,
  });
  expect(findings[0]?.summary).toMatch(/^deployment\/web is rejected by its node.*kubelet rejects it/);
});

test('an outage that only unlucky ties lead to is found by steering, with no failed run', () => {
  // The constraint turns default spreading off, and pods that request next to nothing leave all 40 nodes tied.
  const constraint = {
    maxSkew: 9,
    topologyKey: HOST,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: 'web' } },
  };
  const containers = [{ name: 'main', image: 'web:1', resources: { requests: { cpu: '0', memory: '0' } } }];
  const findings = findingsOf([
    ...nodes(40),
    deployment('web', 3, { containers, topologySpreadConstraints: [constraint] }),
  ]);
  expect(findings.find(({ rule }) => rule === 'drain-outage')).toMatchObject({
    runs: { failed: 0, of: 3 },
    scenario: { spec: { ties: { together: true } } },
  });
});

test('the same input and seed give the same result', () => {
  const input = [full(), deployment('api', 2), statefulSet('db', 1)];
  expect(JSON.stringify(findingsOf(input, [], { seed: 5 }))).toBe(JSON.stringify(findingsOf(input, [], { seed: 5 })));
});
