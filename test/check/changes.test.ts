import { expect, test } from 'vitest';
import { simulate } from '../../src/answers/simulate.ts';
import { apart, budget, deployment, HOST, node, nodes, ours, patched, scenario } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';
import { annotated, findingsOf, strategy } from './support.ts';

/** What `kubectl get` shows of a cluster in which these manifests were applied and have come up. */
function running(manifests: any[]) {
  const applied = manifests.map((object) =>
    patched(object, annotated({ 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object) })),
  );
  return JSON.parse(JSON.stringify(simulate(inputsOf([...applied, scenario({ until: '5m' })])).objects));
}

function statuses(applied: any[], existing: any[], more = {}) {
  return findingsOf(applied, existing, {}, more)
    .filter(({ severity }) => severity === 'error')
    .map(({ status, rule, workload }) => `${status} ${rule} ${workload}`);
}

const image = (name: string) => ({ containers: [{ name: 'main', image: name }] });
const crowded = deployment('web', 3, apart('web'));

test('an unchanged chart rolls nothing, and its risks are existing ones', () => {
  const existing = running([...nodes(3), crowded]);
  expect(statuses([crowded], existing)).toEqual(['existing rollout-stuck deployment/web']);
  expect(simulate(inputsOf([crowded, scenario({ until: '1m' })], existing)).timeline).toEqual([]);
});

test('a change that sets off the old risk is a new finding', () => {
  expect(
    statuses([deployment('web', 3, { ...apart('web'), ...image('web:2') })], running([...nodes(3), crowded])),
  ).toEqual(['new rollout-stuck deployment/web']);
});

test('removing the affinity hangs too, since the old pods still repel the new one', () => {
  const existing = running([...nodes(3), crowded]);
  expect(statuses([deployment('web', 3)], existing)).toEqual(['new rollout-stuck deployment/web']);
});

test('letting one old pod go first ends that, but piles every new pod on the node that it frees', () => {
  expect(
    statuses([deployment('web', 3, {}, strategy({ maxUnavailable: 1 }))], running([...nodes(3), crowded])),
  ).toEqual(['new drain-outage deployment/web', 'new node-loss-outage deployment/web']);
});

test('a pruned budget no longer blocks, and one that is only left out still does', () => {
  const labels = { metadata: { labels: { chart: 'web' } } };
  const web = deployment('web', 2, {}, labels);
  const existing = running([...nodes(3), web, patched(budget('web', { minAvailable: 2 }), labels)]);
  expect(statuses([web], existing)).toEqual(['existing drain-blocked deployment/web']);
  expect(statuses([web], existing, { prune: { matchLabels: { chart: 'web' } } })).toEqual([]);
});

test('replicas that are left to an HPA stay as it set them', () => {
  const web = deployment('web', 1, {}, { spec: { replicas: null } });
  const autoscaler = hpa('web', 4, 6, { metrics: undefined });
  const { workloads, timeline } = simulate(
    inputsOf([web, autoscaler, scenario({ until: '1m' })], running([...nodes(3), web, autoscaler])),
  );
  expect([workloads[0]?.ready, timeline]).toEqual([4, []]);
});

test('a newcomer of higher priority is shown to crowd out what was there', () => {
  const gold = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'gold' }, value: 100 };
  const existing = running([...nodes(3), gold, deployment('batch', 3, { cpu: '3' }, strategy({ maxUnavailable: 1 }))]);
  const findings = findingsOf([deployment('vip', 2, { cpu: '3', priorityClassName: 'gold' })], existing);
  expect(findings.find(({ rule }) => rule === 'unschedulable')).toMatchObject({
    workload: 'deployment/batch',
    status: 'new',
    summary: expect.stringContaining('is preempted'),
  });
});

test('old manifests can stand for the cluster', () => {
  expect(statuses([deployment('web', 4, apart('web'))], [...nodes(3), crowded])).toEqual([
    'new unschedulable deployment/web',
  ]);
});

test('a pod that only lacks room is a warning where an autoscaler has limits that cannot be seen, and nothing where they can', () => {
  const pool = nodes(3, { labels: { 'karpenter.sh/nodepool': 'general' } });
  const unseen = findingsOf([crowded], pool).find(({ rule }) => rule === 'rollout-stuck');
  expect(unseen).toMatchObject({
    severity: 'warning',
    headline: 'deployment/web needs a new node to finish a rollout',
  });
  const group = (max: number) => ours('NodeGroup', 'general', { size: 3, autoscale: { min: 3, max } });
  expect(statuses([crowded], [group(4)])).toEqual([]);
  expect(statuses([crowded], [group(3)])).toEqual(['new rollout-stuck deployment/web']);
});

test('a scope narrows the report, and not what takes up room', () => {
  const existing = running([...nodes(1), deployment('hog', 1, { cpu: '3' }, { metadata: { namespace: 'other' } })]);
  const findings = findingsOf([deployment('web', 1, { cpu: '3' })], existing, { scope: { namespace: 'default' } });
  expect(findings.map(({ rule, workload }) => `${rule} ${workload}`)).toEqual(['unschedulable deployment/web']);
});

test("a cluster's Knative revision that is scaled to zero is drilled with one pod", () => {
  const ownerReferences = [
    { apiVersion: 'serving.knative.dev/v1', kind: 'Revision', name: 'hello-00001', controller: true },
  ];
  const metadata = { labels: { 'serving.knative.dev/service': 'hello' }, ownerReferences };
  const revision = deployment('hello-00001-deployment', 0, { cpu: '9' }, { metadata });
  const service = {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    metadata: { name: 'hello' },
    spec: { template: revision.spec.template },
  };
  expect(findingsOf([], [...nodes(2), service, revision])).toMatchObject([
    { rule: 'unschedulable', workload: 'deployment/hello-00001-deployment' },
  ]);
});

test('an outage is put down to preemption only when there was one', () => {
  const guest = deployment('guest', 1, { nodeSelector: { [HOST]: 'n1' } });
  const causeWith = (change: any[]) =>
    findingsOf(change, running([...nodes(2), guest]), { rules: ['rollout-outage'] }).find(
      ({ workload }) => workload === 'deployment/guest',
    )?.explanation;
  const urgent = { nodeSelector: { [HOST]: 'n1' }, cpu: '4', priorityClassName: 'system-cluster-critical' };
  expect(causeWith([deployment('web', 1, urgent)])).toContain('Pods of higher priority preempt it');
  expect(causeWith([node('n1', { taints: [{ key: 'k', effect: 'NoExecute' }] })])).toContain('A taint');
});

test("what is made on top of a simulation's own final objects gets uids of its own", () => {
  const existing = running([...nodes(3), deployment('web', 12)]);
  const rollout = scenario({ steps: [{ at: '1s', restart: 'deployment/web' }], until: '5m' });
  const { objects } = simulate(inputsOf([budget('web', { maxUnavailable: 1 }), rollout], existing));
  const nameByUid = new Map(existing.map(({ metadata }) => [metadata.uid, metadata.name]));
  expect(objects.filter(({ metadata: { uid, name } }) => (nameByUid.get(uid) ?? name) !== name)).toEqual([]);
  expect(new Set(objects.map(({ metadata }) => metadata.uid)).size).toBe(objects.length);
});
