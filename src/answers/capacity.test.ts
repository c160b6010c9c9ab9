import { expect, test } from 'vitest';
import { apart, deployment, node, nodes, pod, ZONE } from '../../test/support/builders.ts';
import { capacity } from './capacity.ts';
import { place } from './place.ts';

const quota = (hard: object) => ({
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  metadata: { name: 'team', namespace: 'default' },
  spec: { hard },
});
const spread = {
  maxSkew: 1,
  topologyKey: ZONE,
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: { matchLabels: { app: 'web' } },
};
const zonal = [node('a1', { zone: 'a', cpu: '2' }), node('b1', { zone: 'b' }), node('b2', { zone: 'b' })];
const hostPort = { containers: [{ name: 'main', image: 'web:1', ports: [{ containerPort: 80, hostPort: 80 }] }] };

const GPU = 'nvidia.com/gpu';
const training = { containers: [{ name: 'main', image: 'web:1', resources: { limits: { cpu: '2', [GPU]: '1' } } }] };
const gpuNode = node('g1', { cpu: '8' }, { status: { allocatable: { [GPU]: '2' } } });

test.each([
  [GPU, 1, training, [...nodes(3, { cpu: '1' }), gpuNode]],
  ['cpu', 7, { cpu: '1' }, nodes(2)],
  ['pods', 109, { cpu: '1m' }, nodes(1)],
  ['pod affinity', 2, apart('web'), nodes(3)],
  ['host ports', 1, hostPort, nodes(2)],
  ['cpu', 4, { cpu: '1', topologySpreadConstraints: [spread] }, zonal],
  ['quota', 2, { cpu: '1' }, [...nodes(2), quota({ 'requests.cpu': '3500m' })]],
  ['cpu', 3, { cpu: '1' }, [...nodes(1), quota({ pods: '50' })]],
])(
  '%s runs out after %i more, and deploying one more than that leaves exactly one without a node',
  (limitedBy, more, spec, existing) => {
    const inputs = (replicas: number) => ({ existing, applied: [deployment('web', replicas, spec)] });
    expect(capacity(inputs(1), { target: 'deploy/web' })).toMatchObject({ replicas: 1, more, limitedBy });
    expect(place(inputs(more + 2)).pods.filter((each) => each.node !== null)).toHaveLength(more + 1);
  },
);

test('under a quota it also tells what the nodes alone would take', () => {
  const inputs = { existing: [...nodes(2), quota({ pods: '1' })], applied: [deployment('web', 1, { cpu: '1' })] };
  expect(capacity(inputs, { target: 'deploy/web' })).toMatchObject({ more: 0, moreWithoutQuota: 7, nodes: [] });
});

test('a quota on storage limits the replicas that each bring a claim, and no others', () => {
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  const disks = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'disks', annotations },
    provisioner: 'disks.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  const existing = [...nodes(2), disks, quota({ 'requests.storage': '35Gi' })];
  const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } } };
  const volumes = [{ name: 'scratch', ephemeral: { volumeClaimTemplate: claim } }];
  const answer = (spec) =>
    capacity({ existing, applied: [deployment('web', 1, { cpu: '1', ...spec })] }, { target: 'deploy/web' });
  expect(answer({ volumes })).toMatchObject({ more: 2, moreWithoutQuota: 7, limitedBy: 'quota' });
  expect(answer({})).toMatchObject({ more: 7, limitedBy: 'cpu' });
});

test('pods of lower priority are not counted as room, but are mentioned', () => {
  const high = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 10 };
  const existing = [high, node('n1'), pod('batch', { nodeName: 'n1', cpu: '2' })];
  const applied = [deployment('web', 1, { cpu: '1', priorityClassName: 'high' })];
  expect(capacity({ existing, applied }, { target: 'deploy/web' })).toMatchObject({ more: 1, couldPreempt: true });
});

test('a workload that no node suits has Pending pods and no room', () => {
  const applied = [deployment('web', 2, { nodeSelector: { pool: 'none' } })];
  const result = capacity({ existing: nodes(2), applied }, { target: 'deploy/web' });
  expect(result).toMatchObject({ replicas: 0, pending: 2, more: 0, limitedBy: 'matching nodes' });
});
