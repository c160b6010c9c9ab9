import { expect, test } from 'vitest';
import { budget, deployment, node, nodes, pod } from '../support/builders.ts';
import { findingsOf } from './support.ts';

// How long a trial goes on after a workload is down for good depends on what else is in the cluster, and is no figure to report.

test("a fix's cost gives no length for an outage that does not end", () => {
  const objects = [node('n0'), deployment('web', 1), budget('web', { minAvailable: 1 })];
  const [blocked] = findingsOf(objects, [], { fixes: 'errors' });
  expect(blocked.fixes[0].cost).toContain('A drain of n0 finishes, with no pod serving from then on.');
});

test('a bare pod that a Deployment takes over from is not said to be down', () => {
  const [lost] = findingsOf([...nodes(2), pod('lone')], [], { fixes: 'warnings' });
  expect(lost.fixes[0]).toMatchObject({ title: 'run it as deployment/lone', cost: 'The pod gets another name.' });
});

test('an outage that outlasts the watch is told with the length of the watch', () => {
  const zone = Array.from({ length: 120 }, (_, i) => node(`n${i}`, { zone: 'a' }));
  const objects = [...zone, node('far', { zone: 'b', cpu: '10m' }), deployment('web', 2)];
  const [outage] = findingsOf(objects, [], { rules: ['zone-loss-outage'], runs: 1 });
  expect(outage.explanation).toMatch(/It is still down after 15m\.$/);
});
