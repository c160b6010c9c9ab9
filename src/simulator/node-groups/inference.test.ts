import { expect, test } from 'vitest';
import { deployment, node, ours } from '../../../test/support/builders.ts';
import { inputsOf } from '../../../test/support/inputs.ts';
import { groupsOfUnseenNodes, nodesOfUnseenLimits } from '../autoscaling/outlook.ts';
import { deploy } from '../deploy.ts';

function status(...groups: [name: string, min: number, max: number, target: number][]) {
  const entries = groups.map(
    ([name, min, max, target]) =>
      `- name: ${name}\n  health:\n    cloudProviderTarget: ${target}\n    minSize: ${min}\n    maxSize: ${max}\n`,
  );
  const metadata = { name: 'cluster-autoscaler-status', namespace: 'kube-system' };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { status: `nodeGroups:\n${entries.join('')}` } };
}

/** Five pods that each need a node of their own. */
function deployedOn(existing: object[], applied: object[] = []) {
  const { world, notModelled } = deploy(inputsOf([...applied, deployment('web', 5, { cpu: '3' })], existing));
  return { world, notModelled, nodes: world.view.list('Node') };
}

const EKS = { 'eks.amazonaws.com/nodegroup': 'apps' };

test.each([
  ['EKS', 'ip-10-0-0-1', EKS, 'eks-apps-4ac2f1d0-11aa'],
  [
    'GKE',
    'gke-prod-long-pool-na-1a2b-x1',
    { 'cloud.google.com/gke-nodepool': 'long-pool-name' },
    'https://example.com/instanceGroups/gke-prod-long-pool-na-1a2b-grp',
  ],
  ['AKS', 'aks-apps-123-vmss000000', { 'kubernetes.azure.com/agentpool': 'apps' }, 'aks-apps-123-vmss'],
])('a pool of %s grows as far as the status says, with nodes like its own', (_, name, labels, entry) => {
  const { nodes, notModelled, world } = deployedOn([node(name, { zone: 'a', labels }), status([entry, 1, 3, 1])]);
  expect(nodes).toHaveLength(3);
  expect(nodes[2]).toMatchObject({ metadata: { labels }, status: { allocatable: { cpu: '4' } } });
  expect(notModelled).toMatchObject([{ message: expect.stringContaining('allows 1 to 3 nodes') }]);
  expect(nodesOfUnseenLimits(world)).toEqual([]);
});

test('a pool label alone makes no node appear, nor does a status that leaves the pool out', () => {
  expect(deployedOn([node('n1', { labels: EKS })]).nodes).toHaveLength(1);
  const other = node('n2', { labels: { 'eks.amazonaws.com/nodegroup': 'other' } });
  expect(deployedOn([node('n1', { labels: EKS }), other, status(['eks-other-1', 1, 1, 1])]).nodes).toHaveLength(2);
});

test('nodes that an autoscaler of unknown limits would add are marked', () => {
  const containers = [{ name: 'main', image: 'registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0' }];
  const { world } = deployedOn([node('n1', { labels: EKS }), deployment('autoscaler', 1, { containers })]);
  expect(nodesOfUnseenLimits(world)).toEqual(['apps-1', 'apps-2', 'apps-3', 'apps-4']);
});

test('a group at zero is named, and stays empty', () => {
  const { world, nodes } = deployedOn([
    node('n1', { labels: EKS }),
    status(['eks-apps-1', 1, 1, 1], ['eks-gpu-2', 0, 4, 0]),
  ]);
  expect([groupsOfUnseenNodes(world), nodes.length]).toEqual([['eks-gpu-2'], 1]);
});

test("a NodeGroup of a pool's name overrides it, and makes no nodes of its own", () => {
  const own = ours('NodeGroup', 'apps', { size: 2, autoscale: { max: 2 } });
  const { nodes, notModelled } = deployedOn([node('n1', { labels: EKS }), status(['eks-apps-1', 1, 9, 1])], [own]);
  expect(nodes.map(({ metadata, status }) => [metadata.name, status?.allocatable?.cpu])).toEqual([
    ['n1', '4'],
    ['apps-1', '4'],
  ]);
  expect(notModelled).toEqual([]);
});

test("a group whose name only begins like a pool's adds nothing to its maximum", () => {
  const id = 'a2c5f1d0-1111-2222-3333-444455556666';
  const groups = status([`eks-apps-${id}`, 1, 2, 1], [`eks-apps-gpu-${id}`, 0, 10, 0]);
  expect(deployedOn([node('n1', { labels: EKS }), groups]).nodes).toHaveLength(2);
});

test('on GKE each zone of a pool has its own maximum, and an empty zone can grow too', () => {
  const labels = { 'cloud.google.com/gke-nodepool': 'main' };
  const group = (zone: string) => `https://example.com/zones/${zone}/instanceGroups/gke-c-main-${zone}1-grp`;
  const groups = status([group('a'), 1, 1, 1], [group('b'), 0, 3, 0]);
  const { nodes } = deployedOn([node('gke-c-main-a1-x', { zone: 'a', labels }), groups]);
  expect(nodes.map(({ metadata }) => metadata.labels?.['topology.kubernetes.io/zone'])).toEqual(['a', 'b', 'b', 'b']);
});
