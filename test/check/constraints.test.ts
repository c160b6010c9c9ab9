import { expect, test } from 'vitest';
import { apart, budget, daemonSet, deployment, HOST, node, nodes, ZONE } from '../support/builders.ts';
import { brief, findingsOf } from './support.ts';

const spread = (topologyKey: string, labelSelector: object = { matchLabels: { app: 'web' } }) => ({
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey, whenUnsatisfiable: 'ScheduleAnyway', labelSelector }],
});
const flaws = (objects: any[]) => findingsOf(objects, [], { rules: ['ineffective-constraint'], runs: 1 });

test.each([
  ['a spread over one domain', spread(ZONE), /topology.kubernetes.io\/zone=a.*single domain/],
  ['a spread over a label that no node has', spread('rack'), /No node has the label rack/],
  ['a spread that selects no pod', spread(HOST, { matchLabels: { app: 'wbe' } }), /No pod in the input has app=wbe/],
  ['a spread with an empty selector', spread(HOST, {}), /counts no pod/],
  ['an anti-affinity over a label that no node has', apart('web', 'rack'), /No node has the label rack/],
])('%s has no effect', (_, spec, why) => {
  expect(flaws([...nodes(3, { zone: 'a' }), deployment('web', 2, spec)])).toMatchObject([
    { severity: 'warning', summary: expect.stringMatching(why) },
  ]);
});

test('rules that work are left alone, and so is a budget over a workload that is idle now', () => {
  expect(
    flaws([
      deployment('web', 2, { ...spread(ZONE), ...apart('web') }),
      deployment('idle', 0),
      budget('idle', { maxUnavailable: 1 }),
    ]),
  ).toEqual([]);
});

test('the built-in cluster has any label that a rule spreads over, unless it is mistyped', () => {
  expect(brief(flaws([deployment('web', 2, spread('rack'))]))).toEqual([]);
  expect(brief(flaws([deployment('web', 2, spread('kubernetes.io/hostnme'))]))).toEqual([
    'warning ineffective-constraint deployment/web',
  ]);
});

test('a budget that allows every eviction protects nothing', () => {
  expect(brief(flaws([deployment('web', 2), budget('web', { minAvailable: 0 })]))).toEqual([
    'warning ineffective-constraint poddisruptionbudget/web',
  ]);
});

const taints = [{ key: 'dedicated', value: 'ml', effect: 'NoSchedule' }];
const pool = [node('ml-1', { labels: { pool: 'ml' }, taints, cpu: '64' }), ...nodes(2)];
const tolerations = [{ key: 'dedicated', value: 'ml' }];
const member = deployment('train', 1, { tolerations, nodeSelector: { pool: 'ml' } });
const leaks = (objects: any[]) =>
  findingsOf(objects, [], { rules: ['placement-leak'], runs: 1 }).map(({ headline }) => headline);

test('a toleration alone leaks out of the pool, even while the pod happens to be inside', () => {
  expect(leaks([...pool, deployment('train', 1, { tolerations, cpu: '2' })])).toEqual([
    'deployment/train can land outside its pool',
  ]);
  expect(leaks([...pool, member, deployment('web', 2)])).toEqual([]);
});

test('a stranger gets in by tolerating everything, or through a node that lacks the taint', () => {
  expect(leaks([...pool, member, deployment('web', 2, { tolerations: [{ operator: 'Exists' }] })])).toEqual([
    'deployment/web can land in a pool that is not its own',
  ]);
  expect(leaks([...pool, node('ml-2', { labels: { pool: 'ml' } }), member, deployment('web', 2)])).toEqual([
    'deployment/web can land in a pool that is not its own',
  ]);
});

test('daemons, and tolerations of the control plane or of spot nodes, are no leaks', () => {
  const key = 'node-role.kubernetes.io/control-plane';
  const special = [
    node('cp', { taints: [{ key, effect: 'NoSchedule' }] }),
    node('spot', { taints: [{ key: 'spot', effect: 'NoSchedule' }] }),
  ];
  const tolerant = deployment('dns', 2, {
    tolerations: [
      { key, operator: 'Exists' },
      { key: 'spot', operator: 'Exists' },
    ],
  });
  expect(leaks([...pool, ...special, tolerant, daemonSet('agent', { tolerations: [{ operator: 'Exists' }] })])).toEqual(
    [],
  );
});
