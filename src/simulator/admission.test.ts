import { expect, test } from 'vitest';
import { nodes, pod } from '../../test/support/builders.ts';
import { inputsOf } from '../../test/support/inputs.ts';
import { admitNewPod } from './admission.ts';
import { deploy } from './deploy.ts';

test('a pod like the last is admitted afresh once the rules have changed', () => {
  const { world } = deploy(inputsOf(nodes(1)));
  const web = pod('web');
  expect(admitNewPod(world, web)).toHaveProperty('object.spec.priority', 0);
  const usual = {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'usual' },
    value: 7,
    globalDefault: true,
  };
  world.put(usual);
  expect(admitNewPod(world, web)).toHaveProperty('object.spec.priority', 7);
});

test("pods that share a spec still get their own namespace's rules", () => {
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': 'team=shop' };
  const { world } = deploy(
    inputsOf([...nodes(1), { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', annotations } }]),
  );
  const web = pod('web');
  expect(admitNewPod(world, web)).not.toHaveProperty('object.spec.nodeSelector');
  const elsewhere = { ...web, metadata: { ...web.metadata, namespace: 'shop' } };
  expect(admitNewPod(world, elsewhere)).toHaveProperty('object.spec.nodeSelector', { team: 'shop' });
});
