import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deployment, patched, pod } from '../../test/support/builders.ts';
import { mergePatch } from '../kube/json.ts';
import { mergePatchBetween } from '../kube/merge-patch.ts';
import { lossyField, slim } from './slim.ts';

const APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const containers = [{ name: 'main', image: 'web:1', env: [{ name: 'PASSWORD', value: 'hunter2' }] }];
const stored = pod(
  'web',
  { containers, fieldOfALaterVersion: true, volumes: [{ name: 'token', projected: { sources: [{}] } }] },
  { metadata: { annotations: { [APPLIED]: '{}', mark: 'x' }, managedFields: [{ manager: 'kubectl' }] } },
);

test('a merge patch between two objects turns the one into the other', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.dictionary(fc.constantFrom('a', 'b', 'c', 'annotation'), tie('field'), { noNullPrototype: true }),
    field: fc.oneof({ maxDepth: 3 }, fc.integer({ min: 0, max: 2 }), fc.array(fc.boolean()), tie('value')),
  }));
  const law = fc.property(value, value, (before: any, after: any) => {
    expect(mergePatch(before, mergePatchBetween(before, after))).toEqual(after);
  });
  fc.assert(law, { seed: 1 });
});

test('an edit of the slimmed pod, sent as a patch, keeps all that the cache left out', () => {
  const cached = slim(stored, 'stowage-system');
  expect(JSON.stringify(cached)).not.toMatch(/hunter2|managedFields|last-applied|sources/);
  const edit = { metadata: { labels: { app: null, moved: 'yes' } }, spec: { tolerations: [{ operator: 'Exists' }] } };
  const patch = mergePatchBetween(cached, patched(cached, edit));
  expect(mergePatch(stored, patch)).toEqual(patched(stored, edit));
  expect(lossyField(cached, patch, 'stowage-system')).toBeUndefined();
});

test("taking off the last annotation that the cache holds spares kubectl's", () => {
  const cached = slim(stored, 'stowage-system');
  const patch = mergePatchBetween(cached, patched(cached, { metadata: { annotations: null } }));
  expect((mergePatch(stored, patch) as any).metadata.annotations).toEqual({ [APPLIED]: '{}' });
});

test('a patch that would replace a slimmed list is noticed', () => {
  const cached = slim(stored, 'stowage-system');
  const patch = mergePatchBetween(
    cached,
    patched(cached, { spec: { containers: [{ name: 'main', image: 'web:2' }] } }),
  );
  expect(lossyField(cached, patch, 'stowage-system')).toBe('spec.containers');
});

test.each([
  ['a gated pod', pod('db', { containers, schedulingGates: [{ name: 'gate' }] })],
  ['a template with init containers', deployment('db', 1, { initContainers: containers })],
  ['a Deployment of its own', deployment('spare', 1, { containers }, { metadata: { namespace: 'stowage-system' } })],
])('%s stays whole', (_, object) => {
  expect(slim(object, 'stowage-system')).toEqual(object);
});
