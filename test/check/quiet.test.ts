import { expect, test } from 'vitest';
import { object, withDisk } from '../fixes/situations.ts';
import { apart, budget, daemonSet, deployment, node, nodes, statefulSet } from '../support/builders.ts';
import { hpa } from '../support/played.ts';
import { annotated, brief, findingsOf } from './support.ts';

const severities = (objects: object[]) => [
  ...new Set(findingsOf(objects, [], { runs: 2 }).map(({ severity }) => severity)),
];

test('what holds for every workload of a shape is a note', () => {
  const recreated = deployment('cache', 1, {}, { spec: { strategy: { type: 'Recreate' } } });
  expect(severities([deployment('web'), recreated, statefulSet('db', 1, {}, withDisk(undefined))])).toEqual(['note']);
});

test.each([
  ['an HPA', hpa('web', 1, 4)],
  ['a budget', budget('web', { minAvailable: 1 })],
])('a lone replica is a warning where %s shows that more was expected', (_, other) => {
  expect(brief(findingsOf([deployment('web'), other]), 'node-loss-outage')).toEqual([
    'warning node-loss-outage deployment/web',
  ]);
});

test('a DaemonSet has an outage only if it has a port or a Service', () => {
  const atOnce = { spec: { updateStrategy: { rollingUpdate: { maxUnavailable: '100%' } } } };
  const port = { containers: [{ name: 'main', image: 'a:1', ports: [{ containerPort: 53 }] }] };
  const service = object('v1', 'Service', 'dns', { spec: { selector: { app: 'dns' } } });
  const outages = (...objects: object[]) => brief(findingsOf([...nodes(2), ...objects]), 'rollout-outage').length;
  expect([
    outages(daemonSet('dns', {}, atOnce)),
    outages(daemonSet('dns', port, atOnce)),
    outages(daemonSet('dns', {}, atOnce), service),
  ]).toEqual([0, 1, 1]);
});

test("a spot node that bears the pool's taint is not outside the pool", () => {
  const taints = [{ key: 'arch', value: 'arm64', effect: 'NoSchedule' }];
  const arm = { 'kubernetes.io/arch': 'arm64' };
  const cluster = [
    node('x1'),
    node('arm0', { labels: arm, taints }),
    node('arm1', { labels: { ...arm, 'karpenter.sh/capacity-type': 'spot' }, taints }),
  ];
  expect(
    brief(findingsOf([...cluster, deployment('web', 2, { nodeSelector: arm, tolerations: taints })]), 'placement-leak'),
  ).toEqual([]);
});

test('a finding that a changed budget brings points at the budget', () => {
  const locate = (identity: string) => ({
    file: identity.startsWith('Deployment') ? 'cluster.json' : 'budget.yaml',
    line: 1,
  });
  const [finding] = findingsOf(
    [budget('web', { maxUnavailable: 0 })],
    [...nodes(3), deployment('web', 2)],
    {},
    { locate },
  );
  expect(finding).toMatchObject({ rule: 'drain-blocked', status: 'new', source: { file: 'budget.yaml' } });
});

test('a lone replica that its own rules keep from coming back is more than a note', () => {
  const beside = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } };
  const bound = deployment('web', 1, {
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [beside] } },
  });
  expect(brief(findingsOf([bound, deployment('api')]), 'node-loss-outage')).toEqual([
    'warning node-loss-outage deployment/web',
    'note node-loss-outage deployment/api',
  ]);
});

test('a quorum that can lose its majority with a zone is not said to have all its pods there', () => {
  const machines = ['a', 'a', 'b'].map((zone, i) => node(`n${i}`, { zone }));
  const voters = statefulSet('db', 3, apart('db'), annotated({ 'stowage.dev/min-serving': 'majority' }));
  const [finding] = findingsOf([...machines, voters], [], { rules: ['zone-loss-outage'] });
  expect(finding?.cause?.singular).toBe('can have more pods in one zone than it can do without');
});
