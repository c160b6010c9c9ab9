// The findings that a change brings to a running cluster, and their fixes.
import { expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { prepareObjects } from '../../src/manifests/reading/objects.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { deployment, node, nodes, ours, patched, statefulSet, template } from '../support/builders.ts';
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

test('what follows from a stuck rollout gets the fix of that rollout, and nothing on top', () => {
  const running = deploy(inputsOf([...nodes(3), statefulSet('hot', 2, { cpu: '1' })])).world.view.all();
  const { findings } = check(inputsOf([statefulSet('hot', 2, { cpu: '64' })], running), { runs: 2 });
  const errors = findings.filter(({ severity }) => severity === 'error');
  expect(errors.map(({ rule }) => rule)).toEqual(['rollout-stuck', 'drain-outage', 'node-loss-outage']);
  expect(new Set(errors.map(({ fixes }) => fixes[0].title))).toEqual(
    new Set(['lower the cpu request of container main from 64 to 4']),
  );
});

test('an outage that a change brings to a bystander points at the change, and no idle edit is taken for its cure', () => {
  const urgent = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'urgent' }, value: 9 };
  const [wide, spare] = ['wide', 'spare'].map((pool) => node(pool, { labels: { pool } }));
  const web = deployment('web', 2, { cpu: '1500m' });
  const running = [...deploy(inputsOf([wide, urgent, web])).world.view.all(), spare];
  const agent = deployment('agent', 1, { cpu: '3', priorityClassName: 'urgent', nodeSelector: { pool: 'wide' } });
  const locate = (identity) => ({ file: identity.includes('agent') ? 'change.yaml' : 'cluster.json', line: 1 });
  const { findings } = check(inputsOf([agent], running, { locate }), {
    runs: 2,
    rules: ['rollout-outage'],
    fixes: 'notes',
  });
  const outage = findings.find(({ workload }) => workload === 'deployment/web');
  expect(outage).toMatchObject({ status: 'new', source: { file: 'change.yaml' } });
  expect(outage.explanation).toContain('preempt');
  expect(outage.fixes.map(({ title }) => title).join()).not.toMatch(/start a new pod before|one old pod at a time/);
});

test("a NodePool's limit that is below what the pool has is raised from what it has", () => {
  const labels = { 'karpenter.sh/nodepool': 'main' };
  const pooled = nodes(4).map((each) => patched(each, { metadata: { labels }, status: { capacity: { cpu: '4' } } }));
  const pool = {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name: 'main' },
    spec: { limits: { cpu: '1' } },
  };
  const inputs = inputsOf([deployment('web', 5, { cpu: '3' })], [...pooled, pool]);
  const [finding] = check(inputs, { runs: 1, rules: ['unschedulable'] }).findings;
  expect(finding.fixes.map(({ title }) => title)).toContain('raise the cpu limit of the NodePool main to 24');
});

test('a change that leaves one replica and replaces it is cured by a second', () => {
  const running = deploy(inputsOf([...nodes(3), statefulSet('hot', 3)])).world.view.all();
  const inputs = inputsOf([statefulSet('hot', 1, { cpu: '2' })], running);
  const [finding] = check(inputs, { runs: 2, rules: ['rollout-outage'] }).findings;
  expect(finding.fixes[0]).toMatchObject({ title: 'run 2 replicas', verified: true });
});
