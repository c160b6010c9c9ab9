import { expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { fix } from '../../src/answers/fix.ts';
import { apart, budget, deployment, node, nodes, statefulSet } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';
import { quota, withPool } from './situations.ts';

const NFS = { volumes: [{ name: 'data', nfs: { server: 'nas', path: '/mysql' } }] };
const controlPlane = node('cp', {
  cpu: '16',
  taints: [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }],
});
const lone = { spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } } };

test.each([
  ["cuts an HPA's maximum", [...nodes(2), deployment('web', 2, { cpu: '1' }), hpa('web', 2, 12)]],
  [
    'starts a second server on one data directory',
    [...nodes(3), deployment('db', 1, NFS), budget('db', { minAvailable: 1 })],
  ],
  ['lets a lone server overlap with its successor', [...nodes(3), deployment('db', 1, NFS, lone)]],
  ['opens the control plane', [controlPlane, ...nodes(2), deployment('web', 1, { cpu: '6' })]],
  ['raises a quota', [...nodes(3), quota({ pods: '2' }), deployment('web', 4)]],
  ['softens an anti-affinity', [...nodes(3), statefulSet('zk', 4, apart('zk'))]],
  ['relaxes a budget into an outage', [...nodes(3), statefulSet('db'), budget('db', { minAvailable: 1 })]],
  ['ends a hang with an outage', [node('n1'), deployment('web', 1, { cpu: '3' })]],
])('a fix that %s is left to the user, and made with --unsafe', (_, objects) => {
  const options = {
    runs: 2,
    warnings: true,
    rules: ['unschedulable', 'rollout-stuck', 'rollout-outage', 'drain-blocked', 'scale-up-stuck'] as any,
  };
  const { edits, unfixed } = fix(inputsOf(objects), options);
  expect(edits).toEqual([]);
  expect(unfixed[0].fixes).toContainEqual(expect.objectContaining({ verified: true, writable: false, unsafe: true }));
  expect(fix(inputsOf(objects), { ...options, unsafe: true }).edits).not.toEqual([]);
});

test.each([
  ['a budget that allowed nothing', [...nodes(3), deployment('web', 3), budget('web', { maxUnavailable: 0 })]],
  [
    'the toleration for a pool that the pod selects',
    [...withPool, deployment('web', 2, { nodeSelector: { pool: 'gpu' } })],
  ],
])('%s is mended without being asked twice', (_, objects) => {
  expect(fix(inputsOf(objects), { runs: 2, rules: ['unschedulable', 'drain-blocked'] })).toMatchObject({
    fixed: [{ fix: { writable: true } }],
    unfixed: [],
  });
});

test('nothing is written for a cause that only the unstated built-in cluster has', () => {
  const inputs = inputsOf([deployment('web', 3, apart('web'))]);
  const options = { runs: 2, warnings: true, unsafe: true, rules: ['rollout-stuck' as const] };
  expect(fix(inputs, options)).toMatchObject({
    edits: [],
    unfixed: [{ fixes: expect.arrayContaining([expect.objectContaining({ verified: true })]) }],
  });
  expect(fix({ ...inputs, builtInNodes: 3 }, options).edits).toHaveLength(1);
});

test('like findings get like fixes, whatever their place in the list', () => {
  const names = Array.from({ length: 54 }, (_, i) => `web${i}`);
  const objects = [...nodes(3, { cpu: '64' }), ...names.map((name) => deployment(name, 3, apart(name)))];
  const { findings } = check(inputsOf(objects), { runs: 1, rules: ['rollout-stuck'] });
  expect(findings.map(({ fixes }) => fixes.map(({ title }) => title))).toEqual(
    names.map(() => ['let one old pod stop first']),
  );
});
