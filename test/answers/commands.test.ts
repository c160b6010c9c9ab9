import { describe, expect, test } from 'vitest';
import { apart, daemonSet, deployment, node, nodes, pod } from '../support/builders.ts';
import { stowage } from '../support/run.ts';
import { ask, sources } from './ask.ts';

const SCREEN = 40;
const GPU_TAINT = { key: 'gpu', effect: 'NoSchedule' };
const zonal = (count: number) => Array.from({ length: count }, (_, i) => node(`n${i + 1}`, { zone: 'abc'[i % 3] }));

describe('explain', () => {
  test("lists every reason in kube-scheduler's order, and in text names the taint and the missing millicores", async () => {
    const existing = [
      node('n1', { taints: [GPU_TAINT], cpu: '1' }),
      node('n2'),
      pod('hog', { nodeName: 'n2', cpu: '2300m' }),
    ];
    const { code, json, text } = await ask('explain pod web', [pod('web', { cpu: '2' })], existing);
    expect(code).toBe(1);
    expect(json).toMatchObject({ version: 1, node: null, preemption: null, notModelled: [] });
    expect(json.message).toMatch(
      /^0\/2 nodes are available: 1 Insufficient cpu, 1 node\(s\) had untolerated taint\(s\)\./,
    );
    expect(json.nodes[0]).toMatchObject({
      feasible: false,
      reasons: ['node(s) had untolerated taint(s)', 'Insufficient cpu'],
    });
    expect(text).toContain('has the taint gpu:NoSchedule');
    expect(text).toContain('n2: 1700m of 4 free, 300m short');
    expect(text).toContain('Smallest change, tried: lower the cpu request of container main from 2 to 1700m');
  });

  test('shows why the winner won', async () => {
    const preference = { matchExpressions: [{ key: 'disk', operator: 'Exists' }] };
    const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] } };
    const { code, json, text } = await ask(
      'explain po/web',
      [pod('web', { affinity })],
      [node('n1'), node('n2', { labels: { disk: 'ssd' } })],
    );
    expect([code, json.node, json.message]).toEqual([0, 'n2', null]);
    expect(text).toContain('n2 beats n1 by 200 points: it matches more of the preferred node affinity (+200)');
  });

  test('an imagined replica that does not fit is no failure', async () => {
    const { code, json, text } = await ask('explain deploy/web', [deployment('web', 3, apart('web'))]);
    expect([code, json.node]).toEqual([0, null]);
    expect(text).toMatch(/^One more replica of deployment\/web would be Pending.*On the built-in cluster/);
  });

  test('5,000 nodes, each with a taint of its own, fit one screen', async () => {
    const cluster = zonal(5000).map((each, i) =>
      i % 2 ? each : { ...each, spec: { taints: [{ ...GPU_TAINT, value: `v${i}` }] } },
    );
    const { json, lines, text } = await ask('explain pod/web', [pod('web', { cpu: '5' })], cluster);
    expect(json.nodes).toHaveLength(5000);
    expect(lines.length).toBeLessThan(SCREEN);
    expect(text).toContain('5000 nodes have less than 5 cpu in all');
  });

  test('with no name, groups the Pending pods by cause, and -n narrows the report but not the cluster', async () => {
    const other = { metadata: { namespace: 'other' } };
    const existing = [
      node('n1'),
      pod('hog', { nodeName: 'n1', cpu: '4' }, other),
      pod('a'),
      pod('b'),
      pod('c', { nodeSelector: { x: 'y' } }, other),
    ];
    const all = await ask('explain', [], existing);
    expect([all.code, all.json.pending.map(({ pods }: any) => pods)]).toEqual([
      1,
      [['default/a', 'default/b'], ['other/c']],
    ]);
    expect((await ask('explain -n default', [], existing)).json.pending).toMatchObject([
      { cause: 'n1 has less than 100m cpu free' },
    ]);
    expect(await ask('explain -n empty', [], existing)).toMatchObject({ code: 0, text: 'No pod is Pending. ' });
  });

  test('warns of a cluster whose version is not modelled', async () => {
    const header = {
      apiVersion: 'stowage.dev/v1alpha1',
      kind: 'Snapshot',
      metadata: { name: 'cluster' },
      version: 1,
      serverVersion: 'v1.29.4-eks-1',
    };
    const { stderr, json } = await ask('explain pod/web', [pod('web')], [header, node('n1')]);
    expect(stderr).toContain('warning: the cluster runs Kubernetes 1.29, and is judged as 1.31');
    expect(json.notModelled).toHaveLength(1);
  });

  test.each([
    ['explain deploy/wev', 'Did you mean deployment/web?'],
    ['explain sts/web', 'Did you mean deployment/web?'],
    ['explain deploy/db', 'Add -n data.'],
    ['explain service/web', '"service" is no kind that has pods'],
    ['explain node/n1', 'there is no node/n1'],
    ['capacity deploy/web/x', 'is not KIND/NAME'],
    ['capacity ds/agent', 'no replicas to add'],
  ])('%s is a usage error', async (command, advice) => {
    const applied = [
      deployment('web'),
      daemonSet('agent'),
      deployment('db', 1, {}, { metadata: { namespace: 'data' } }),
    ];
    const { code, stderr } = await stowage([...command.split(' '), ...sources(applied)]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(advice)]);
  });

  test("a cluster's text cannot steer the terminal", async () => {
    const conditions = [{ type: 'PodScheduled', status: 'False', message: 'no\u001b[2J room' }];
    const { text } = await ask(
      'explain pod/web',
      [],
      [node('n1'), pod('web', { cpu: '9' }, { status: { conditions } })],
    );
    expect(text).toContain('no\\u001b[2J room');
  });
});

