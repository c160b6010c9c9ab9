import { expect, test } from 'vitest';
import { apart, deployment, HOST, patched, ZONE } from '../../../test/support/builders.ts';
import { played } from '../../../test/support/played.ts';

const ARCH = 'kubernetes.io/arch';
function pool(spec = {}, name = 'general') {
  const requirements = [
    { key: ARCH, operator: 'In', values: ['amd64', 'arm64'] },
    { key: ZONE, operator: 'In', values: ['a', 'b'] },
    { key: 'karpenter.k8s.aws/instance-category', operator: 'In', values: ['c', 'm'] },
  ];
  const base = {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name },
    spec: { template: { spec: { requirements } } },
  };
  return patched(base, { spec });
}
const TAINTED = { template: { spec: { taints: [{ key: 'batch', effect: 'NoSchedule' }] } } };
const nodeSelectorTerms = [{ matchExpressions: [{ key: HOST, operator: 'NotIn', values: ['n1'] }] }];
const AVOIDS_HOST = {
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
};
const GPU = { containers: [{ name: 'main', resources: { limits: { 'nvidia.com/gpu': 1 } } }] };

test.each([
  ['a value that the requirements allow', {}, { nodeSelector: { [ARCH]: 'arm64', [ZONE]: 'b' } }, 1],
  ['a value that they do not', {}, { nodeSelector: { [ZONE]: 'c' } }, 0],
  ['a label that the pool does not define', {}, { nodeSelector: { team: 'a' } }, 0],
  [
    'a label of its template',
    { template: { metadata: { labels: { team: 'a' } } } },
    { nodeSelector: { team: 'a' } },
    1,
  ],
  ['an affinity against a hostname', {}, AVOIDS_HOST, 0],
  ['no toleration of its taint', TAINTED, {}, 0],
  ['a toleration of its taint', TAINTED, { tolerations: [{ key: 'batch', operator: 'Exists' }] }, 1],
  ['more CPU than the usual node', {}, { cpu: '30' }, 1],
  ['more CPU than its limit', { limits: { cpu: 16 } }, { cpu: '30' }, 0],
  ['a GPU, of a pool of other machines', {}, GPU, 0],
  ['a GPU, of a pool with a GPU limit', { limits: { 'nvidia.com/gpu': 4 } }, GPU, 1],
])('a pod with %s', (_, spec, podSpec, nodes) => {
  const run = played([pool(spec), deployment('web', 1, podSpec)]);
  expect(run.nodes).toHaveLength(nodes);
  expect(run.workload('web').ready).toBe(nodes);
});

test('limits stop the pool, and the choice of instance types is listed as not modelled', () => {
  const run = played([pool({ limits: { cpu: 16 } }), deployment('web', 3, apart('web'))]);
  expect(run.said('NotTriggerScaleUp')).toEqual([expect.stringContaining('general is at its limits')]);
  expect(run.notModelled).toMatchObject([
    { object: 'nodepool/general', message: expect.stringContaining('instance types') },
  ]);
});

test('the heaviest pool is used', () => {
  expect(played([pool(), pool({ weight: 10 }, 'first'), deployment('web')]).nodes).toEqual(['first-1']);
});

const PROTECTED = { spec: { template: { metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } } } } };
test.each([
  ['nothing', {}, {}, 1],
  ['do-not-disrupt', {}, PROTECTED, 2],
  ['a budget of no nodes', { disruption: { budgets: [{ nodes: '0' }] } }, {}, 2],
  [
    'a budget that is not in force',
    { disruption: { budgets: [{ nodes: '0', schedule: '0 9 * * *', duration: '8h' }] } },
    {},
    1,
  ],
  ['WhenEmpty', { disruption: { consolidationPolicy: 'WhenEmpty' } }, {}, 2],
])('consolidation with %s in its way', (_, spec, patch, nodes) => {
  const steps = [{ at: '5m', scale: { target: 'deployment/web', replicas: 2 } }];
  expect(played([pool(spec), deployment('web', 4, { cpu: '4' }, patch)], { steps, until: '20m' }).nodes).toHaveLength(
    nodes,
  );
});
