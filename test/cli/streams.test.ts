import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { folderWith, STUCK, yamlOf } from '../reports/check.ts';
import { deployment } from '../support/builders.ts';
import { run, STOWAGE } from '../support/run.ts';

const ESCAPE = '\u001b[';
const RED = `${ESCAPE}31m`;
const CLEAR_LINE = `\r${ESCAPE}2K`;
const cwd = folderWith({
  'stuck.yaml': yamlOf([STUCK]),
  'large.yaml': yamlOf([deployment('web', 5000, { cpu: '1m' })]),
});
const env = { ...process.env, NODE: process.execPath, STOWAGE, NO_COLOR: '', TERM: 'xterm', SHELL: '/bin/sh' };

function pipeline(script: string) {
  return run('bash', ['-c', `stowage() { "$NODE" "$STOWAGE" "$@"; }; set -o pipefail; ${script}`], { cwd, env });
}

describe('through a pipe', () => {
  const large = 'stowage place -f large.yaml --nodes 40 -o json';

  test('there is no colour', async () => {
    const { stdout, stderr } = await pipeline('stowage check -f stuck.yaml');
    expect(stdout).toContain('never finishes');
    expect(stdout + stderr).not.toContain(ESCAPE);
  });

  test('a reader that leaves early changes no exit code, and causes no noise', async () => {
    expect(await pipeline(`${large} | head -c 1`)).toEqual({ code: 1, stdout: '{', stderr: '' });
    expect(await pipeline('stowage --help | true')).toEqual({ code: 0, stdout: '', stderr: '' });
    expect((await pipeline('stowage check -f missing.yaml 2>&1 | true')).code).toBe(2);
  });

  test('a slow reader gets all of a large output', async () => {
    const { stdout } = await pipeline(`${large} | { read -r first; sleep 1; echo "$first"; cat; }`);
    expect(stdout.length).toBeGreaterThan(500_000);
    expect(JSON.parse(stdout).pods).toHaveLength(5000);
  });

  test.skipIf(!existsSync('/dev/full'))('a full disk is no finding, but a failure to answer', async () => {
    const { code, stderr } = await pipeline('stowage check -f stuck.yaml > /dev/full');
    expect([code, stderr]).toEqual([3, expect.stringMatching(/^error: cannot write the output: .*no space left.*\n$/)]);
  });
});

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');

describe.skipIf(!hasScript)('on a terminal', () => {
  function onTerminal(args: string, more = {}) {
    return spawn('script', ['-qefc', `exec "$NODE" "$STOWAGE" ${args}`, '/dev/null'], {
      cwd,
      env: { ...env, ...more },
    });
  }

  test.each([
    [{}, true],
    [{ NO_COLOR: '1' }, false],
    [{ TERM: 'dumb' }, false],
  ])('with %j, colour is %s', async (more, coloured) => {
    const screen = await text(onTerminal('check -f stuck.yaml --nodes 3', more).stdout);
    expect([screen.includes('never finishes'), screen.includes(RED)]).toEqual([true, coloured]);
  });

  test('a long run shows progress, and Ctrl-C ends it in the middle of its work', async () => {
    const child = onTerminal('check -f large.yaml --nodes 100 --runs 1000');
    let screen = '';
    child.stdout.on('data', (chunk) => (screen += chunk));
    try {
      await expect.poll(() => screen, { timeout: 100_000 }).toContain(CLEAR_LINE);
      child.stdin.write('\u0003');
      expect((await once(child, 'close'))[0]).toBe(130);
      expect(screen).not.toContain('Drilled');
    } finally {
      child.kill();
    }
  });
});
