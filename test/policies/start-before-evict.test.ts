import { describe, expect, test } from 'vitest';
import { policyWebhook } from '../../src/policies/index.ts';
import { undoAll } from '../../src/policies/undo.ts';
import { policyContextOf } from '../../src/simulator/operator.ts';
import { apart, budget, deployment, node, nodes, patched, statefulSet, ZONE } from '../support/builders.ts';
import { DISK, marksIn, play, policy, stagingCluster } from './support.ts';

const hold = (settings = {}) => policy('p', { startBeforeEvict: settings });
const drain = { at: '1m', drain: { hosting: 'deployment/web' } };
const scale = (at: string, replicas: number) => ({ at, scale: { target: 'deployment/web', replicas } });
const slow = [{ startup: '40s' }];
const drained = (objects: object[], steps: object[] = [], spec = {}) =>
  play(objects, { steps: [drain, ...steps], ...spec });

describe('startBeforeEvict', () => {
  test('a drain of a single replica causes no outage, and never writes to the Deployment', () => {
    expect(drained([...nodes(2), deployment('web')]).workload('web').downtimeSeconds).toBe(10);
    const run = drained([...nodes(2), hold(), deployment('web')]);
    expect(run.workload('web')).toMatchObject({ downtimeSeconds: 0, ready: 1, created: 2 });
    expect(run.steps).toEqual([{ outcome: 'done' }]);
    expect(run.get('Deployment', 'web').metadata.generation).toBe(1);
    expect(marksIn(run.objects)).toEqual([]);
    // Karpenter would make no node for a pod that names one.
    expect(run.pods('web')[0].spec.affinity).toBeUndefined();
  });

  test('several replicas on the node all keep serving', () => {
    const run = play([...nodes(1), hold(), deployment('web', 3)], { steps: [{ at: '30s', apply: node('n2') }, drain] });
    expect(run.workload('web')).toMatchObject({ minReady: 3, nodes: { n2: 3 } });
  });

  test.each([{ minAvailable: 1 }, { maxUnavailable: 1 }])('works under a budget of %j', (spec) => {
    const run = drained([...nodes(2), hold(), deployment('web'), budget('web', spec)]);
    expect([run.steps[0]?.outcome, run.workload('web').downtimeSeconds]).toEqual(['done', 0]);
  });

  test('warns that a budget with no slack stops the autoscaler from asking', () => {
    const run = play([...nodes(2), hold(), deployment('web'), budget('web', { minAvailable: 1 })]);
    expect(run.notes('p')).toEqual(['BudgetStopsAutoscaler default/deployment/web']);
  });

  test('waits out minReadySeconds', () => {
    const web = deployment('web', 1, {}, { spec: { minReadySeconds: 30 } });
    const readyAt = (until: string) => drained([...nodes(2), hold(), web], [], { until }).workload('web').ready;
    expect([readyAt('99s'), readyAt('101s')]).toEqual([2, 1]);
  });

  test('a caller that asks once, without a cordon, gets the pod moved to another node', () => {
    const { world, pods } = play([node('n1', { cpu: '64' }), node('n2'), hold(), deployment('web', 1, { cpu: '2' })]);
    expect(pods('web')[0].spec.nodeName).toBe('n1');
    expect(world.write({ verb: 'evict', object: pods('web')[0] })).toMatchObject({ code: 429 });
    world.settle(60_000);
    expect(world.view.list('Pod').map(({ spec }) => spec.nodeName)).toEqual(['n2']);
  });

  test('a dry run is allowed and changes nothing', () => {
    const { world, pods } = play([...nodes(2), hold(), deployment('web')]);
    expect(policyWebhook.admitEviction(pods('web')[0], policyContextOf(world), true).next()).toEqual({
      done: true,
      value: undefined,
    });
  });

  test('a pod that is not ready goes at once', () => {
    expect(
      drained([...nodes(2), hold(), deployment('web')], [], { pods: [{ startup: 'never' }], until: '70s' }).steps,
    ).toEqual([{ outcome: 'done' }]);
  });

  test('a rollout during the drain causes no outage either', () => {
    const run = drained([...nodes(2), hold(), deployment('web')], [{ at: '70s', restart: 'deployment/web' }], {
      pods: slow,
    });
    expect(run.workload('web')).toMatchObject({ downtimeSeconds: 0, ready: 1 });
    expect(run.steps[0]).toEqual({ outcome: 'done' });
  });

  test('neither a pause, an HPA nor an apply midway gets in the way', () => {
    const paused = deployment('web', 1, {}, { spec: { paused: true } });
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web' },
      spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3 },
    };
    const run = drained([...nodes(2), hold(), deployment('web'), autoscaler], [{ at: '70s', apply: paused }], {
      pods: slow,
    });
    expect(run.workload('web')).toMatchObject({ downtimeSeconds: 0, ready: 1, created: 2 });
  });

  test('the pod never goes back to a ReplicaSet that a rollout has emptied', () => {
    const web = deployment('web', 1, {}, { spec: { strategy: { rollingUpdate: { maxUnavailable: 1 } } } });
    const { world, pods } = play([...nodes(2), hold(), web], { pods: slow });
    const [held] = pods('web');
    const isThere = () => world.view.get('Pod', `default/${held.metadata.name}`) !== undefined;
    world.write({ verb: 'evict', object: held });
    const rolledOut = patched(world.view.get('Deployment', 'default/web') as any, {
      spec: { template: { metadata: { labels: { v: '2' } } } },
    });
    world.write({ verb: 'update', object: rolledOut });
    world.runUntil(world.now + 5000);
    expect(world.perform(undoAll(policyContextOf(world)))).toMatchObject([
      { reason: expect.stringContaining('emptied') },
    ]);
    world.write({ verb: 'delete', object: world.view.get('PlacementPolicy', 'p') as any });
    world.runUntil(world.now + 30_000);
    expect(isThere()).toBe(true);
    world.runUntil(world.now + 30_000);
    expect([isThere(), world.view.count('Pod')]).toEqual([false, 1]);
  });

  test('a replacement on a node that is being drained too does not count', () => {
    const run = play([...nodes(1), hold(), deployment('web')], {
      pods: slow,
      steps: [{ at: '50s', apply: node('n2') }, drain, { at: '70s', cordon: 'n2' }],
    });
    expect(run.workload('web').nodes).toEqual({ n1: 1, n2: 1 });
  });

  test.each([
    ['scaled to 0', scale('70s', 0)],
    ['deleted', { at: '70s', delete: 'deployment/web' }],
  ])('a Deployment that is %s midway leaves no pod, whatever the budget', (_, step) => {
    const run = drained([...nodes(2), hold(), deployment('web'), budget('web', { minAvailable: 1 })], [step], {
      pods: slow,
    });
    expect(run.pods('web')).toEqual([]);
  });

  test('a detached pod that loses its owner is evicted', () => {
    const { world, pods } = drained([...nodes(1), hold(), deployment('web')]);
    const held = pods('web').find(({ spec }) => spec.nodeName);
    world.write({ verb: 'update', object: { ...held, metadata: { ...held.metadata, ownerReferences: undefined } } });
    world.settle(10_000);
    expect(world.view.podsOn('n1')).toEqual([]);
  });
});

