import { describe, expect, test } from 'vitest';
import { nodePool, oneOf } from '../../../test/autoscalers/support.ts';
import { budget, deployment, node, ours, patched, ZONE } from '../../../test/support/builders.ts';
import { played } from '../../../test/support/played.ts';

const POOLS = {
  eks: { 'eks.amazonaws.com/nodegroup': 'main' },
  gke: { 'cloud.google.com/gke-nodepool': 'main' },
  aks: { 'kubernetes.azure.com/agentpool': 'main' },
  none: {},
};
const on = (provider: keyof typeof POOLS, more = {}) =>
  ['a', 'b', 'c'].map((zone) => node(`n${zone}`, { zone, labels: POOLS[provider], ...more }));
const old = ({ nodes }: ReturnType<typeof played>) => nodes.filter((name) => name.length === 2).length;
const HELD = [deployment('web'), budget('web', { minAvailable: 1 })];

test.each([
  ['eks', 1],
  ['gke', 1],
  ['aks', 1],
  ['none', 0],
] as const)('on %s, a pod that requests a GPU tolerates its taint: %i', (provider, ready) => {
  const taints = [{ key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' }];
  const machines = on(provider, { taints }).map((each) =>
    patched(each, { status: { allocatable: { 'nvidia.com/gpu': 1 } } }),
  );
  const containers = [{ name: 'main', resources: { limits: { 'nvidia.com/gpu': 1 } } }];
  expect(played([deployment('web', 1, { containers })], {}, machines).workload('web').ready).toBe(ready);
});

test.each([
  ['eks', '2m', 1],
  ['aks', '30s', 1],
  ['gke', '30s', 0],
] as const)('a spot node of %s gives %s of notice', (provider, notice, servingMeanwhile) => {
  const run = played(
    HELD,
    { steps: [{ at: '1m', reclaim: { hosting: 'deployment/web' } }], until: '65s' },
    on(provider),
  );
  expect(run.said('SpotReclaimed')[0]).toContain(`with ${notice} of notice`);
  expect(run.workload('web').ready).toBe(servingMeanwhile);
});

describe('an upgrade', () => {
  const upgraded = (upgrade: object, objects: object[], machines = on('none')) =>
    played(objects, { steps: [{ at: '1m', upgrade }] }, machines);

  test.each([
    ['eks', '15m', 0],
    ['aks', '30m', 0],
    ['gke', '1h', 1],
  ])('as %s gives a drain up after %s', (as, timeout, forced) => {
    const run = upgraded({ as }, HELD);
    expect(run.said('DrainTimedOut')[0]).toContain(`after ${timeout}`);
    expect([Math.sign(run.workload('web').downtimeSeconds), Math.sign(old(run))]).toEqual([forced, 1 - forced]);
  });

  test('can leave such a node cordoned and go on', () => {
    expect(old(upgraded({ as: 'aks', onTimeout: 'skip' }, HELD))).toBe(1);
  });

  test('as eks boots a node in each zone and cordons all the old ones first, so that no pod moves twice', () => {
    const run = upgraded({ as: 'eks' }, [deployment('web', 6)]);
    const order = run.timeline
      .filter(({ at, reason }) => at > 60 && /NodeJoined|NodeRemoved/.test(reason))
      .map(({ reason }) => reason);
    expect(order).toEqual([...Array(3).fill('NodeJoined'), ...Array(3).fill('NodeRemoved')]);
    expect(run.workload('web')).toMatchObject({ ready: 6, created: 12 });
  });

  test.each([
    ['an instance type', { instanceType: 'm5.large' }, []],
    ['a name that tells the size', { instanceType: 'e2-standard-2' }, []],
    ["a NodeGroup of the pool's name", {}, [ours('NodeGroup', 'main', { allocatable: { cpu: 2 } })]],
  ])('takes the size of its new nodes from %s', (_, upgrade, more) => {
    expect(upgraded(upgrade, [deployment('web', 2, { cpu: '3' }), ...more], on('eks')).workload('web')).toMatchObject({
      ready: 0,
      pending: 2,
    });
  });
});

test.each([
  ['Karpenter', nodePool([oneOf(ZONE, 'a', 'b')])],
  ['Cluster Autoscaler', ours('NodeGroup', 'pool', { zones: ['a', 'b'], autoscale: { max: 9 } })],
])('%s boots no node in a dead zone until it recovers', (_, pool) => {
  const run = (...later: object[]) =>
    played([pool, node('survivor', { zone: 'a' }), deployment('web', 1, { nodeSelector: { [ZONE]: 'b' } })], {
      steps: [{ at: '5m', failZone: 'b' }, ...later],
      until: '2h',
    });
  expect(run().said('NodeRequested')).toHaveLength(1);
  expect(run().workload('web')).toMatchObject({ ready: 0, pending: 1 });
  expect(run({ at: '1h', recoverZone: 'b' }).workload('web').ready).toBe(1);
});
