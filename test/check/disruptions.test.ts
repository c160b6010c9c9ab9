import { expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import {
  apart,
  budget,
  daemonSet,
  deployment,
  HOST,
  node,
  nodes,
  ours,
  patched,
  pod,
  statefulSet,
} from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { annotated, brief, errorsOf, findingsOf } from './support.ts';

test('whatever blocks a drain is blamed, and not its neighbours', () => {
  const findings = findingsOf([
    ...nodes(2),
    deployment('held', 2),
    budget('held', { maxUnavailable: 0 }),
    deployment('free', 2),
    budget('free', { maxUnavailable: 1 }),
  ]);
  expect(errorsOf(findings)).toEqual(['error drain-blocked deployment/held']);
});

test("an outage's timeline ends when the workload is back, though its dead node is cleared up later", () => {
  const findings = findingsOf([ours('NodeGroup', 'pool', { size: 2, replace: true }), deployment('web')]);
  const outage = findings.find(({ rule }) => rule === 'node-loss-outage');
  expect(outage?.timeline.at(-1)).toEqual({
    at: outage?.downtimeSeconds,
    message: expect.stringContaining('is Ready'),
  });
});

test('two budgets over one pod block its eviction, however lenient each is', () => {
  const second = patched(budget('web', { maxUnavailable: 1 }), { metadata: { name: 'other' } });
  const [finding] = findingsOf([deployment('web', 3), budget('web', { maxUnavailable: 1 }), second]);
  expect(finding?.summary).toMatch(/blocks the drain.*budgets other and web/);
});

test('a drain that must wait for each replacement is not blocked', () => {
  expect(errorsOf(findingsOf([...nodes(2), deployment('web', 8), budget('web', { maxUnavailable: 1 })]))).toEqual([]);
});

test("a budget over an unknown controller's pods blocks only if it allows nothing to begin with", () => {
  const owner = { apiVersion: 'db.example/v1', kind: 'Database', name: 'db', uid: '1', controller: true };
  const pods = ['n1', 'n1', 'n2'].map((nodeName, i) =>
    pod(`db-${i}`, { nodeName }, { metadata: { labels: { app: 'db' }, ownerReferences: [owner] } }),
  );
  expect(errorsOf(findingsOf([...nodes(2), ...pods, budget('db', { minAvailable: 2 })]))).toEqual([]);
  expect(errorsOf(findingsOf([...nodes(2), ...pods, budget('db', { minAvailable: 3 })]))).toEqual([
    'error drain-blocked database/db',
  ]);
});

test('an upgrade is stuck when pods cannot follow to the new nodes, though each drain alone finishes', () => {
  const term = { matchExpressions: [{ key: HOST, operator: 'In', values: ['n1', 'n2'] }] };
  const pinned = {
    affinity: {
      ...apart('web').affinity,
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
    },
  };
  const common = [...nodes(2), budget('web', { maxUnavailable: 1 })];
  expect(brief(findingsOf([...common, statefulSet('web', 2, pinned)]), 'upgrade-stuck')).toEqual([
    'error upgrade-stuck statefulset/web',
  ]);
  expect(brief(findingsOf([...common, statefulSet('web', 2, apart('web'))]), 'upgrade-stuck')).toEqual([]);
});

test('a DaemonSet going down with its node, or with its zone, is no finding', () => {
  expect(
    findingsOf([
      node('n1', { zone: 'a', labels: { gpu: 'yes' } }),
      node('n2', { zone: 'b' }),
      deployment('web', 2),
      daemonSet('agent', { nodeSelector: { gpu: 'yes' } }),
    ]).filter(({ rule }) => rule !== 'rollout-outage'),
  ).toEqual([]);
});

test('a drain loses a bare pod and a stateful emptyDir, but no scratch space', () => {
  const mounting = (name: string, mountPath: string) => ({
    volumes: [{ name, emptyDir: {} }],
    containers: [{ name: 'main', image: 'db:1', volumeMounts: [{ name, mountPath }] }],
  });
  const findings = findingsOf([
    pod('bare'),
    statefulSet('db', 2, mounting('data', '/var/lib/db')),
    statefulSet('tidy', 2, mounting('tmp', '/tmp')),
    deployment('web', 2, mounting('data', '/data')),
  ]);
  expect(brief(findings, 'drain-loses-data')).toEqual([
    'warning drain-loses-data pod/bare',
    'warning drain-loses-data statefulset/db',
  ]);
});

test('a pod that tolerates everything comes back to a drained node, and never leaves a dead one', () => {
  const findings = findingsOf([
    node('n1', { cpu: '32' }),
    node('n2'),
    deployment('web', 1, { cpu: '2', tolerations: [{ operator: 'Exists' }] }),
  ]);
  expect(brief(findings)).toEqual(
    expect.arrayContaining(['warning drain-returns deployment/web', 'warning node-loss-stuck deployment/web']),
  );
});

test("a Deployment's pods are replaced after a node dies, and a StatefulSet's are not", () => {
  expect(brief(findingsOf([deployment('web', 2), statefulSet('db', 2)]), 'node-loss-stuck')).toEqual([
    'note node-loss-stuck statefulset/db',
  ]);
});

test('the outage of what a workload needs is its outage, through any number of links', () => {
  const findings = findingsOf([
    deployment('web', 3, {}, annotated({ 'stowage.dev/needs': 'deploy/api' })),
    deployment('api', 3, {}, annotated({ 'stowage.dev/needs': 'data/statefulset/db' })),
    statefulSet('db', 1, {}, { metadata: { namespace: 'data' } }),
    deployment('aloof', 3),
  ]);
  expect(brief(findings, 'drain-outage')).toEqual([
    'error drain-outage deployment/api',
    'error drain-outage deployment/web',
    'warning drain-outage statefulset/db',
  ]);
});

test('a need that is not in the input is listed as not modelled', () => {
  const { notModelled } = check(
    inputsOf([deployment('web', 2, {}, annotated({ 'stowage.dev/needs': 'deployment/nginx' }))]),
    { runs: 1 },
  );
  expect(notModelled).toMatchObject([
    { object: 'deployment/web', message: expect.stringContaining('deployment/nginx') },
  ]);
});
