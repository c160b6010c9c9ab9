import { describe, expect, test } from 'vitest';
import { budget, daemonSet, deployment, job, node, nodes, pod, statefulSet } from '../support/builders.ts';
import { condition, DISK, inNamespace, marksIn, play, policy, stagingCluster } from './support.ts';

const TAINT = 'stowage.dev/dedicated';
const big = (name: string, options = {}) => node(name, { cpu: '64', labels: { pool: 'big' }, ...options });
const dedicate = (more = {}, name = 'p', app = 'web') =>
  policy(name, { dedicatedNodes: { nodeSelector: { pool: 'big' }, ...more } }, app);
const startsInPool = {
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, preference: { matchExpressions: [{ key: 'pool', operator: 'Exists' }] } },
      ],
    },
  },
};

describe('dedicatedNodes', () => {
  test('puts the chosen pods in the pool and keeps the others out, also of nodes that join later', () => {
    const run = play(
      [...nodes(1), big('big-1'), dedicate(), deployment('web', 3), deployment('api', 3, startsInPool)],
      {
        steps: [
          { at: '1m', apply: big('big-2') },
          { at: '2m', restart: 'deployment/api' },
        ],
      },
    );
    expect(run.workload('web').nodes).toEqual({ 'big-1': 3 });
    expect(run.workload('api').nodes).toEqual({ n1: 3 });
    expect([run.taints('big-2'), run.taints('n1')]).toEqual([[TAINT], []]);
    expect(run.status('p').capabilities[0].summary).toContain("pool's own definition");
  });

  test.each([[{ key: TAINT, value: 'p' }], [{ operator: 'Exists' }]])(
    'a stranger that brings %j stays out',
    (toleration) => {
      const run = play([
        ...nodes(1),
        big('big'),
        dedicate(),
        deployment('api', 2, { ...startsInPool, tolerations: [toleration] }),
      ]);
      expect(run.workload('api').nodes).toEqual({ n1: 2 });
    },
  );

  test('another policy can let a pod in', () => {
    const guest = policy('guest', { place: { tolerations: [{ key: TAINT, operator: 'Exists' }] } }, 'api');
    const run = play([
      ...nodes(1),
      big('big'),
      dedicate({ evictOthers: true }),
      guest,
      deployment('api', 1, startsInPool),
    ]);
    expect(run.workload('api')).toMatchObject({ nodes: { big: 1 }, created: 1 });
  });

  test('two policies with one nodeSelector share the pool', () => {
    const run = play([
      ...nodes(1),
      big('big'),
      dedicate(),
      dedicate({ evictOthers: true }, 'q', 'api'),
      deployment('web'),
      deployment('api'),
    ]);
    expect([run.workload('web').nodes, run.workload('api').nodes]).toEqual([{ big: 1 }, { big: 1 }]);
    expect(condition(run.status('q'), 'Conflict').status).toBe('False');
  });

  test('a node in two different pools is a conflict', () => {
    const other = policy('q', { dedicatedNodes: { nodeSelector: { 'kubernetes.io/os': 'linux' } } }, 'api');
    const { message } = condition(play([big('big'), dedicate(), other]).status('q'), 'Conflict');
    expect(message).toBe('p wins over q on the nodes in both pools.');
  });

  test('names the DaemonSets that the taint shuts out', () => {
    const tolerant = daemonSet('cni', { tolerations: [{ operator: 'Exists' }] });
    const run = play([big('big'), dedicate(), daemonSet('logs'), tolerant]);
    expect(run.notes('p')).toEqual(['DaemonSetShutOut default/daemonset/logs']);
    expect(run.workload('cni').nodes).toEqual({ big: 1 });
  });

  test('a node that leaves the pool loses the taint', () => {
    const steps = [{ at: '1m', patch: { target: 'node/big', merge: { metadata: { labels: { pool: null } } } } }];
    const run = play([big('big'), dedicate()], { steps });
    expect(marksIn(run.objects)).toEqual([]);
    expect(run.notes('p')).toEqual(['EmptyPool']);
  });

  test("deleting the policy leaves others' taints, and one from the pool's own definition", () => {
    const defined = big('defined', { taints: [{ key: TAINT, value: 'p', effect: 'NoSchedule' }] });
    const run = play([big('big', { taints: [{ key: 'theirs', effect: 'NoSchedule' }] }), defined, dedicate()], {
      steps: [{ at: '1m', delete: 'placementpolicy/p' }],
    });
    expect([run.taints('big'), run.taints('defined')]).toEqual([['theirs'], [TAINT]]);
  });
});

