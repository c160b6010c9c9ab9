import { describe, expect, test } from 'vitest';
import { deployment, node, nodes, ours, patched, pod, template } from '../../../test/support/builders.ts';
import { played } from '../../../test/support/played.ts';
import { Collection } from '../../manifests/reading/collection.ts';
import { prepareObjects } from '../../manifests/reading/objects.ts';

const custom = (apiVersion, kind, name, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const read = (objects, existing = false) => [...prepareObjects(objects, 'default', { existing }).objects];
const run = (objects, spec = {}, existing = []) => played(read(objects), spec, existing);
const all = ({ objects }, wanted) => objects.filter(({ kind }) => kind === wanted);
const names = (result, kind) =>
  all(result, kind)
    .map(({ metadata }) => metadata.name)
    .sort();
const restart = (target) => ({ steps: [{ at: '5m', restart: target }] });

/** The most pods that held a node at once. */
function mostPods({ timeline }) {
  let [now, most] = [0, 0];
  for (const { reason } of timeline) {
    now += reason === 'Scheduled' ? 1 : reason === 'Killing' ? -1 : 0;
    most = Math.max(most, now);
  }
  return most;
}

describe('Argo Rollouts', () => {
  const rollout = (strategy, spec = {}) =>
    custom('argoproj.io/v1alpha1', 'Rollout', 'web', { ...deployment('web', 4).spec, strategy, ...spec });
  const steps = [25, 50, 75].flatMap((setWeight) => [{ setWeight }, { pause: { duration: '1m' } }]);
  const trafficRouting = { nginx: { stableIngress: 'web' } };

  test.each([
    ['a basic canary', { canary: { steps, maxSurge: 1, maxUnavailable: 0 } }, 5, 4],
    ['a canary without surge', { canary: { maxSurge: 0, maxUnavailable: 2 } }, 4, 2],
    ['a routed canary', { canary: { steps, trafficRouting } }, 8, 4],
    [
      'a routed canary whose stable pods follow their share',
      { canary: { steps, trafficRouting, dynamicStableScale: true } },
      5,
      4,
    ],
    ['blue-green', { blueGreen: { activeService: 'web', previewReplicaCount: 1 } }, 8, 4],
  ])('%s replaces every pod within its bounds', (_, strategy, most, fewest) => {
    const result = run([...nodes(2), rollout(strategy)], restart('rollout/web'));
    expect(result.workload('web')).toMatchObject({ workload: 'rollout/web', ready: 4, created: 8, minReady: fewest });
    expect(mostPods(result)).toBe(most);
  });

  test('pauses take their time', () => {
    const { timeline } = run([...nodes(2), rollout({ canary: { steps } })], restart('ro/web'));
    expect(timeline.findLast(({ reason }) => reason === 'RolloutComplete')?.at).toBeGreaterThan(300 + 180);
  });

  test("with a workloadRef it runs the Deployment's template, and takes that one's pods away", () => {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'base', scaleDown: 'onsuccess' };
    const objects = [
      ...nodes(2),
      deployment('base', 2),
      rollout({ canary: {} }, { workloadRef, template: undefined, selector: undefined }),
    ];
    const merge = { spec: { template: { metadata: { annotations: { release: '2' } } } } };
    const result = run(objects, { steps: [{ at: '5m', patch: { target: 'deploy/base', merge } }] });
    expect(result.workload('web')).toMatchObject({ ready: 4, created: 8 });
    expect(result.workload('base').ready).toBe(0);
  });

  test('in a running cluster it rolls only when its template changes, even if only its ReplicaSets were read', () => {
    const objects = run([...nodes(2), rollout({ canary: {} })]).objects.map((each) =>
      each.kind === 'Rollout' ? { ...each, status: undefined } : each,
    );
    const changed = patched(rollout({ canary: {} }), {
      spec: { template: { metadata: { annotations: { release: '2' } } } },
    });
    expect(run([rollout({ canary: {} })], {}, objects).workload('web').created).toBe(4);
    for (const existing of [objects, objects.filter(({ kind }) => kind !== 'Rollout')])
      expect(run([changed], {}, existing).workload('web')).toMatchObject({ ready: 4, created: 8 });
  });
});

