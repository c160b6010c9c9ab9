import { describe, expect, it } from 'vitest';
import { commandsOf, missingFrom, readsOnlyFiles } from './shown.ts';

const block = (lang: string, ...lines: string[]) => [`\`\`\`${lang}`, ...lines, '```', ''].join('\n');

describe('the commands of a page', () => {
  it('are those of sh blocks, with the output that follows the last', () => {
    const page = [
      block('text', 'stowage check -f deploy/'),
      block('sh', 'npm ci', "npx stowage place -f a -l 'x in (y)' > out", 'stowage check \\', '  -f b # exits 1'),
      block('text', '1 error'),
    ].join('\n');
    expect(commandsOf(page)).toMatchObject([
      { args: ['place', '-f', 'a', '-l', 'x in (y)'], savedAs: 'out', code: undefined, quoted: [] },
      { args: ['check', '-f', 'b'], code: 1, quoted: ['1 error'] },
    ]);
  });

  it('are run only if they cannot reach a cluster', () => {
    const lines = ['check -f a', 'check', 'check --live -f a', 'check --context=x -f a', 'manifests | kubectl -f -'];
    const commands = commandsOf(block('sh', ...lines.map((line) => `stowage ${line}`)));
    expect(commands.map(readsOnlyFiles)).toEqual([true, false, false, false, false]);
  });
});

describe('quoted output', () => {
  const output = 'web-7c9d is down\n  for 45s\n\n11 errors';

  it('may be wrapped anew and shortened', () => {
    expect(missingFrom(output, ['web-… is down for 45s', '', '…', '11 errors'])).toEqual([]);
  });

  it.each([[['is up']], [['1 errors']], [['for 4']], [['11 errors', 'for 45s']]])('is not found in %j', (quoted) => {
    expect(missingFrom(output, quoted)).toEqual(quoted.slice(-1));
  });
});
