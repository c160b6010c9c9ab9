import { describe, expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { place } from '../../src/answers/place.ts';
import { simulate } from '../../src/answers/simulate.ts';
import { deploy } from '../../src/simulator/deploy.ts';
import { scenarioSchema } from '../../src/simulator/scenario/schema.ts';
import { object, spread, withDisk } from '../fixes/situations.ts';
import { apart, budget, daemonSet, deployment, HOST, nodes, ours, statefulSet, ZONE } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';
import { brief, errorsOf, findingsOf } from './support.ts';

const checked = (applied: any[], existing: any[] = []) =>
  check(inputsOf(applied, existing), { runs: 2, fixes: 'none' });
const requiring = (...matchExpressions: object[]) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  },
});
const using = (limits: object) => ({ containers: [{ name: 'main', image: 'a:1', resources: { limits } }] });
const disk = { resources: { requests: { storage: '1Gi' } } };
const claim = (mode: string, more = {}) =>
  object('v1', 'PersistentVolumeClaim', 'data', { spec: { accessModes: [mode], ...disk, ...more } });
const MOUNTS = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
const CLOSED = budget('web', { maxUnavailable: 0 });

test.each([
  ['a pool', { nodeSelector: { pool: 'apps' } }, 'pool=apps'],
  [
    'a dedicated pool',
    { nodeSelector: { team: 'ml' }, tolerations: [{ key: 'team', value: 'ml' }] },
    'the taint team=ml',
  ],
  ['Windows', { nodeSelector: { 'kubernetes.io/os': 'windows' } }, 'os=windows'],
  ['a zone by name', { nodeSelector: { [ZONE]: 'eu-west-1a' } }, '3 zones'],
  ['hosts by name', requiring({ key: HOST, operator: 'In', values: ['a', 'b'] }), '6 nodes'],
  ['a generation', requiring({ key: 'generation', operator: 'Gt', values: ['5'] }), 'generation=6'],
  ['devices', using({ 'nvidia.com/gpu': 4 }), '8 nvidia.com/gpu'],
  ['a large node', using({ cpu: 20, memory: '100Gi' }), '32 CPU and 128Gi'],
  ['racks', spread('web', 'example.com/rack'), '6 nodes'],
  ['five zones', spread('web', ZONE, { minDomains: 5 }), '5 zones'],
])('asking for %s turns no drill off', (_, spec, assumed) => {
  const result = checked([deployment('web', 2, spec), CLOSED]);
  expect([errorsOf(result.findings), result.notJudged]).toEqual([['error drain-blocked deployment/web'], []]);
  expect(result.assumed).toContain(assumed);
});

test('pools that exclude each other, and daemons on one port, get nodes of their own', () => {
  const port = { containers: [{ name: 'main', image: 'a:1', ports: [{ containerPort: 80, hostPort: 80 }] }] };
  const { findings, notJudged } = checked([
    ...['a', 'b'].map((pool) => deployment(pool, 2, { nodeSelector: { pool } })),
    ...['inner', 'outer'].map((name) => daemonSet(name, { ...port, nodeSelector: { [name]: 'yes' } })),
    deployment('batch', 2, { nodeSelector: { 'karpenter.sh/capacity-type': 'spot' } }),
    deployment('plain', 2),
  ]);
  expect([brief(findings), notJudged]).toEqual([['warning spot-outage deployment/batch'], []]);
});

test('what a policy adds to pods is fitted too', () => {
  const policy = ours('PlacementPolicy', 'own', {
    podSelector: { matchLabels: { app: 'web' } },
    dedicatedNodes: { nodeSelector: { pool: 'own' } },
  });
  const { findings, notJudged } = checked([policy, deployment('web', 2), deployment('other', 2)]);
  expect([errorsOf(findings), notJudged]).toEqual([[], []]);
});

test.each([
  [
    'labels that contradict each other',
    { nodeSelector: { pool: 'a' }, ...requiring({ key: 'pool', operator: 'DoesNotExist' }) },
  ],
  ['1000 CPUs, for 1000m', { cpu: '1000' }],
  ['a fourth zone', apart('web', ZONE)],
])('no reasonable cluster has %s', (_, spec) => {
  expect(errorsOf(checked([deployment('web', 4, spec)]).findings)).toEqual(['error unschedulable deployment/web']);
});