describe('KEDA', () => {
  const scaled = (spec, annotations = {}) =>
    custom(
      'keda.sh/v1alpha1',
      'ScaledObject',
      'web',
      { scaleTargetRef: { name: 'web' }, triggers: [{ type: 'kafka' }], ...spec },
      { annotations },
    );
  const ready = (object, spec = {}, replicas = 2) =>
    run([...nodes(2), deployment('web', replicas), object], spec).workload('web').ready;
  const load = (at, cpu) => ({ at, load: { target: 'deploy/web', cpu } });

  test('keeps its target within its bounds, unless it is paused', () => {
    expect(ready(scaled({ minReplicaCount: 3 }))).toBe(3);
    expect(ready(scaled({ maxReplicaCount: 1 }))).toBe(1);
    expect(ready(scaled({ minReplicaCount: 3 }, { 'autoscaling.keda.sh/paused': 'true' }))).toBe(2);
    expect(ready(scaled({ minReplicaCount: 3 }, { 'autoscaling.keda.sh/paused-replicas': '0' }))).toBe(0);
  });

  test('takes an idle target to zero after the cooldown, and back when load comes', () => {
    expect(ready(scaled({}), { steps: [load('1m', '0')], until: '5m' })).toBe(2);
    expect(ready(scaled({}), { steps: [load('1m', '0')], until: '7m' })).toBe(0);
    expect(ready(scaled({}), { steps: [load('1m', '0'), load('10m', '1')] })).toBe(1);
  });
});

describe('CloudNativePG', () => {
  const cluster = (spec) => custom('postgresql.cnpg.io/v1', 'Cluster', 'db', { storage: { size: '1Gi' }, ...spec });
  const disks = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'disk', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: 'disk.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  const base = [...[1, 2, 3, 4].map((i) => node(`n${i}`, { zone: 'a' })), disks];
  const drain = { steps: [{ at: '5m', drain: { hosting: 'cluster/db' } }] };

  test.each([
    [{ instances: 1 }, ['db-primary'], 'blocked'],
    [{ instances: 1, enablePDB: false }, [], 'done'],
    [{ instances: 1, nodeMaintenanceWindow: { inProgress: true } }, [], 'done'],
    [{ instances: 2 }, ['db-primary'], 'done'],
    [{ instances: 3 }, ['db', 'db-primary'], 'done'],
  ])("with %j the budgets are %j, and the drain of the primary's node is %s", (spec, budgets, outcome) => {
    const result = run([...base, cluster(spec)], drain);
    expect(names(result, 'PodDisruptionBudget')).toEqual(budgets);
    expect(result.steps).toMatchObject([{ outcome }]);
    expect(result.workload('db').ready).toBe(spec.instances);
    expect(result.said('SwitchingOver')).toHaveLength(spec.instances > 1 ? 1 : 0);
  });

  test('a change replaces the replicas one by one and then the primary, and keeps what the operator had added', () => {
    const running = run([...base, cluster({ instances: 3 })]).objects.map((each) =>
      each.kind === 'Pod' ? patched(each, { spec: { hostname: 'added' } }) : each,
    );
    const result = run([cluster({ instances: 3, resources: { requests: { cpu: '1' } } })], {}, running);
    expect(result.said('Killing').map((text) => text.split(' ')[0])).toEqual(['db-2', 'db-3', 'db-1']);
    expect(result.workload('db')).toMatchObject({ ready: 3, minReady: 2 });
    for (const { spec } of all(result, 'Pod'))
      expect(spec).toMatchObject({ hostname: 'added', containers: [{ resources: { requests: { cpu: '1' } } }] });
  });

  test('a Pooler is a Deployment', () => {
    const pooler = custom('postgresql.cnpg.io/v1', 'Pooler', 'pool', { cluster: { name: 'db' }, instances: 2 });
    expect(run([...base, pooler]).workloads).toMatchObject([{ workload: 'deployment/pool', ready: 2 }]);
  });
});

