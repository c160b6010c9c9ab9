import { describe, expect, test } from 'vitest';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  job,
  node,
  ours,
  patched,
  pod,
  ZONE,
} from '../../../../test/support/builders.ts';
import { inputsOf } from '../../../../test/support/inputs.ts';
import { played } from '../../../../test/support/played.ts';
import { deploy } from '../../deploy.ts';
import { nodeOutlook } from '../outlook.ts';

const group = (spec = {}, name = 'pool') =>
  ours('NodeGroup', name, { autoscale: { min: 0, max: 4 }, allocatable: { cpu: 4 }, bootTime: '3m', ...spec });
const annotated = (annotations: object) => ({ spec: { template: { metadata: { annotations } } } });
const SAFE = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

describe('scale-up', () => {
  test('a group grows from zero, and is paid for from the request', () => {
    const run = played([group({ hourlyCost: 36 }), deployment('web', 3, { cpu: '2' })], { until: '10m10s' });
    expect(run.nodes).toEqual(['pool-1', 'pool-2']);
    expect(run.workload('web')).toMatchObject({ ready: 3, longestWaitSeconds: 190 });
    expect(run.said('TriggeredScaleUp')).toHaveLength(3);
    expect(run.said('TriggeredScaleUp')[0]).toMatch(/waits 3m for pool-1 to boot: pool grows from 0 to 2 nodes/);
    expect(run.cost).toBe(12);
  });

  test('DaemonSets take their share of a new node, and get it first', () => {
    const run = played([group(), daemonSet('agent', { cpu: '1' }), deployment('web', 2, { cpu: '2' })]);
    expect(run.nodes).toHaveLength(2);
    expect(run.workload('agent')).toMatchObject({ ready: 2, pending: 0 });
  });

  test('a pod that comes while a node boots asks for no other if it fits there', () => {
    const steps = [{ at: '1m', scale: { target: 'deployment/web', replicas: 2 } }];
    expect(played([group(), deployment('web', 1, { cpu: '2' })], { steps }).nodes).toHaveLength(1);
  });

  test('nodes come in the zones that the pods need', () => {
    const zones = { zones: ['a', 'b', 'c'] };
    const pinned = played([group(zones), deployment('web', 1, { nodeSelector: { [ZONE]: 'c' } })]);
    expect(pinned.objects.find(({ kind }) => kind === 'Node')?.metadata.labels?.[ZONE]).toBe('c');
    const spread = played([group(zones), deployment('web', 4, apart('web', ZONE))]);
    expect(spread.nodes).toHaveLength(3);
    expect(spread.workload('web')).toMatchObject({ ready: 3, pending: 1 });
  });

  test.each([
    ['least-waste', ['small-1', 'small-2']],
    ['least-nodes', ['large-1']],
    ['price', ['large-1']],
  ])('the %s expander chooses', (expander, nodes) => {
    const large = group({ allocatable: { cpu: 16 }, hourlyCost: 1.5 }, 'large');
    const objects = [group({ hourlyCost: 1 }, 'small'), large, deployment('web', 2, { cpu: '3' })];
    expect(played(objects, { cluster: { expander } }).nodes).toEqual(nodes);
  });

  const low = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'low' }, value: -11 };
  test.each([
    ['at-maximum', deployment('web', 5, { cpu: '3' }), /pool is at its maximum of 4 nodes/],
    ['would-not-fit', deployment('web', 1, { cpu: '5' }), /a new node of pool would not do: it .*(cpu|CPU)/],
    ['below-cutoff', deployment('web', 1, { priorityClassName: 'low' }), /priority of -11 is below/],
  ])('it says why no node comes: %s', (state, workload, message) => {
    const run = played([group(), low, workload]);
    expect(run.said('NotTriggerScaleUp')).toEqual([expect.stringMatching(message)]);
    expect(run.restless).toBeUndefined();
    const { world } = deploy(inputsOf([group(), low, workload]));
    const pending: any = world.view.list('Pod').find(({ spec }) => !spec.nodeName);
    expect(nodeOutlook(world, pending)).toMatchObject([{ group: 'pool', state, limitsKnown: true }]);
  });
});