describe('with no room for the replacement', () => {
  test('says so at once, holds on, and lets go at the timeout', () => {
    const objects = [...nodes(1), hold({ timeout: '2m' }), deployment('web')];
    const waiting = drained(objects, [], { until: '179s' });
    expect(waiting.workload('web')).toMatchObject({ ready: 1, pending: 1 });
    expect(waiting.events('NoRoomForReplacement')[0]).toMatchObject({
      at: 60,
      message: expect.stringContaining('0/1 nodes'),
    });
    expect(waiting.notes('p')).toEqual(['NoRoomForReplacement default/deployment/web']);
    expect(drained(objects, [], { until: '190s' }).steps).toEqual([{ outcome: 'done' }]);
  });

  test('knows of a full quota, and of anti-affinity by zone', () => {
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard: { pods: 1 } } };
    const why = (objects: object[]) =>
      drained([...nodes(2, { zone: 'a' }), hold(), ...objects]).events('NoRoomForReplacement')[0]?.message;
    expect(why([deployment('web'), quota])).toContain('exceeded quota');
    expect(why([deployment('web', 1, apart('web', ZONE))])).toContain('anti-affinity');
    expect(why([deployment('web', 1, apart('web'))])).toBeUndefined();
  });

  test('onTimeout: Wait holds until a node comes', () => {
    const run = drained(
      [...nodes(1), hold({ timeout: '1m', onTimeout: 'Wait' }), deployment('web')],
      [{ at: '4m', apply: node('n2') }],
    );
    expect(run.workload('web')).toMatchObject({ downtimeSeconds: 0, nodes: { n2: 1 } });
  });

  test('deleting the policy gives the pod back to its ReplicaSet', () => {
    const { world } = play([...nodes(1), hold(), deployment('web')]);
    const [before] = world.view.list('Pod') as [any];
    world.write({ verb: 'evict', object: before });
    world.settle(1000);
    expect(world.view.count('Pod')).toBe(2);
    world.write({ verb: 'delete', object: world.view.get('PlacementPolicy', 'p') as any });
    world.settle(60_000);
    const { uid, labels, annotations, ownerReferences } = before.metadata;
    expect(world.view.list('Pod')).toMatchObject([
      { metadata: { uid, labels, ownerReferences: [{ uid: ownerReferences[0].uid }] } },
    ]);
    expect(world.view.list('Pod')[0]?.metadata.annotations).toEqual(annotations);
  });

  test('a drain that was called off does not cost the pod at the timeout', () => {
    const { world, pods } = play([
      ...nodes(2),
      hold({ timeout: '1m' }),
      deployment('web', 1, apart('web', 'kubernetes.io/os')),
    ]);
    const [before] = pods('web');
    const cordon = (unschedulable: boolean) => {
      const home = world.view.get('Node', before.spec.nodeName) as any;
      world.write({ verb: 'update', object: { ...home, spec: { ...home.spec, unschedulable } } });
    };
    cordon(true);
    world.write({ verb: 'evict', object: before });
    cordon(false);
    world.settle(120_000);
    expect(world.view.list('Pod').map(({ metadata }) => metadata.uid)).toEqual([before.metadata.uid]);
    expect(marksIn(world.view.all())).toEqual([]);
  });
});

