import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { ours } from '../support/builders.ts';
import { ROOT, run, scratchFolder } from '../support/run.ts';

const committed = join(ROOT, 'schemas');
const filesIn = (folder: string) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);

test('the committed JSON Schemas are current: run scripts/schemas.ts after a change to a kind', async () => {
  const fresh = scratchFolder();
  await run(process.execPath, ['--import', 'tsx', 'scripts/schemas.ts', fresh]);
  expect(filesIn(committed)).toEqual(filesIn(fresh));
});

test.each([
  ['NodeGroup', { size: 1, allocatable: { cpu: 8, memory: '32Gi' }, bootTime: '8m' }],
  ['Scenario', { steps: [{ at: '1m', drain: { hosting: 'deployment/web' } }], until: '20m' }],
  ['PlacementPolicy', { podSelector: { matchLabels: { app: 'web' } }, guardNode: {} }],
  ['Headroom', { slots: { count: 2, requests: { cpu: 2 } } }],
])('the schema of %s takes a good object and refuses a typo', (kind, spec) => {
  const isValid = new Ajv({ strict: false }).compile(
    JSON.parse(readFileSync(join(committed, `${kind.toLowerCase()}.json`), 'utf8')),
  );
  expect([isValid(ours(kind, 'a', spec)), isValid(ours(kind, 'a', { ...spec, typo: 1 }))]).toEqual([true, false]);
});
