import { describe, expect, test } from 'vitest';
import { deployment, job, ours } from '../support/builders.ts';
import { BIG, database, headroom, play, policy, STAGE, stagingCluster } from './support.ts';

const GPU = 'nvidia.com/gpu';
const group = (name: string, size: number, max: number, spec = {}) =>
  ours('NodeGroup', name, { size, autoscale: { min: 0, max }, bootTime: '2m', labels: { pool: name }, ...spec });
const nodesOf = (run: ReturnType<typeof play>, pool: string) =>
  run.all('Node').filter(({ metadata }) => metadata.labels.pool === pool);

describe('beside the cluster autoscaler', () => {
  test('a Headroom saves a Job the boot time, from a pool at zero, and is made good again', () => {
    const onGpus = { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: GPU, operator: 'Exists' }] };
    const gpus = group('gpu', 0, 4, {
      allocatable: { cpu: 8, memory: '32Gi', [GPU]: 1 },
      taints: [{ key: GPU, effect: 'NoSchedule' }],
    });
    const train = job(
      'train',
      {},
      { ...onGpus, containers: [{ name: 'main', image: 'train', resources: { limits: { [GPU]: 1 } } }] },
    );
    const spec = { pods: [{ runFor: '1h' }], steps: [{ at: '20m', apply: train }], until: '40m' };
    expect(play([gpus], spec).workload('train').longestWaitSeconds).toBeGreaterThanOrEqual(120);
    const run = play([gpus, headroom('h', { ...onGpus, nodes: 1 })], spec);
    expect(run.workload('train').longestWaitSeconds).toBeLessThanOrEqual(1);
    expect([run.status('h').spare, nodesOf(run, 'gpu').length]).toEqual([1, 2]);
  });

  test('the big pool grows from zero for a stage, in the right zone, and goes back to zero', () => {
    const [small, , , disk] = stagingCluster();
    const big = group('big', 0, 2, { zones: ['a', 'b'], allocatable: { cpu: 32, memory: '64Gi' }, taints: [BIG] });
    const run = play([small, disk, big, policy('p', { stageInit: STAGE }, 'db'), database()], { until: '40m' });
    expect(run.workload('db').nodes).toEqual({ small: 1 });
    expect(nodesOf(run, 'big')).toEqual([]);
    expect(run.events('Staging')).toHaveLength(1);
  });

  test('a scale-down moves a last replica without an outage', () => {
    const objects = [group('main', 2, 2), deployment('web'), deployment('api')];
    const spec = { steps: [{ at: '1m', scale: { target: 'deployment/web', replicas: 1 } }], until: '40m' };
    const downtime = (run: ReturnType<typeof play>) =>
      run.workload('web').downtimeSeconds + run.workload('api').downtimeSeconds;
    expect(downtime(play(objects, spec))).toBe(10);
    const run = play([...objects, policy('p', { namespaceSelector: {}, startBeforeEvict: {} }, null)], spec);
    expect([downtime(run), nodesOf(run, 'main').length]).toEqual([0, 1]);
  });

  test('a held eviction with no room brings a new node', () => {
    const steps = [{ at: '1m', drain: { hosting: 'deployment/web' } }];
    const run = play([group('main', 1, 2), policy('p', { startBeforeEvict: {} }), deployment('web')], {
      steps,
      until: '10m',
    });
    expect(run.workload('web')).toMatchObject({ downtimeSeconds: 0, nodes: { 'main-2': 1 } });
  });

  test('a guarded node is kept, and its group grows for a pod that is made to wait', () => {
    const steps = [{ at: '1m', apply: deployment('api') }];
    const run = play([group('main', 1, 3), policy('p', { guardNode: { onNoRoom: 'Wait' } }), deployment('web')], {
      steps,
      until: '40m',
    });
    expect([run.workload('web').nodes, run.workload('api').nodes]).toEqual([{ 'main-1': 1 }, { 'main-2': 1 }]);
    expect(run.workload('web').created).toBe(1);
  });

  test('a dedicated pool grows from zero for its own pods, and with the taint in its definition for no others', () => {
    const big = group('big', 0, 3, { taints: [{ key: 'stowage.dev/dedicated', value: 'p', effect: 'NoSchedule' }] });
    const dedicate = policy('p', { dedicatedNodes: { nodeSelector: { pool: 'big' } } });
    const run = play([big, dedicate, deployment('web'), deployment('api')], { until: '20m' });
    expect([run.workload('web').ready, run.workload('api').pending, nodesOf(run, 'big').length]).toEqual([1, 1, 1]);
  });
});
