// A change to a running cluster that asks for more than any node has.
import { expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { prepareObjects } from '../../src/manifests/reading/objects.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { deployment, nodes, ours, statefulSet, template } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';

const definition = ours('WorkloadDefinition', 'caches', {
  group: 'example.com',
  kind: 'Cache',
  pods: [{ actsLike: 'StatefulSet', template: 'spec.pod', replicas: 'spec.size' }],
});
const custom = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'hot' }, spec });
const cache = (cpu) => [definition, custom('example.com/v1', 'Cache', { size: 2, pod: template('hot', { cpu }) })];
const prometheus = (cpu) => [
  custom('monitoring.coreos.com/v1', 'Prometheus', { replicas: 2, resources: { requests: { cpu } } }),
];
const read = (objects, existing = false) => [...prepareObjects(objects, 'default', { existing }).objects];

function stuckRollout(manifests, isSeen = (_) => true) {
  const running = deploy(inputsOf([...nodes(3), ...read(manifests('1'))])).world.view.all();
  const applied = read(manifests('64'));
  const locate = (identity) => ({
    file: applied.some(({ kind }) => identity.startsWith(kind)) ? 'change.yaml' : 'cluster.json',
    line: 1,
  });
  return check(inputsOf(applied, running.filter(isSeen), { locate }), { runs: 2, rules: ['rollout-stuck'] })
    .findings[0];
}

test.each([
  ['a Deployment', (cpu) => [deployment('hot', 2, { cpu })], 'main from 64 to 4'],
  ['a StatefulSet', (cpu) => [statefulSet('hot', 2, { cpu })], 'main from 64 to 4'],
  // Its config-reloader asks for 10m.
  ['a Prometheus', prometheus, 'prometheus from 64 to 3990m'],
  ["a user's own kind", cache, 'main from 64 to 4'],
])('the request of %s is lowered to what a node has, in the changed file', (_, manifests, cut) => {
  const finding = stuckRollout(manifests);
  expect(finding.source.file).toBe('change.yaml');
  expect(finding.fixes[0]).toMatchObject({
    title: `lower the cpu request of container ${cut}`,
    verified: true,
  });
});

test("so it is if the cluster's own copy of the resource was not read", () => {
  const finding = stuckRollout(cache, ({ kind }) => kind !== 'Cache');
  expect(finding.source.file).toBe('change.yaml');
  expect(finding.fixes[0].steps).toEqual([expect.stringContaining('delete pod/hot-1')]);
});

test('a resource of a defined kind that exists without a namespace is in the default one', () => {
  expect(read(cache('1'), true).filter(({ kind }) => kind === 'Cache')).toMatchObject([
    { metadata: { namespace: 'default' } },
  ]);
});