describe('Strimzi', () => {
  const kafka = (spec = {}) => custom('kafka.strimzi.io/v1beta2', 'Kafka', 'bus', { kafka: {}, ...spec });
  const pool = (name, roles, replicas) =>
    custom(
      'kafka.strimzi.io/v1',
      'KafkaNodePool',
      name,
      { roles, replicas, storage: { type: 'jbod', volumes: [{ id: 0, type: 'persistent-claim', size: '1Gi' }] } },
      { labels: { 'strimzi.io/cluster': 'bus' } },
    );
  const pools = [pool('control', ['controller'], 3), pool('broker', ['broker'], 2)];

  test('node pools share one range of ids and one budget', () => {
    const result = run([kafka(), ...pools]);
    expect(names(result, 'Pod')).toEqual([
      'bus-broker-3',
      'bus-broker-4',
      'bus-control-0',
      'bus-control-1',
      'bus-control-2',
    ]);
    expect(names(result, 'PersistentVolumeClaim')).toContain('data-0-bus-broker-3');
    expect(all(result, 'PodDisruptionBudget')).toMatchObject([
      { metadata: { name: 'bus-kafka' }, spec: { minAvailable: 4 } },
    ]);
  });

  test("a pool takes its Kafka's pod template, and rolls one pod at a time when that changes", () => {
    const merge = { spec: { kafka: { template: { pod: { tolerations: [{ key: 'kafka', operator: 'Exists' }] } } } } };
    const result = run([kafka(), ...pools], { steps: [{ at: '5m', patch: { target: 'kafka/bus', merge } }] });
    expect(result.workload('bus-control')).toMatchObject({ ready: 3, created: 6, minReady: 2 });
  });

  test('a change to a running Kafka whose pools were not read is said to reach no broker', () => {
    const running = run(
      [...nodes(3), kafka(), pool('broker', ['broker'], 2)].map((each) =>
        patched(each, each.kind === 'KafkaNodePool' ? { spec: { storage: { type: 'ephemeral' } } } : {}),
      ),
    ).objects.filter(({ kind }) => kind !== 'KafkaNodePool');
    const gaps = (applied) =>
      run(applied, {}, running)
        .notModelled.map(({ message }) => message)
        .join();
    expect(gaps([])).not.toContain('KafkaNodePools');
    expect(gaps([kafka({ kafka: { resources: { requests: { cpu: '64' } } } })])).toContain(
      'its brokers stay as they are',
    );
  });

  test('a Kafka without pools has its own brokers and ZooKeepers', () => {
    const result = run([kafka({ kafka: { replicas: 2 }, zookeeper: { replicas: 3 }, entityOperator: {} })]);
    expect(result.workloads.map(({ workload, ready }) => `${workload} ${ready}`).sort()).toEqual([
      'deployment/bus-entity-operator 1',
      'strimzipodset/bus-kafka 2',
      'strimzipodset/bus-zookeeper 3',
    ]);
  });
});

describe('the Prometheus operator', () => {
  const monitor = (kind, spec) => custom('monitoring.coreos.com/v1', kind, 'main', spec);

  test('each kind makes its StatefulSets', () => {
    const result = run([
      monitor('Prometheus', { replicas: 2, shards: 2 }),
      monitor('Alertmanager', { replicas: 3 }),
      monitor('ThanosRuler', {}),
    ]);
    expect(Object.fromEntries(result.workloads.map(({ workload, ready }) => [workload, ready]))).toEqual({
      'statefulset/prometheus-main': 2,
      'statefulset/prometheus-main-shard-1': 2,
      'statefulset/alertmanager-main': 3,
      'statefulset/thanos-ruler-main': 1,
    });
  });

  test('a running StatefulSet stays as it is until the resource changes', () => {
    const running = run([...nodes(2), monitor('Prometheus', { replicas: 2 })]).objects;
    expect(run([monitor('Prometheus', { replicas: 3 })], {}, running).workloads).toMatchObject([
      { ready: 3, created: 3 },
    ]);
    const tooLarge = monitor('Prometheus', { replicas: 2, resources: { requests: { cpu: '64' } } });
    expect(run([tooLarge], {}, running).workloads).toMatchObject([{ ready: 1, pending: 1 }]);
  });
});

