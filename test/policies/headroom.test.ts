import { describe, expect, test } from 'vitest';
import { daemonSet, deployment, node, nodes, patched } from '../support/builders.ts';
import { cluster, condition, headroom, marksIn, play, policy } from './support.ts';

const GPU = 'nvidia.com/gpu';
const gpuNode = (name: string) =>
  node(
    name,
    { labels: { accelerator: 't4' }, taints: [{ key: GPU, effect: 'NoSchedule' }] },
    { status: { allocatable: { [GPU]: '4' } } },
  );
const onGpus = { nodeSelector: { accelerator: 't4' }, tolerations: [{ key: GPU, operator: 'Exists' }] };
const placeholders = (run: ReturnType<typeof play>) => run.workload('stowage-headroom-h');

describe('Headroom', () => {
  test('holds all the GPUs of a node, gives way at once, and waits for the next node', () => {
    const containers = [{ name: 'main', image: 'train', resources: { limits: { [GPU]: '1' } } }];
    const objects = [gpuNode('g1'), ...nodes(1), headroom('h', { ...onGpus, nodes: 1 })];
    expect(play(objects).status('h')).toMatchObject({ wanted: 1, spare: 1, requests: { [GPU]: '4' } });
    const steps = [{ at: '1m', apply: deployment('train', 1, { ...onGpus, containers }) }];
    const used = play(objects, { steps });
    expect(used.workload('train').longestWaitSeconds).toBeLessThanOrEqual(1);
    expect(condition(used.status('h'), 'Ready')).toMatchObject({
      status: 'False',
      message: expect.stringContaining(`Insufficient ${GPU}`),
    });
    expect(placeholders(play(objects, { steps: [...steps, { at: '2m', apply: gpuNode('g2') }] })).nodes).toEqual({
      g2: 1,
    });
  });

  test('has the lowest priority that the autoscaler still adds a node for, and displaces nothing', () => {
    const [{ spec }] = play([...nodes(1), headroom('h', { nodes: 1 })]).all('Pod');
    expect(spec).toMatchObject({ priority: -10, preemptionPolicy: 'Never', terminationGracePeriodSeconds: 0 });
  });

  test('leaves room for DaemonSets, and shrinks when another comes', () => {
    const objects = [...nodes(1), daemonSet('logs', { cpu: '1' }), headroom('h', { nodes: 1 })];
    expect(play(objects).status('h')).toMatchObject({ spare: 1, requests: { cpu: '2850m' } });
    const run = play(objects, { steps: [{ at: '1m', apply: daemonSet('metrics', { cpu: '1' }) }] });
    expect(run.status('h')).toMatchObject({ spare: 1, requests: { cpu: '1900m' } });
    expect(run.workload('metrics').ready).toBe(1);
  });

  test('two spare nodes are two nodes, however large one of them is', () => {
    const run = play([node('small'), node('large', { cpu: '64' }), headroom('h', { nodes: 2 })]);
    expect(placeholders(run).nodes).toEqual({ small: 1, large: 1 });
  });

  test('slots share nodes', () => {
    const run = play([...nodes(1), headroom('h', { slots: { count: 3, requests: { cpu: 1.5 } } })]);
    expect(run.status('h')).toMatchObject({ wanted: 3, spare: 2, requests: { cpu: '1500m' } });
  });

  test('with no node to measure, it asks for one and is then resized, unless given a size', () => {
    const objects = [...nodes(1), headroom('h', { ...onGpus, nodes: 1 })];
    expect(placeholders(play(objects)).pending).toBe(1);
    expect(play(objects, { steps: [{ at: '1m', apply: gpuNode('g1') }] }).status('h')).toMatchObject({
      spare: 1,
      requests: { [GPU]: '4' },
    });
    const sized = headroom('h', { ...onGpus, nodes: 1, nodeRequests: { [GPU]: 8 } });
    expect(play([...nodes(1), sized]).status('h').requests).toEqual({ [GPU]: '8' });
  });

  test('stands in a dedicated pool, and no policy touches its pods', () => {
    const nodeSelector = { pool: 'big' };
    const own = { matchLabels: { 'kubernetes.io/metadata.name': 'stowage-system' } };
    const run = play([
      node('big', { labels: nodeSelector }),
      policy('p', { dedicatedNodes: { nodeSelector, evictOthers: true } }),
      policy('q', { namespaceSelector: own, place: { nodeSelector: { pool: 'other' } } }, null),
      headroom('h', { nodeSelector, nodes: 1 }),
    ]);
    expect(placeholders(run)).toMatchObject({ nodes: { big: 1 }, created: 1 });
  });

  test('puts back a Deployment that was scaled, and leaves nothing when it goes', () => {
    const objects = [...nodes(1), headroom('h', { nodes: 1 })];
    const scale = {
      at: '1m',
      namespace: 'stowage-system',
      scale: { target: 'deployment/stowage-headroom-h', replicas: 0 },
    };
    expect(placeholders(play(objects, { steps: [scale] })).ready).toBe(1);
    expect(marksIn(play(objects, { steps: [{ at: '1m', delete: 'headroom/h' }] }).objects)).toEqual([]);
  });

  test("never takes over someone else's Deployment of the same name", () => {
    const theirs = patched(deployment('stowage-headroom-h', 2), { metadata: { namespace: 'stowage-system' } });
    const run = play([...nodes(1), theirs, headroom('h', { nodes: 1 })], {
      steps: [{ at: '1m', delete: 'headroom/h' }],
    });
    expect(placeholders(run)).toMatchObject({ ready: 2, created: 2 });
  });
});

test('a pod that may not preempt gets the room of one placeholder all the same', () => {
  const polite = cluster('PriorityClass', 'scheduling.k8s.io/v1', 'polite', { value: 1, preemptionPolicy: 'Never' });
  const steps = [{ at: '1m', apply: deployment('web', 1, { cpu: '1', priorityClassName: 'polite' }) }];
  const run = play([node('n1'), polite, headroom('h', { slots: { count: 4, requests: { cpu: 1 } } })], { steps });
  expect([run.workload('web').ready, run.status('h').spare]).toEqual([1, 3]);
});
