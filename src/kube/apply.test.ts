import { expect, test } from 'vitest';
import { budget, deployment, job, node, patched, pod } from '../../test/support/builders.ts';
import { applyOver } from './apply.ts';
import { withDefaults } from './defaults.ts';

// test/live/apply.real.test.ts holds Deployments to the real kubectl; these are the cases that it cannot set up.
const over = (existing: any, desired: any): any => applyOver(existing, desired);

test('a strategy of another type drops the defaults of the old one', () => {
  const recreate = deployment('web', 1, {}, { spec: { strategy: { type: 'Recreate' } } });
  expect(over(deployment('web'), recreate).spec.strategy).toEqual({ type: 'Recreate' });
});

test('a budget that changes from minAvailable to maxUnavailable keeps only the latter', () => {
  const desired = budget('web', { maxUnavailable: 1 });
  expect(over(budget('web', { minAvailable: 2 }), desired).spec).toEqual(desired.spec);
});

test('a bound pod stays on its node, and a Job keeps the selector and labels that it was given', () => {
  expect(over(pod('a', { nodeName: 'n1' }), pod('a')).spec.nodeName).toBe('n1');
  const labels = { 'batch.kubernetes.io/controller-uid': '1', 'job-name': 'load' };
  const running = withDefaults(
    patched(job('load'), { spec: { selector: { matchLabels: labels }, template: { metadata: { labels } } } }),
  );
  expect(over(running, job('load'))).toBe(running);
});

test("a Node's file adds to its labels and may change its size", () => {
  const { metadata, status } = over(node('n1', { zone: 'a' }), node('n1', { cpu: '16', labels: { pool: 'big' } }));
  expect(Object.values(metadata.labels)).toEqual(expect.arrayContaining(['a', 'big']));
  expect(status.allocatable.cpu).toBe('16');
});

test('a second apply knows what the first one set', () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(deployment('web')) };
  const first = over(
    deployment('web', 1, {}, { metadata: { annotations } }),
    deployment('web', 1, { nodeSelector: { a: 'b' } }),
  );
  expect(first.spec.template.spec.nodeSelector).toEqual({ a: 'b' });
  expect(over(first, deployment('web')).spec.template.spec.nodeSelector).toBeUndefined();
});

test('the same amount in other units changes nothing', () => {
  const asking = (memory: string) =>
    deployment('web', 1, { containers: [{ name: 'a', image: 'a:1', resources: { requests: { memory } } }] });
  const existing = withDefaults(asking('1Gi'));
  expect(over(existing, asking('1073741824'))).toBe(existing);
});
