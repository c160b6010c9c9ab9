import { expect, test } from 'vitest';
import { pod } from '../../../test/support/builders.ts';
import { parseTimestamp, SECOND } from '../../kube/time.ts';
import { Store } from '../store.ts';
import { admitPod, validatePod } from './index.ts';

const namespaced = (kind: string, spec: object): any => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'team', namespace: 'default' },
  spec,
});

test('pods of one template go on sharing what admission gave them', () => {
  const view = Store.of([namespaced('LimitRange', { limits: [{ type: 'Container', default: { cpu: '1' } }] })]);
  const template = pod('web', { tolerations: [{ key: 'spot', operator: 'Exists' }] });
  const [a, b] = [1, 2].map(() => (admitPod({ ...template, spec: { ...template.spec } }, view) as any).object.spec);
  expect(a.containers[0].resources.limits).toEqual({ cpu: '1' });
  expect(a.containers).toBe(b.containers);
  expect(a.tolerations).toHaveLength(3);
  expect(a.tolerations).toBe(b.tolerations);
});

test('a quota counts a terminating pod until it is a grace period overdue', () => {
  const deletionTimestamp = '2026-01-01T00:00:30Z';
  const stuck = pod('old', {}, { metadata: { deletionTimestamp, deletionGracePeriodSeconds: 30 } });
  const view = Store.of([namespaced('ResourceQuota', { hard: { pods: 1 } }), stuck]);
  const after = (seconds: number) =>
    validatePod(pod('new'), view, (parseTimestamp(deletionTimestamp) ?? 0) + seconds * SECOND);
  expect(after(30)?.message).toBe(
    'pods "new" is forbidden: exceeded quota: team, requested: pods=1, used: pods=1, limited: pods=1',
  );
  expect(after(31)).toBeUndefined();
});
