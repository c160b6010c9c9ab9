import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { STUCK, yamlOf } from '../reports/check.ts';
import { scratchFolder, stowage } from '../support/run.ts';

/** The source files in the chunks that a run loads: V8's coverage lists the chunks, and esbuild names each file in a comment. */
async function loadedBy(args: string[]) {
  const folder = scratchFolder();
  await stowage(args, { input: yamlOf([STUCK]), env: { NODE_V8_COVERAGE: folder } });
  const { result } = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8'));
  return result
    .filter(({ url }) => url.startsWith('file:'))
    .flatMap(({ url }) => readFileSync(new URL(url), 'utf8').match(/(?<=^\/\/ )\S+\.[cm]?[jt]s$/gm) ?? []);
}

test('--version loads neither the engine nor a parser', async () => {
  const files = await loadedBy(['--version']);
  expect(files).toContain('src/cli/program.ts');
  expect(files.filter((file) => /src\/(scheduler|simulator|manifests)\/|yaml/.test(file))).toEqual([]);
});

test('a check of files loads nothing of the cluster client, the operator, the schemas or other formats', async () => {
  const files = await loadedBy(['check', '-f', '-']);
  expect(files).toContain('src/answers/check.ts');
  expect(files.filter((file) => /src\/(live|operator|report\/(ci|html))\/|\/(zod|client-node)\//.test(file))).toEqual(
    [],
  );
});
