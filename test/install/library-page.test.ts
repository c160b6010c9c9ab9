import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run } from '../support/run.ts';

test("the manual's example of the library holds", async () => {
  const [, input] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/library.md'), 'utf8'));
  // Within the checkout, `stowage` is the package itself.
  expect(await run(process.execPath, ['--input-type=module'], { input })).toEqual({ code: 0, stdout: '', stderr: '' });
});
