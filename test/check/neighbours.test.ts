import { describe, expect, test } from 'vitest';
import { daemonSet, deployment, job, node } from '../support/builders.ts';
import { brief, findingsOf } from './support.ts';
import { found, judged, object } from './surroundings.ts';

describe('a run of higher priority', () => {
  const urgent = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 1000 });
  const run = job('run', {}, { cpu: '3', priorityClassName: 'urgent' });
  const nightly = object('batch/v1', 'CronJob', 'run', {
    spec: { schedule: '@daily', jobTemplate: { spec: run.spec } },
  });
  const cluster = [node('n1'), urgent, deployment('web', 2, { cpu: '1500m' })];

  test.each([
    ['CronJob', nightly, 'give it the priority class urgent too'],
    ['Job', run, 'take the priority class urgent from job/run and add a node like n1'],
  ])('of a %s preempts a service', (_, batch, fix) => {
    expect(brief(findingsOf([batch], cluster, { rules: ['preemption-outage', 'rollout-outage'] }))).toEqual([
      'error preemption-outage deployment/web',
    ]);
    expect(judged('preemption-outage', [...cluster, batch]).fix).toBe(fix);
  });

  test('leaves it alone where there is room', () => {
    expect(found('preemption-outage', [...cluster, node('n2', { cpu: '8' }), nightly])).toEqual([]);
  });
});

describe('nodes', () => {
  const taint = { key: 'pool', value: 'data', effect: 'NoSchedule' };
  const pool = [node('n1'), node('n2', { taints: [taint], labels: { pool: 'data' } })];
  const tenant = deployment('web', 1, {
    nodeSelector: { pool: 'data' },
    tolerations: [{ key: 'pool', operator: 'Exists' }],
  });
  const agent = (path) => daemonSet('agent', { volumes: [{ name: 'v', hostPath: { path } }] });

  test('that are tainted and run pods need the network agent, but no log collector or unused storage driver', () => {
    expect(judged('daemonset-skips-nodes', [...pool, tenant, agent('/etc/cni/net.d')])).toMatchObject({
      found: ['warning daemonset-skips-nodes daemonset/agent'],
      fix: 'tolerate pool=data:NoSchedule',
    });
    for (const path of ['/var/log', '/var/lib/kubelet/plugins/disk.example.com'])
      expect(found('daemonset-skips-nodes', [...pool, tenant, agent(path)])).toEqual([]);
    expect(found('daemonset-skips-nodes', [...pool, agent('/etc/cni/net.d')])).toEqual([]);
  });

  test('of another operating system are open to a pod that selects none', () => {
    const mixed = [node('n1'), node('win', { labels: { 'kubernetes.io/os': 'windows' } })];
    expect(judged('placement-leak', [...mixed, deployment('web')])).toMatchObject({
      found: ['warning placement-leak deployment/web'],
      fix: 'select the nodes that run linux',
    });
    expect(judged('placement-leak', [...mixed, daemonSet('agent', { os: { name: 'windows' } })]).fix).toBe(
      'select the nodes that run windows',
    );
    expect(
      found('placement-leak', [...mixed, deployment('web', 1, { nodeSelector: { 'kubernetes.io/os': 'windows' } })]),
    ).toEqual([]);
  });
});
