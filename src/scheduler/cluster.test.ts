import { describe, expect, test } from 'vitest';
import { apart, budget, deployment, HOST, node, nodes, patched, pod, ZONE } from '../../test/support/builders.ts';
import { Cluster } from './cluster.ts';
import { describeObstacles } from './describe.ts';
import { schedulingGaps } from './not-modelled.ts';

const web = (name: string, spec = {}) => pod(name, spec, { metadata: { labels: { app: 'web' } } });
const why = (objects: any[], probe: any) => describeObstacles(Cluster.of(objects).explain(probe));
const obstaclesOf = (objects: any[], probe: any) => Cluster.of(objects).explain(probe).nodes[0]?.obstacles;
const mounting = (claimName: string) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });

function storage(provisioner: string): any[] {
  const volumeBindingMode = 'WaitForFirstConsumer';
  const spec = { storageClassName: 'disk', resources: { requests: { storage: '1Gi' } } };
  return [
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'disk' },
      provisioner,
      volumeBindingMode,
    },
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data', namespace: 'default' }, spec },
  ];
}

function volume(name: string, size: string): any {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: { storageClassName: 'disk', capacity: { storage: size } },
  };
}

describe('explaining', () => {
  test('names the pods that anti-affinity keeps clear of', () => {
    const objects = [...nodes(3), ...[1, 2, 3].map((i) => web(`web-${i}`, { nodeName: `n${i}` }))];
    expect(why(objects, web('new', apart('web')))).toBe('n1, n2 and n3 each hold a pod of app=web');
    expect(obstaclesOf(objects, web('new', apart('web')))).toMatchObject([
      { detail: 'default/web-1', topologyKey: HOST },
    ]);
  });

  test('groups nodes by their first obstacle, the largest group first', () => {
    const taints = [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }];
    const objects = [node('a', {}, { spec: { unschedulable: true } }), ...nodes(2, { taints })];
    expect(why(objects, pod('p'))).toBe('n1 and n2 have the taint gpu=yes:NoSchedule; a is cordoned');
  });

  test('leaves out the taints of nodes that the pod does not select', () => {
    const pools = nodes(2, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
    const spot = node('spot', { labels: { capacity: 'spot' } }, { spec: { unschedulable: true } });
    expect(why([...pools, spot], pod('p', { nodeSelector: { capacity: 'spot' } }))).toBe(
      'n1 and n2 lack the label capacity=spot; spot is cordoned',
    );
  });

  test('lists every failing filter, with how much is missing', () => {
    const objects = [node('n1', { labels: { disk: 'hdd' } }), pod('big', { cpu: '3500m', nodeName: 'n1' })];
    expect(obstaclesOf(objects, pod('p', { cpu: '750m', nodeSelector: { disk: 'ssd' } }))).toMatchObject([
      { plugin: 'NodeAffinity', cause: 'lacks the label disk=ssd', detail: 'has disk=hdd' },
      { reason: 'Insufficient cpu', missing: 250, detail: '500m of 4 free, 250m short' },
    ]);
  });

  test('names the crowded and the emptiest domain of a spread', () => {
    const spread = {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
    };
    const objects = [node('n1', { zone: 'a' }), node('n2', { zone: 'b' }), web('old', { nodeName: 'n1' })];
    expect(obstaclesOf(objects, web('p', { topologySpreadConstraints: [spread] }))?.[0]?.detail).toBe(
      'a has 1 pod, and b has 0',
    );
  });

  test('blames no node for a fault of the pod', () => {
    expect(why(nodes(2), pod('p', mounting('data')))).toBe('the claim data does not exist');
    expect(why(nodes(2), pod('p', { schedulingGates: [{ name: 'quota' }] }))).toBe(
      'the pod is held by the scheduling gate quota',
    );
  });
});

describe('objects written by hand', () => {
  test('a Node with only a capacity has that much allocatable', () => {
    const bare = node('n1', {}, { status: { allocatable: null, capacity: { cpu: '1', memory: '1Gi', pods: '1' } } });
    expect(Cluster.of([bare]).decide(pod('p'))).toEqual({ fits: true, best: ['n1'] });
  });

  test("a bound pod's priority comes from its class", () => {
    const decide = (priorityClassName?: string) =>
      Cluster.of([node('n1'), pod('old', { cpu: '4', nodeName: 'n1', priorityClassName })]).decide(
        pod('p', { priority: 5 }),
      );
    expect(decide()).toHaveProperty('preemption.node', 'n1');
    expect(decide('system-node-critical')).not.toHaveProperty('preemption');
  });

  test('preemption spares a pod whose budget, worked out from the pods, allows no disruption', () => {
    const ready = { status: { conditions: [{ type: 'Ready', status: 'True' }] } };
    const full = ['a', 'b'].map((name, i) => pod(name, { cpu: '4', nodeName: `n${i + 1}` }, ready));
    const decide = (minAvailable: number) =>
      Cluster.of([...nodes(2), ...full, budget('a', { minAvailable })]).decide(pod('p', { priority: 5 }));
    expect(decide(0)).toHaveProperty('preemption.node', 'n1');
    expect(decide(1)).toHaveProperty('preemption.node', 'n2');
  });
});