test('with two nodes in a zone, a rollout hangs on a ReadWriteOnce disk, and not on a shared volume', () => {
  expect(errorsOf(findingsOf([claim('ReadWriteOnce'), deployment('web', 1, MOUNTS)]))).toEqual([
    'error rollout-stuck deployment/web',
  ]);
  for (const more of [{}, { storageClassName: 'efs' }, { storageClassName: '' }])
    expect(findingsOf([claim('ReadWriteMany', more), deployment('web', 2, MOUNTS)])).toEqual([]);
});

describe('a fault of small clusters alone', () => {
  test.each([
    ['rollout-stuck', 4, [deployment('web', 3, apart('web'))]],
    ['unschedulable', 8, [statefulSet('web', 8, apart('web'))]],
    ['scale-up-stuck', 7, [deployment('web', 3, { cpu: '1' }), hpa('web', 3, 50)]],
    ['drain-blocked', 6, [statefulSet('web', 6, {}, withDisk(undefined)), budget('web', { maxUnavailable: 1 })]],
  ])('%s is a warning that needs %i nodes, and an error with --nodes 3', (rule: any, nodesNeeded, objects) => {
    const options = { runs: 2, rules: [rule] };
    expect(findingsOf(objects, [], options)).toMatchObject([{ severity: 'warning', nodesNeeded }]);
    expect(findingsOf(objects, [], options, { builtInNodes: 3 })).toMatchObject([{ severity: 'error', nodesNeeded }]);
    expect(findingsOf(objects, [], options, { builtInNodes: nodesNeeded })).toEqual([]);
  });

  test('is told once where the sum of many sound workloads is the cause', () => {
    const many = Array.from({ length: 20 }, (_, i) => deployment(`app${i}`, 2, { cpu: '1' }));
    expect(findingsOf(many, [], { runs: 2 })).toMatchObject([
      { rule: 'unschedulable', severity: 'warning', nodesNeeded: 5, summary: expect.stringContaining('as a whole') },
    ]);
  });

  test('does not hide one that every cluster has', () => {
    const quota = object('v1', 'ResourceQuota', 'team', { spec: { hard: { pods: '80' } } });
    const findings = findingsOf([quota, deployment('web', 3, { cpu: '1' }), hpa('web', 3, 100)], [], {
      runs: 1,
      rules: ['scale-up-stuck'],
    });
    expect(findings).toMatchObject([{ severity: 'error', summary: expect.stringContaining('exceeded quota') }]);
  });
});

test("a finding's Scenario carries its cluster, and the other commands keep three nodes", () => {
  const objects = [deployment('web', 2, { nodeSelector: { pool: 'apps' } }), CLOSED];
  const scenario = scenarioSchema.parse(JSON.parse(JSON.stringify(findingsOf(objects)[0].scenario)));
  expect(simulate(inputsOf([...objects, scenario]))).toMatchObject({
    builtInNodes: 6,
    steps: [{ outcome: 'blocked' }],
  });
  expect(place(inputsOf(objects)).builtInNodes).toBe(3);
});

test('with pods but no Nodes, the nodes are inferred, and what turns on the real ones is not judged', () => {
  const cluster = [
    ...nodes(1, { labels: { pool: 'apps' }, cpu: '64' }),
    deployment('web', 2, { cpu: '12', nodeSelector: { pool: 'apps' } }),
  ];
  const dump = deploy(inputsOf(cluster))
    .world.view.all()
    .filter(({ kind }) => kind !== 'Node');
  const { findings, notJudged, assumed } = checked([], dump);
  expect(findings.find(({ rule }) => rule === 'node-loss-outage')).toMatchObject({
    severity: 'error',
    summary: expect.stringContaining('run on n1'),
  });
  expect(notJudged).toMatchObject([
    { drills: expect.arrayContaining(['zone-loss', 'spot']), reason: expect.stringContaining('Nodes') },
  ]);
  expect(assumed).toContain('pods but no Nodes');
});
