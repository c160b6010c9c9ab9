import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { fix } from '../../src/answers/fix.ts';
import { Draft } from '../../src/fixes/draft.ts';
import { apart, budget, deployment, HOST, nodes, ours, statefulSet, ZONE } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';

import { EVERY_TAINT, fixesFor, gpuNodes, group, spread, withPool } from './situations.ts';

describe('what is left to a person', () => {
  test.each<[string, object[], string]>([
    [
      'dropping a selector',
      [...nodes(3), deployment('web', 2, { nodeSelector: { disk: 'nvme' } })],
      'only prefer nodes with disk=nvme',
    ],
    ['cutting a request', [...nodes(3), deployment('web', 2, { cpu: '6' })], 'from 6 to 4'],
    ['adding nodes', [...nodes(2), deployment('web', 5, { cpu: '1500m' })], 'add a node like n1'],
    ["raising a group's maximum", [group(), deployment('web', 9, { cpu: '2' })], 'let the group pool grow to 5 nodes'],
  ])('%s is offered, and never written', (_, objects, title) => {
    const { edits, unfixed } = fix(inputsOf(objects), { runs: 2, rules: ['unschedulable'], unsafe: true });
    expect(edits).toEqual([]);
    expect(unfixed[0]?.fixes[0]).toMatchObject({
      title: expect.stringContaining(title),
      verified: true,
      writable: false,
    });
  });

  test("a StatefulSet's data gets a disk only on request", () => {
    const containers = [{ name: 'main', image: 'db:1', volumeMounts: [{ name: 'data', mountPath: '/data' }] }];
    const { fixes } = fixesFor('drain-loses-data', [
      statefulSet('db', 2, { containers, volumes: [{ name: 'data', emptyDir: {} }] }),
    ]);
    expect(fixes).toMatchObject([{ writable: false, steps: [expect.stringContaining('volumeClaimTemplates')] }]);
  });

  test('where nothing helps, nothing is offered', () => {
    const containers = [{ name: 'main', image: 'train:1', resources: { limits: { 'nvidia.com/gpu': '1' } } }];
    expect(fixesFor('unschedulable', [...nodes(3), deployment('train', 1, { containers })]).fixes).toEqual([]);
  });
});

test('a fix that brings a new error is not offered', () => {
  // A second replica would end the outage, but on full nodes it could never be rolled out.
  const objects = [...nodes(2), deployment('web', 1, { cpu: '3' })];
  const titles = fixesFor('node-loss-outage', objects).fixes.map(({ title }) => title);
  expect(titles[0]).toBe('run 2 replicas and let one old pod stop first');
  expect(titles).not.toContain('run 2 replicas');
});

test('a workload that an operator owns is placed by a policy, and not edited', () => {
  const ownerReferences = [{ apiVersion: 'db.test/v1', kind: 'Database', name: 'db', uid: '1', controller: true }];
  const owned = deployment('db', 2, { nodeSelector: { pool: 'gpu' } }, { metadata: { ownerReferences } });
  const [best] = fixesFor('unschedulable', [...withPool, owned]).fixes;
  expect(best?.edits).toMatchObject([{ action: 'add', added: { kind: 'PlacementPolicy' } }]);
});

test('a pool that strangers enter can be dedicated without editing them', () => {
  const owner = deployment('train', 2, { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'pool', value: 'gpu' }] });
  const { fixes } = fixesFor('placement-leak', [...nodes(2), ...gpuNodes(), owner, deployment('web', 3)]);
  expect(fixes.at(-1)?.edits).toMatchObject([
    { added: { spec: { dedicatedNodes: { nodeSelector: { pool: 'gpu' } } } } },
  ]);
});

