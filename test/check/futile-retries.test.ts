import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { leewayOn } from '../../src/drills/staging/leeway.ts';
import { Stage } from '../../src/drills/staging/stage.ts';
import { Cluster } from '../../src/scheduler/cluster.ts';
import { planOf } from '../../src/simulator/loading/plan.ts';
import { Recorder } from '../../src/simulator/recording/recorder.ts';
import { deployment, node, nodes, ours } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { cluster, upTo } from './random-clusters.ts';

const reserved = node('reserved', { cpu: '8', taints: [{ key: 'team', effect: 'NoSchedule' }] });
const stuck = fc.constantFrom(
  { cpu: '6' },
  { cpu: '6', priorityClassName: 'system-cluster-critical' },
  { nodeSelector: { disk: 'fast' } },
  { nodeSelector: { 'kubernetes.io/hostname': 'reserved' } },
  { cpu: '1900m' },
);
const withStuck = fc
  .tuple(cluster, fc.array(stuck, { minLength: 1, maxLength: 2 }))
  .map(([objects, specs]) => [...objects, reserved, ...specs.map((spec, i) => deployment(`stuck${i}`, 1, spec))]);

/** Takes no pod for hopeless while `isReduced` is off, and counts those that are while it is on. */
function switchable() {
  const { isHopeless } = Cluster.prototype;
  const state = { isReduced: true, spared: 0 };
  const spy = vi.spyOn(Cluster.prototype, 'isHopeless').mockImplementation(function (this: Cluster, pod) {
    const isSpared = state.isReduced && isHopeless.call(this, pod);
    state.spared += Number(isSpared);
    return isSpared;
  });
  onTestFinished(() => spy.mockRestore());
  return state;
}

test('sparing the futile retries leaves every pod where, and when, trying them all puts it', () => {
  const state = switchable();
  const action = fc.constantFrom<any>(
    { drain: 'n0' },
    { cordon: 'n1' },
    { uncordon: 'n1' },
    { fail: 'n1' },
    { restart: 'deployment/stuck0' },
    { apply: node('large', { cpu: '16' }) },
    { patch: { target: 'node/n1', merge: { metadata: { labels: { disk: 'fast' } } } } },
    { patch: { target: 'node/reserved', merge: { spec: { taints: null } } } },
    { apply: node('n1', { cpu: '16' }) },
  );
  let rescued = 0;
  const property = fc.property(withStuck, fc.array(action, { minLength: 1, maxLength: 4 }), (objects, actions) => {
    const [reduced, unreduced] = [true, false].map((isReduced) => {
      state.isReduced = isReduced;
      const { world, before } = Stage.deploy(planOf(inputsOf(objects)), { seed: 1 }).play(actions);
      rescued += Number(world.queue.refused().length < before.queue.refused().length);
      return world.view
        .list('Pod')
        .map(({ metadata, spec, status }) => [metadata.name, spec.nodeName, status?.startTime]);
    });
    expect(reduced).toEqual(unreduced);
  });
  fc.assert(property, { seed: 16, numRuns: 70 });
  expect(state.spared).toBeGreaterThan(40);
  expect(rescued).toBeGreaterThan(15);
});

test('and it gives the same findings and fixes, with an autoscaler too', () => {
  const state = switchable();
  const group = ours('NodeGroup', 'spare', { allocatable: { cpu: '4' }, autoscale: { min: 0, max: 2 } });
  const property = fc.property(withStuck, fc.boolean(), upTo(99), (objects, grows, seed) => {
    const [reduced, unreduced] = [true, false].map((isReduced) => {
      state.isReduced = isReduced;
      const { findings } = check(inputsOf(grows ? [...objects, group] : objects), { seed, runs: 1 });
      // A Scenario lasts until the scheduler's last retry, futile or not.
      return findings.map(({ scenario: _, ...finding }) => finding);
    });
    expect(reduced).toEqual(unreduced);
  });
  fc.assert(property, { seed: 17, numRuns: 6 });
  expect(state.spared).toBeGreaterThan(20);
});

test("a trial that is recorded keeps the scheduler's message up", () => {
  const stage = Stage.deploy(planOf(inputsOf([...nodes(3), deployment('huge', 1, { cpu: '6' })])), { seed: 1 });
  const name = stage.nodes()[0].metadata.name;
  const { world } = stage.play([{ drain: name }], { observe: (fork) => new Recorder(fork) });
  expect(world.view.list('Pod')[0].status?.conditions?.[0].message).toContain('1 node(s) were unschedulable');
});

test('a pod that waits for a device gets it when another pod lets it go', () => {
  const resource = (kind: string, name: string, spec: object, namespace?: string) => ({
    apiVersion: 'resource.k8s.io/v1',
    kind,
    metadata: { name, namespace },
    spec,
  });
  const requests = [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }];
  const pool = { name: 'n0', generation: 1, resourceSliceCount: 1 };
  const objects = [
    node('n0'),
    resource('DeviceClass', 'gpu', {}),
    resource('ResourceSlice', 'n0', { driver: 'gpu.example.com', nodeName: 'n0', pool, devices: [{ name: 'gpu-0' }] }),
    resource('ResourceClaimTemplate', 'gpu', { spec: { devices: { requests } } }, 'default'),
    deployment('model', 2, { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }),
  ];
  const stage = Stage.deploy(planOf(inputsOf(objects)), { seed: 1 });
  const [waiting] = stage.world.queue.refused();
  expect(stage.world.queue.isHopeless(waiting)).toBe(true);
  const { world } = stage.play([{ delete: `pod/${stage.world.view.podsOn('n0')[0].metadata.name}` }]);
  expect(world.view.get('Pod', waiting)?.spec.nodeName).toBe('n0');
});

test('a critical pod that fits no node takes no leeway from the others, but one that waits for room does', () => {
  const canRollBeside = (cpu: string, replicas: number) => {
    const critical = deployment('critical', replicas, { cpu, priorityClassName: 'system-cluster-critical' });
    const stage = Stage.deploy(planOf(inputsOf([...nodes(8), deployment('web', 2), critical])), { seed: 1 });
    expect(stage.world.queue.refused()).toHaveLength(1);
    return leewayOn(stage)?.canRoll(stage.world.view.get('Deployment', 'default/web') as any);
  };
  expect(canRollBeside('6', 1)).toBe(true);
  expect(canRollBeside('3', 9)).toBe(false);
});
