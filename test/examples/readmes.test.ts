import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { linksOf, markdownFiles, readPage } from '../docs/markdown.ts';
import { commandsOf, readsOnlyFiles, runInCopy } from '../docs/shown.ts';

const readmes = markdownFiles('examples');

it('docs/recipes.md leads to every example', () => {
  const links = linksOf(readPage('docs/recipes.md'));
  expect(links).toEqual(expect.arrayContaining(readmes.map((readme) => `../${dirname(readme)}`)));
});

it.concurrent.for(readmes)('the commands of %s exit and print as it says', async (readme, { expect }) => {
  const commands = commandsOf(readPage(readme));
  expect(commands.filter((shown) => !readsOnlyFiles(shown))).toEqual([]);
  for (const { shown, code, stdout, stderr, missing } of await runInCopy(commands))
    expect.soft({ code, stderr, missing }, `${shown.line}\n${stdout}`).toEqual({
      code: shown.code ?? 0,
      stderr: '',
      missing: [],
    });
});