describe('scale-down', () => {
  const two = group({ size: 2, autoscale: { min: 1, max: 2 } });
  const onEach = (podSpec = {}, patch = {}) => [two, deployment('web', 2, podSpec, patch)];

  test('a node goes after ten unneeded minutes, and its pod moves', () => {
    const run = played(onEach());
    expect(run.nodes).toHaveLength(1);
    expect(run.timeline.find(({ reason }) => reason === 'ScaleDown')?.at).toBe(610);
    expect(run.workload('web')).toMatchObject({ ready: 2, created: 3 });
  });

  test('a group goes back to zero when its Job is done', () => {
    const run = played([group(), job('train')]);
    expect(run.nodes).toEqual([]);
    expect(run.workload('train').condition).toBe('Complete');
  });

  test('a half-full node stays, and so does any with scaleDownEnabled off', () => {
    expect(played(onEach({ cpu: '2' })).nodes).toHaveLength(2);
    expect(played(onEach(), { cluster: { scaleDownEnabled: false } }).nodes).toHaveLength(2);
  });

  const scratch = { volumes: [{ name: 'tmp', emptyDir: {} }] };
  test.each([
    [/safe-to-evict/, onEach({}, annotated({ [SAFE]: 'false' }))],
    [/emptyDir volume tmp/, onEach(scratch)],
    [/budget web, which allows no disruption/, [...onEach(), budget('web', { minAvailable: 2 })]],
    [/fits on no other node/, onEach(apart('web'))],
    [/has no controller/, [two, pod('a', { nodeName: 'pool-1' }), pod('b', { nodeName: 'pool-2' })]],
  ])('a node stays when a pod %s', (why, objects) => {
    const run = played(objects);
    expect(run.nodes).toHaveLength(2);
    expect(run.said('ScaleDownBlocked')).toEqual([expect.stringMatching(why), expect.stringMatching(why)]);
    expect(run.restless).toBeUndefined();
  });

  test('safe-to-evict overrides local storage, but the eviction API still enforces a budget', () => {
    const objects = onEach(scratch, annotated({ [SAFE]: 'true' }));
    expect(played(objects).nodes).toHaveLength(1);
    const run = played([...objects, budget('web', { minAvailable: 2 })], { until: '13m' });
    expect(run.said('ScaleDownFailed')).toHaveLength(1);
    expect(run.objects.filter((object: any) => object.spec?.unschedulable)).toEqual([]);
  });

  test('a kube-system pod without a budget holds its node for an hour', () => {
    const objects = onEach({}, { metadata: { namespace: 'kube-system' } });
    expect(played(objects).timeline.find(({ reason }) => reason === 'ScaleDown')?.at).toBe(4200);
  });

  test('scale-down-disabled keeps an empty node', () => {
    const annotations = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' };
    const steps = [{ at: '1m', patch: { target: 'node/pool-2', merge: { metadata: { annotations } } } }];
    expect(played([group({ size: 3 })], { steps }).nodes).toEqual(['pool-2']);
  });
});

describe('lost nodes', () => {
  const fixed = (spec = {}) => ours('NodeGroup', 'pool', { size: 2, zones: ['a', 'b'], ...spec });

  test.each([
    ['a spot group', fixed({ spot: true }), ['pool-2', 'pool-3']],
    ['a group that says so', fixed({ replace: true }), ['pool-2', 'pool-3']],
    ['a group at its minimum', fixed({ autoscale: { min: 2, max: 3 } }), ['pool-2', 'pool-3']],
    ['no other group', fixed(), ['pool-2']],
  ])('%s replaces one', (_, nodeGroup, nodes) => {
    for (const step of ['reclaim', 'remove'])
      expect(played([nodeGroup], { steps: [{ at: '1m', [step]: 'pool-1' }] }).nodes).toEqual(nodes);
  });

  test('a dead node is replaced in its zone after twenty minutes', () => {
    const run = played([fixed({ replace: true })], { steps: [{ at: '1m', fail: 'pool-2' }] });
    expect(run.said('NodeRetired')).toEqual(['pool-2 is given up after 20m of being NotReady']);
    expect(run.objects.find(({ metadata }) => metadata.name === 'pool-3')?.metadata.labels?.[ZONE]).toBe('b');
  });

  test('a larger size boots more', () => {
    expect(played([fixed({ size: 3 })], {}, [fixed()]).nodes).toEqual(['pool-1', 'pool-2', 'pool-3']);
  });

  test('an upgrade makes its own successors', () => {
    const steps = [{ at: '1m', upgrade: { maxUnavailable: 1 } }];
    expect(played([fixed({ replace: true })], { steps }).nodes).toHaveLength(2);
  });

  test('a plain Node never comes back', () => {
    const plain = patched(node('n1'), { metadata: { labels: { 'eks.amazonaws.com/nodegroup': 'pool' } } });
    expect(played([plain, deployment('web')], { steps: [{ at: '1m', remove: 'n1' }] }).nodes).toEqual([]);
  });
});