describe('an ordinary eviction, with the reason', () => {
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: DISK };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const [{ metadata }] = play([...nodes(1), deployment('web')]).pods('web');
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { selector: metadata.labels } };

  test.each([
    ['Recreate', [deployment('web', 1, {}, { spec: { strategy: { type: 'Recreate' } } })]],
    ['ReadWriteOnce', [claim, deployment('web', 1, { volumes })]],
    ['ServiceSelectsHash', [service, deployment('web')]],
    ['Budget', [budget('web', { minAvailable: 2 }), deployment('web')]],
    ['Budget', [budget('web', { maxUnavailable: 0 }), deployment('web')]],
    ['Budget', [budget('web', { minAvailable: '100%' }), deployment('web')]],
    ['NoSurge', [deployment('web', 1, {}, { spec: { strategy: { rollingUpdate: { maxSurge: 0 } } } })]],
    ['NoDeployment', [statefulSet('web')]],
  ])('%s', (reason, objects) => {
    const run = play([...stagingCluster(), hold(), ...objects], { steps: [{ at: '1m', drain: 'small' }] });
    expect(run.events(reason)).toHaveLength(1);
    expect(run.events('EvictionNotHeld')).not.toEqual([]);
    expect(run.events('EvictionHeld')).toEqual([]);
  });
});

test('a forged mark cannot hold a drain beyond the timeout', () => {
  const { world, pods } = drained([...nodes(1), hold(), deployment('web')], [], { until: '70s' });
  const held = pods('web').find(({ spec }) => spec.nodeName);
  const annotations = { 'stowage.dev/detached': JSON.stringify({ since: '2999-01-01T00:00:00Z' }) };
  world.write({ verb: 'update', object: { ...held, metadata: { ...held.metadata, annotations } } });
  world.settle(10_000);
  expect(world.view.podsOn('n1')).toEqual([]);
});

describe('one eviction with no cordon', () => {
  const evict = { at: '1m', evict: 'deployment/web' };

  test.each([
    ['fits only its own node', [...nodes(1), deployment('web', 1, { cpu: '3' })], 1],
    ['has one pod on each node', [...nodes(3), deployment('web', 3, apart('web'))], 3],
  ])('costs a Deployment that %s no pod', (_, objects, ready) => {
    const run = play([hold(), ...objects], { steps: [evict], until: '15m' });
    expect(run.workload('web')).toMatchObject({ ready, pending: 0, created: ready + 1 });
  });

  test('with room only beside the old pod, the replacement starts there', () => {
    const run = play([...nodes(1), hold(), deployment('web')], { steps: [evict] });
    expect(run.workload('web')).toMatchObject({ ready: 1, created: 2, downtimeSeconds: 0 });
  });

  test('a replacement that is barred from the node, and then loses its other room, is made again without the bar', () => {
    const { world, pods } = play([...nodes(1), hold(), deployment('web')], {
      steps: [{ at: '30s', apply: node('n2') }],
    });
    world.write({ verb: 'evict', object: pods('web')[0] });
    world.reconcile();
    expect(world.view.list('Pod').map(({ spec }) => Boolean(spec.affinity))).toEqual([false, true]);
    world.remove(world.view.get('Node', 'n2') as any);
    world.settle(60_000);
    expect(world.view.list('Pod').map(({ spec }) => spec.nodeName)).toEqual(['n1']);
    expect(marksIn(world.view.all())).toEqual([]);
  });
});