describe('place', () => {
  test('draws pods on their nodes by zone, and tells what stays Pending', async () => {
    const { code, json, lines } = await ask('place', [deployment('web', 3, { cpu: '2', ...apart('web') })], zonal(2));
    expect(code).toBe(1);
    expect(json.pods.map(({ node }: any) => node).sort()).toEqual(['n1', 'n2', null]);
    expect(json.pods.find(({ node }: any) => !node)).toMatchObject({
      namespace: 'default',
      owner: 'deployment/web',
      message: expect.stringContaining('anti-affinity'),
    });
    expect(lines.slice(0, 5)).toEqual([
      '2 pods on 2 nodes, 1 Pending',
      '',
      'zone a',
      '  n1  cpu █████░░░░░  50%  memory █░░░░░░░░░   1%  pods 1/110',
      '      web',
    ]);
  });

  test('marks the pods that are new to a cluster', async () => {
    const { code, text } = await ask('place', [deployment('web', 2)], [...nodes(1), pod('old', { nodeName: 'n1' })]);
    expect([code, text]).toEqual([0, expect.stringContaining('+web×2, old')]);
  });

  test('sums a large cluster up by zone, unless asked for every node', async () => {
    const applied = [deployment('web', 600)];
    const { lines, text } = await ask('place', applied, zonal(300));
    expect(lines.length).toBeLessThan(SCREEN);
    expect(text).toMatch(/zone a, 100 nodes .* web 600 300 200 200 200/);
    expect((await ask('place --all-nodes', applied, zonal(300))).text).toContain('n300 cpu');
  });

  test('a pod of an unknown scheduler is not modelled, and no failure', async () => {
    const { code, json } = await ask('place', [pod('web', { schedulerName: 'volcano' })]);
    expect([code, json.pods[0].node, json.notModelled[0].object]).toEqual([0, null, 'pod/web']);
  });

  test('the seed alone decides ties', async () => {
    const args = ['place', '-o', 'json', ...sources([deployment('web', 4)], nodes(16)), '--seed'];
    const [first, again, other] = await Promise.all(['7', '7', '8'].map((seed) => stowage([...args, seed])));
    expect(again?.stdout).toBe(first?.stdout);
    expect(other?.stdout).not.toBe(first?.stdout);
  });
});

test('capacity says how many more fit, what runs out, and whether the autoscaler may ask for more', async () => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 10 },
  };
  const { code, json, text } = await ask(
    'capacity deployment web',
    [deployment('web', 2, { cpu: '1' }), autoscaler],
    zonal(2),
  );
  expect([code, json.more, json.limitedBy]).toEqual([0, 6, 'cpu']);
  expect(text).toMatch(/^6 more replicas of deployment\/web fit: cpu runs out first.*may ask for 10, 2 more than fit/);
});