test('where a replacement would wait for a node to boot, Headroom goes with startBeforeEvict', () => {
  const steady = group(
    { size: 0, autoscale: { min: 0, max: 2 }, bootTime: '8m', labels: { pool: 'steady' } },
    'steady',
  );
  const policy = ours('PlacementPolicy', 'first', {
    podSelector: { matchLabels: { app: 'web' } },
    startBeforeEvict: {},
  });
  const { fixes } = fixesFor('spot-outage', [
    ours('NodeGroup', 'spot', { size: 1, spot: true }),
    steady,
    policy,
    deployment('web'),
  ]);
  expect(fixes.find(({ title }) => title.includes('Headroom'))?.cost).toContain('a pod serving throughout');
});

test('fixes that need each other are all made, and then nothing is left', () => {
  const inputs = inputsOf([
    ...nodes(3),
    deployment('web', 3, apart('web')),
    budget('web', { maxUnavailable: 0 }),
    hpa('web', 3, 6),
  ]);
  const { fixed, unfixed, edits } = fix(inputs, { runs: 2, unsafe: true });
  expect(fixed.map(({ cures }) => cures[0]?.rule)).toEqual(
    expect.arrayContaining(['rollout-stuck', 'drain-blocked', 'scale-up-stuck']),
  );
  expect(unfixed).toEqual([]);
  expect(fix(new Draft(inputs, edits).inputs(), { runs: 2, unsafe: true })).toMatchObject({ fixed: [], unfixed: [] });
});

test('a fix within the manifests comes before one to an object that only the cluster has', () => {
  const cluster = [...nodes(3), budget('web', { minAvailable: '75%' })];
  const [finding] = check(inputsOf([deployment('web', 2)], cluster), { rules: ['drain-blocked'], runs: 2 }).findings;
  expect(finding?.fixes.map(({ title }) => title)).toEqual([
    'run 4 replicas',
    expect.stringContaining('let the budget'),
  ]);
});

test('curing warnings too leaves no two spread constraints that the API server would refuse', () => {
  const twice = {
    topologySpreadConstraints: [ZONE, HOST].flatMap((key) => spread('web', key).topologySpreadConstraints),
  };
  const inputs = inputsOf([...nodes(3, { zone: 'a' }), deployment('web', 3, twice)]);
  const { edits, unfixed } = fix(inputs, { runs: 2, warnings: true, unsafe: true, rules: ['ineffective-constraint'] });
  expect([edits, unfixed[0]?.fixes[0]?.title]).toEqual([[], `take out the spread over ${ZONE}`]);
});

describe('a pool given as a NodeGroup', () => {
  const taints = [{ key: 'team', value: 'acme', effect: 'NoSchedule' }];
  const cluster = (labels?: object) => [
    ours('NodeGroup', 'general', { size: 2 }),
    ours('NodeGroup', 'acme', { size: 2, taints, labels }),
  ];
  const cured = (objects: any[]) => fix(inputsOf(objects), { runs: 2, warnings: true, unsafe: true });

  test('is selected by a label that real nodes have', () => {
    const { fixed } = cured([...cluster({ size: 'big' }), deployment('web', 4, { tolerations: taints })]);
    expect(fixed.map((each) => each.fix.title)).toEqual(['select the pool, with size=big']);
  });

  test('and with none, the fix is told and not written', () => {
    const { edits, unfixed } = cured([...cluster(), deployment('web', 4, { tolerations: taints })]);
    expect(edits).toEqual([]);
    expect(unfixed[0]?.fixes[0]).toMatchObject({ writable: false, steps: [expect.stringContaining('only simulated')] });
  });

  test('is not given to a stranger that tolerated every taint', () => {
    const { edits, unfixed } = cured([...cluster({ size: 'big' }), deployment('web', 2, EVERY_TAINT)]);
    expect([edits.length > 0, unfixed]).toEqual([true, []]);
    expect(JSON.stringify(edits)).not.toMatch(/acme|nodeSelector/);
  });
});

test('nodes that are added in two steps are told as one count', () => {
  const objects = [deployment('web', 3, apart('web', ZONE))];
  expect(fixesFor('drain-stranded', objects).fixes.map(({ title }) => title)).toContain('add 3 nodes');
});