describe('binding', () => {
  test('reserves the smallest volume that will do, before it stores the pod', () => {
    const volumes = [volume('large', '9Gi'), volume('small', '2Gi'), volume('tiny', '1Mi')];
    const cluster = Cluster.of([node('n1'), ...storage('kubernetes.io/no-provisioner'), ...volumes]);
    expect(cluster.bind(pod('p', mounting('data')), 'n1')).toMatchObject([
      { key: 'small', after: { spec: { claimRef: { namespace: 'default', name: 'data' } } } },
      { key: 'default/p', after: { spec: { nodeName: 'n1' } } },
    ]);
  });

  test('ties a claim that will be provisioned to the node', () => {
    const cluster = Cluster.of([...nodes(3), ...storage('disk.example.com')]);
    cluster.bind(pod('first', mounting('data')), 'n2');
    expect(cluster.feasibleNodes(pod('second', mounting('data')))).toEqual(['n2']);
  });
});

describe('queueing hints', () => {
  test.for([
    { whose: 'its own', guard: web('guard', { nodeName: 'n1' }), waiting: web('p', apart('web')), requeued: true },
    {
      whose: "another pod's",
      guard: web('guard', { nodeName: 'n1', ...apart('web') }),
      waiting: web('p'),
      requeued: false,
    },
  ])(
    'a pod kept out by $whose anti-affinity: requeued when the other goes is $requeued',
    ({ guard, waiting, requeued }) => {
      const cluster = Cluster.of([node('n1'), guard]);
      expect(cluster.decide(waiting)).toMatchObject({ refusedBy: ['InterPodAffinity'] });
      expect(cluster.queueingHint(waiting, ['InterPodAffinity'], cluster.remove(guard))).toBe(requeued);
      expect(cluster.decide(waiting).fits).toBe(true);
    },
  );

  test('any change of taints requeues a pod that is short of room, and only a useful one a pod that a taint repels', () => {
    const taints = [{ key: 'gpu', effect: 'NoSchedule' }];
    const cluster = Cluster.of([node('n1', { taints })]);
    const change = cluster.put(node('n1', { taints: [...taints, { key: 'old', effect: 'PreferNoSchedule' }] }));
    expect(cluster.queueingHint(pod('p'), ['NodeResourcesFit'], change)).toBe(true);
    expect(cluster.queueingHint(pod('p'), ['TaintToleration'], change)).toBe(false);
    expect(cluster.queueingHint(pod('p'), ['TaintToleration'], cluster.put(node('n1')))).toBe(true);
  });

  test('a pod that finishes frees its room, and one that turns Ready does not', () => {
    const old = pod('old', { cpu: '4', nodeName: 'n1' });
    const cluster = Cluster.of([node('n1'), old]);
    const helps = (phase: string) =>
      cluster.queueingHint(pod('p'), ['NodeResourcesFit'], cluster.put({ ...old, status: { phase } }));
    expect([helps('Running'), helps('Succeeded')]).toEqual([false, true]);
  });
});

test('device claims, unknown schedulers, unknown plugins and extenders are reported as not modelled', () => {
  const configuration = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    metadata: { name: 'main' },
    profiles: [
      {
        schedulerName: 'packer',
        plugins: {
          multiPoint: { enabled: [{ name: 'Coscheduling' }] },
          preScore: { disabled: [{ name: 'PodTopologySpread' }] },
        },
      },
    ],
    extenders: [{ urlPrefix: 'http://extender' }],
  };
  const objects = [
    configuration,
    deployment('known', 1, { schedulerName: 'packer' }),
    deployment('foreign', 1, { schedulerName: 'volcano' }),
    pod('device', { resourceClaims: [{ name: 'gpu' }] }),
  ];
  expect(schedulingGaps(Cluster.of(objects), objects)).toMatchObject([
    { message: expect.stringContaining('Coscheduling') },
    { message: expect.stringContaining('PodTopologySpread is on at score but off at preScore') },
    { message: expect.stringContaining('http://extender') },
    { object: 'deployment/foreign', message: expect.stringContaining('volcano') },
    { object: 'pod/device', message: expect.stringContaining('DRA') },
  ]);
});

test("a change of a namespace's labels reaches the very pod that was asked about just before", () => {
  const namespace = (env: string) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'default', labels: { env } },
  });
  const term = { labelSelector: {}, namespaceSelector: { matchLabels: { env: 'prod' } }, topologyKey: HOST };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const cluster = Cluster.of([namespace('test'), node('n1'), pod('guard', { nodeName: 'n1', affinity })]);
  const probe = web('p');
  expect(cluster.feasibleNodes(probe)).toEqual(['n1']);
  cluster.put(namespace('prod'));
  expect(cluster.feasibleNodes(probe)).toEqual([]);
});

describe('asking about the same pod again', () => {
  test('sees the nodes that came meanwhile, however many', () => {
    const [cluster, probe] = [Cluster.of(nodes(1)), pod('p')];
    expect(cluster.feasibleNodes(probe)).toHaveLength(1);
    for (const each of nodes(100)) cluster.put(each);
    expect(cluster.feasibleNodes(probe)).toHaveLength(100);
  });

  test('sees that its claim has been bound meanwhile', () => {
    const [storageClass, claim] = storage('disk.example.com');
    const [cluster, probe] = [Cluster.of([...nodes(3), storageClass, claim]), pod('p', mounting('data'))];
    expect(cluster.feasibleNodes(probe)).toHaveLength(3);
    const required = { nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values: ['n2'] }] }] };
    cluster.put(patched(volume('disk', '1Gi'), { spec: { nodeAffinity: { required } } }));
    const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
    cluster.put(
      patched(claim, { metadata: { annotations }, spec: { volumeName: 'disk' }, status: { phase: 'Bound' } }),
    );
    expect(cluster.feasibleNodes(probe)).toEqual(['n2']);
  });
});