describe('WorkloadDefinitions', () => {
  const ray = (replicas) =>
    custom('ray.io/v1', 'RayCluster', 'ray', {
      headGroupSpec: { template: template('head') },
      workerGroupSpecs: [{ groupName: 'small', replicas, template: template('worker') }],
    });

  test("a RayCluster's pods are its own, also those that it has already", () => {
    expect(run([ray(2)]).workloads).toMatchObject([{ workload: 'raycluster/ray', ready: 3 }]);
    const ownerReferences = [{ apiVersion: 'ray.io/v1', kind: 'RayCluster', name: 'ray', controller: true }];
    const running = run([...nodes(2), ray(2)]).objects.flatMap((each) =>
      each.kind === 'ReplicaSet' ? [] : each.kind === 'Pod' ? patched(each, { metadata: { ownerReferences } }) : each,
    );
    expect(run([ray(3)], {}, running).workloads).toMatchObject([{ ready: 4, created: 4 }]);
  });

  test.each([
    [undefined, ['deployment/otel-collector']],
    ['daemonset', ['daemonset/otel-collector']],
    ['sidecar', []],
  ])('a collector in the mode %s makes %j', (mode, made) => {
    const collector = custom('opentelemetry.io/v1beta1', 'OpenTelemetryCollector', 'otel', { mode });
    expect(run([collector]).workloads.map(({ workload }) => workload)).toEqual(made);
  });

  test('a least count holds over a lower one, and a budget is made where one is stated', () => {
    const collector = custom('opentelemetry.io/v1beta1', 'OpenTelemetryCollector', 'otel', {
      replicas: 1,
      autoscaler: { minReplicas: 3 },
      podDisruptionBudget: { minAvailable: '50%' },
    });
    const { workloads, objects } = run([collector]);
    expect(workloads).toMatchObject([{ ready: 3 }]);
    expect(objects.find(({ kind }) => kind === 'PodDisruptionBudget').status.disruptionsAllowed).toBe(1);
  });

  test("a slip in a field that is read gets a warning, and an operator's other fields get none", () => {
    const collection = new Collection({ namespace: 'default', existing: false, unknownFields: 'error' });
    const spec = { replica: 2, autoscaler: { maxReplicas: 3 }, upgradeStrategy: 'none' };
    collection.add(custom('opentelemetry.io/v1beta1', 'OpenTelemetryCollector', 'otel', spec));
    expect(collection.warnings).toMatchObject([
      { message: expect.stringMatching(/spec.replica is an unknown field$/) },
    ]);
  });

  const definition = ours('WorkloadDefinition', 'caches', {
    group: 'example.com',
    kind: 'Cache',
    pods: [{ actsLike: 'StatefulSet', template: 'spec.pod', replicas: 'spec.size' }],
  });
  const cache = (spec) =>
    custom('example.com/v1', 'Cache', 'hot', { size: 2, pod: template('hot'), password: 'hunter2', ...spec });

  test("a user's definition may come after its resource, and keeps only what it names", () => {
    const result = run([cache({}), definition]);
    expect(result.workloads).toMatchObject([{ workload: 'statefulset/hot', ready: 2 }]);
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });

  test.each([
    [[cache({ size: 'two' }), definition], /spec.size must be a whole number/],
    [[cache({ pod: undefined }), definition], /spec.pod is required/],
    [[patched(definition, { spec: { pods: [{ actsLike: 'Deployment' }] } })], /exactly one of template and podFields/],
    [
      [custom('postgresql.cnpg.io/v1', 'Cluster', 'db', { instances: 0 })],
      /cluster\/db: spec.instances must be at least 1/,
    ],
    [[custom('keda.sh/v1alpha1', 'ScaledObject', 'web', {})], /spec.scaleTargetRef.name is required/],
    [
      [custom('argoproj.io/v1alpha1', 'Rollout', 'web', { strategy: { canary: { steps: {} } } })],
      /steps must be a list/,
    ],
  ])('a malformed resource is refused with its cause (%#)', (objects, cause) => {
    expect(() => read(objects)).toThrow(cause);
  });
});

test.each([
  ['with their own names', {}, 'member-1'],
  ['with generated names', { generateName: 'member-' }, expect.stringMatching(/^member-\w{5}$/)],
])("an unknown controller's pods %s are made again as they were", (_, metadata, name) => {
  const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Ring', name: 'ring', controller: true }];
  const member = pod('member-1', { nodeName: 'n1', cpu: '2' }, { metadata: { ...metadata, ownerReferences } });
  const result = played([], { steps: [{ at: '1m', drain: 'n1' }] }, [node('n1'), node('n2'), member]);
  expect(result.workloads).toMatchObject([{ workload: 'ring/ring', ready: 1, nodes: { n2: 1 } }]);
  expect(all(result, 'Pod')).toMatchObject([{ metadata: { name }, spec: { containers: member.spec.containers } }]);
});
