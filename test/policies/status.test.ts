import { expect, test } from 'vitest';
import { deployment, HOST, nodes } from '../support/builders.ts';
import { namespace, play, policy } from './support.ts';

test('pods are counted a few times, not once for each change, and the last change is not missed', () => {
  let counts = 0;
  const steps = Array.from({ length: 200 }, (_, i) => ({
    at: `${i * 50}ms`,
    scale: { target: 'deployment/web', replicas: i + 1 },
  }));
  const run = play([...nodes(10), policy('p', { failover: {} }), deployment('web')], { steps }, (world) => {
    world.observers.push({ changed: ({ kind }) => (counts += Number(kind === 'PlacementPolicy')) });
  });
  expect(run.status('p').matchedPods).toBe(200);
  expect(counts).toBeLessThan(10);
});

test("a change to a namespace's labels brings its pods in", () => {
  const tiered = policy('p', { namespaceSelector: { matchLabels: { tier: 'gold' } }, guardNode: {} }, null);
  const objects = [...nodes(2), namespace('default'), tiered, deployment('web', 1, { nodeSelector: { [HOST]: 'n1' } })];
  expect(play(objects).status('p').matchedPods).toBe(0);
  const run = play(objects, { steps: [{ at: '1m', apply: namespace('default', { labels: { tier: 'gold' } }) }] });
  expect(run.status('p')).toMatchObject({ matchedPods: 1, capabilities: [{ summary: 'Guards 1 node (n1).' }] });
});

test('the status lists 20 notes and counts the rest', () => {
  const recreated = Array.from({ length: 25 }, (_, i) =>
    deployment(`w${i}`, 1, {}, { spec: { strategy: { type: 'Recreate' } } }),
  );
  const { declined, notes } = play([
    ...nodes(1),
    policy('p', { namespaceSelector: {}, startBeforeEvict: {} }, null),
    ...recreated,
  ]).status('p');
  expect([declined, notes.length]).toEqual([25, 20]);
});
