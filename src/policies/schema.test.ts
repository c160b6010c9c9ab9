import { expect, test } from 'vitest';
import { ours } from '../../test/support/builders.ts';
import { headroomSchema, placementPolicySchema } from './schema.ts';

const podSelector = {};

test.each([
  [{ guardNode: {} }, 'give a namespaceSelector'],
  [{ podSelector }, 'give at least one of'],
  [{ podSelector, guardnode: {} }, 'guardnode'],
  [{ podSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] }, guardNode: {} }, 'need some'],
  [{ podSelector, place: { nodeSelector: { 'a b': 'c' } } }, 'valid label key'],
  [{ podSelector, place: { tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] } }, 'takes no value'],
  [{ podSelector, place: { tolerations: [{ key: 'a', tolerationSeconds: 1 }] } }, 'needs the effect NoExecute'],
  [{ podSelector, dedicatedNodes: { nodeSelector: {} } }, 'must not be empty'],
  [{ podSelector, startBeforeEvict: { timeout: '10 minutes' } }, 'must be a duration'],
])('the policy %j is refused', (spec, message) => {
  expect(placementPolicySchema.safeParse(ours('PlacementPolicy', 'p', spec)).error?.message).toContain(message);
});

test.each([
  [{}, 'either nodes or slots'],
  [{ nodes: 1, slots: { count: 1, requests: { cpu: 1 } } }, 'either nodes or slots'],
  [{ slots: { count: 1, requests: { cpu: 'two' } } }, 'is not a quantity'],
])('the Headroom %j is refused', (spec, message) => {
  expect(headroomSchema.safeParse(ours('Headroom', 'h', spec)).error?.message).toContain(message);
});
