import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { node } from '../../test/support/builders.ts';
import { ROOT } from '../../test/support/run.ts';
import { applyOver } from '../kube/apply.ts';
import { withDefaults } from '../kube/defaults.ts';
import { withValueAt } from '../kube/json.ts';
import { openSnapshot } from './snapshot-format.ts';

// Users keep snapshots, so these two files are never recorded again.
const read = (name: string) => readFileSync(join(ROOT, 'test/fixtures/snapshots', name), 'utf8');
const { items } = JSON.parse(read('version-1.json'));
const manifests = loadAll(read('version-1.manifests.yaml')) as any[];

function applied(manifest: any): [any, any] {
  const { existing, salt } = openSnapshot(items);
  const before = withDefaults(existing.find(({ kind }) => kind === manifest.kind) as any);
  return [before, applyOver(before, manifest, salt)];
}

test('a version 1 snapshot opens', () => {
  const snapshot = openSnapshot(items);
  expect(snapshot).toMatchObject({ serverVersion: expect.stringMatching(/^v1\.34\.3/), notModelled: [] });
  expect(snapshot.takenAt).toBe(Date.parse(items[0].takenAt));
  expect(snapshot.existing).toEqual(items.slice(1));
});

test.each(manifests)('its hashes still stand for the private values of its $kind', (manifest) => {
  const [before, after] = applied(manifest);
  expect(after).toBe(before);
});

test('its ownership still tells a removed affinity from replicas that were never set', () => {
  const [, { spec }] = applied(withValueAt(manifests[0], ['spec', 'template', 'spec', 'affinity'], undefined));
  expect([spec.template.spec.affinity, spec.replicas]).toEqual([undefined, 3]);
});

test('a later version is refused, and so are two snapshots at once', () => {
  expect(() => openSnapshot([{ ...items[0], version: 3 }])).toThrow(/format version 3/);
  expect(() => openSnapshot([items[0], { ...items[0], salt: 'other' }])).toThrow(/two snapshots/);
});

test('objects without a header pass as they are', () => {
  expect(openSnapshot([node('n1')])).toEqual({ existing: [node('n1')] });
});