describe('evictOthers', () => {
  const later = (more: object) => ({ steps: [{ at: '1m', apply: dedicate(more) }] });

  test('is off by default', () => {
    const run = play([...nodes(1), big('big'), deployment('api', 3, startsInPool)], later({}));
    expect(run.workload('api').nodes).toEqual({ big: 3 });
    expect(run.notes('p')).toEqual(['Stranger default/deployment/api']);
  });

  test('moves strangers out no faster than their budget allows', () => {
    const objects = [...nodes(1), big('big'), deployment('api', 3, startsInPool), budget('api', { maxUnavailable: 1 })];
    expect(play(objects, later({ evictOthers: true })).workload('api')).toMatchObject({
      nodes: { n1: 3 },
      minReady: 2,
      created: 6,
    });
  });

  test("leaves a bare pod, a pod with nowhere to go, a DaemonSet's and kube-system's", () => {
    const objects = [
      ...nodes(1),
      big('big'),
      pod('bare', startsInPool),
      deployment('huge', 1, { cpu: '10' }),
      daemonSet('cni', { tolerations: [{ operator: 'Exists' }] }),
      deployment('dns', 1, startsInPool, inNamespace('kube-system')),
    ];
    const run = play(objects, later({ evictOthers: true }));
    for (const name of ['bare', 'huge', 'cni', 'dns']) expect(run.workload(name).nodes.big).toBe(1);
    expect(run.events('EvictedFromPool')).toEqual([]);
    expect(run.notes('p')).toEqual(['NoController default/pod/bare', 'NowhereToGo default/deployment/huge']);
  });

  test('evicts only as many as there is room for', () => {
    const run = play(
      [...nodes(1), big('big'), deployment('api', 3, { ...startsInPool, cpu: '3' })],
      later({ evictOthers: true }),
    );
    expect(run.workload('api')).toMatchObject({ nodes: { n1: 1, big: 2 }, pending: 0 });
  });
});

describe('a pool does no harm to those who were there', () => {
  const inPool = { nodeSelector: { pool: 'big' } };
  const closing = (more = {}) => ({ at: '1m', apply: dedicate(more) });
  const scale = (at: string, target: string, replicas: number) => ({ at, scale: { target, replicas } });

  test.each([
    ['several replicas', 4, 3],
    ['its only replica', 1, 1],
  ])('evictOthers keeps a Deployment with %s serving', (_, replicas, minReady) => {
    const run = play([...nodes(1), big('big'), deployment('api', replicas, startsInPool)], {
      steps: [closing({ evictOthers: true })],
    });
    expect(run.workload('api')).toMatchObject({ nodes: { n1: replicas }, minReady, created: 2 * replicas });
  });

  const marked = (annotations: object) =>
    deployment('api', 2, startsInPool, { spec: { template: { metadata: { annotations } } } });
  test.each([
    ['RunsToCompletion', job('api', { backoffLimit: 0 }, startsInPool)],
    ['DoNotDisrupt', marked({ 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' })],
    ['DoNotDisrupt', marked({ 'karpenter.sh/do-not-disrupt': 'true' })],
    ['OnlyReplica', statefulSet('api', 1, startsInPool)],
  ])('evictOthers leaves a pod alone for the reason %s', (reason, workload) => {
    const run = play([...nodes(1), big('big'), workload], {
      pods: [{ runFor: '1h' }],
      steps: [closing({ evictOthers: true })],
    });
    expect([run.events('EvictedFromPool'), Object.keys(run.workload('api').nodes)]).toEqual([[], ['big']]);
    expect(run.status('p').notes).toMatchObject([{ reason }]);
  });

  test.each([{}, { tolerations: [{ operator: 'Exists' }] }])(
    'a resident with nowhere else and %j rolls out in the pool, and cannot grow there',
    (podSpec) => {
      const steps = [closing(), { at: '2m', restart: 'deployment/api' }, scale('4m', 'deployment/api', 5)];
      const run = play([...nodes(1), big('big'), deployment('api', 2, { ...inPool, ...podSpec })], {
        steps,
        until: '6m',
      });
      expect(run.workload('api')).toMatchObject({ nodes: { big: 2 }, pending: 3, created: 7 });
      expect(run.status('p').stranded).toBe(3);
    },
  );

  test('a StatefulSet that had no pod when the pool was closed still gets to its disk', () => {
    const db = statefulSet('db', 1, startsInPool, {
      spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: DISK }] },
    });
    const steps = [scale('30s', 'statefulset/db', 0), closing(), scale('2m', 'statefulset/db', 1)];
    const run = play([node('n1', { zone: 'a' }), big('big', { zone: 'b' }), stagingCluster()[3], db], { steps });
    expect(run.workload('db').nodes).toEqual({ big: 1 });
  });

  test("a second policy leaves the administrator's taint as it is, and the pods of both tolerate it", () => {
    const taints = [{ key: TAINT, value: 'theirs', effect: 'NoSchedule' }];
    const objects = [
      big('big', { taints }),
      dedicate(),
      dedicate({}, 'a', 'api'),
      deployment('web'),
      deployment('api'),
    ];
    const steps = ['a', 'p'].map((name) => ({ at: '1m', delete: `placementpolicy/${name}` }));
    const run = play(objects, { steps });
    expect([run.get('Node', 'big').spec.taints, run.workload('web').ready, run.workload('api').ready]).toEqual([
      taints,
      1,
      1,
    ]);
  });
});
