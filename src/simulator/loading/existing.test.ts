import { expect, test } from 'vitest';
import { budget, node, nodes, pod, statefulSet } from '../../../test/support/builders.ts';
import { played } from '../../../test/support/played.ts';
import { Trimmer } from '../../kube/trim.ts';

const at = (minute: number) => `2026-03-01T00:${String(minute).padStart(2, '0')}:00Z`;
const unready = (restartCount: number) => ({
  phase: 'Running',
  startTime: at(0),
  conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: at(0) }],
  containerStatuses: [{ name: 'main', ready: false, restartCount, state: { running: {} } }],
});

test.each([
  ['for a minute', at(1), 0, 1],
  ['for a minute, after many restarts', at(1), 7, 0],
  ['for half an hour', at(30), 0, 0],
  ['for a time that nothing shows', undefined, 0, 0],
])('a running pod that has been unready %s', (_, lastHeartbeatTime, restarts, ready) => {
  const host = node('n1', {}, { status: { conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime }] } });
  const existing = [host, pod('web', { nodeName: 'n1' }, { status: unready(restarts) })];
  expect(played([], {}, existing).workload('web').ready).toBe(ready);
});

test('a drain that an upgrade gave up did not finish', () => {
  const spec = { steps: [{ at: '1m', upgrade: { drainTimeout: '15m' } }], expect: [{ drainsFinish: true }] };
  const run = (minAvailable: number) => played([...nodes(2), statefulSet('db'), budget('db', { minAvailable })], spec);
  expect([run(1).steps[0]?.outcome, run(0).steps[0]?.outcome]).toEqual(['blocked', 'done']);
});

test("a snapshot's pod keeps the mounts of its local data, and loses those of its configuration", () => {
  const volumeMounts = ['data', 'token'].map((name) => ({ name, mountPath: `/${name}` }));
  const volumes = [
    { name: 'data', emptyDir: {} },
    { name: 'token', projected: {} },
  ];
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', controller: true }];
  const full = pod(
    'db-0',
    { nodeName: 'n1', containers: [{ name: 'db', volumeMounts }], volumes },
    { metadata: { ownerReferences } },
  );
  const { spec } = new Trimmer().trim(full) as any;
  expect([spec.containers[0].volumeMounts, spec.volumes]).toEqual([[volumeMounts[0]], [volumes[0]]]);
});
