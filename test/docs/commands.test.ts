import { it } from 'vitest';
import { markdownFiles, readPage } from './markdown.ts';
import { commandsOf, readsOnlyFiles, runInCopy } from './shown.ts';

const pages = markdownFiles()
  .filter((path) => !path.startsWith('examples/'))
  .map((path) => ({ path, commands: commandsOf(readPage(path)).filter(readsOnlyFiles) }))
  .filter(({ commands }) => commands.length > 0);

it.concurrent.for(pages)('the commands of $path work, and print what it quotes', async ({ commands }, { expect }) => {
  for (const { shown, code, stdout, stderr, missing } of await runInCopy(commands)) {
    const told = `${shown.line}\n${stderr}${stdout}`;
    // A finding is an answer too.
    expect.soft(code, told).toBeOneOf(shown.code === undefined ? [0, 1] : [shown.code]);
    expect.soft(missing, told).toEqual([]);
  }
});
