import { expect, test } from 'vitest';
import { stowage } from '../support/run.ts';
import { WEB } from './read.ts';

const place = (input: string | Buffer, ...args: string[]) => stowage(['place', '-f', '-', ...args], { input });

test("PowerShell's output on stdin gives the same bytes as a clean file", async () => {
  const clean = await place(WEB, '-o', 'json');
  expect(JSON.parse(clean.stdout).pods).toHaveLength(3);
  expect(await place(Buffer.from(`\ufeff${WEB.replaceAll('\n', '\r\n')}`, 'utf16le'), '-o', 'json')).toEqual(clean);
});

test('bad input exits with 2, and prints the line, the cause and a suggestion alone', async () => {
  expect(await place(WEB.replace('512Mi', '512MB'))).toEqual({
    code: 2,
    stdout: '',
    stderr:
      'error: <stdin>:19: deployment/web: spec.template.spec.containers[0].resources.requests.memory must be a quantity, not "512MB"\n  Did you mean 512Mi?\n',
  });
});

test('control characters in a name never reach the terminal', async () => {
  const hostile = WEB.replace('name: web', 'name: "web\\e[2J\\x9b"');
  for (const input of [hostile, hostile.replace('512Mi', '"\\e[2J"')]) {
    const { stdout, stderr } = await place(input);
    expect(stderr).toContain('web\\u001b[2J\\u009b');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }
});

test.each([
  ['two billion replicas', WEB.replace('replicas: 3', 'replicas: 2000000000')],
  [
    'an alias bomb',
    `a0: &a0 {a: x}\n${Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} {a: *a${i}, b: *a${i}}`).join('\n')}`,
  ],
  ['millions of documents that are no objects', 'a: 1\n---\n'.repeat(3_000_000)],
])('%s: refused within a small heap', async (_, input) => {
  const { code } = await stowage(['place', '-f', '-'], { input, env: { NODE_OPTIONS: '--max-old-space-size=192' } });
  expect(code).toBe(2);
});
