import { beforeAll, describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { run, STOWAGE, stowage } from '../support/run.ts';

const COMMANDS = 'check fix place explain capacity simulate snapshot operator manifests uninstall completion'.split(
  ' ',
);

test('--version prints the version alone', async () => {
  expect(await stowage(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

test('with no arguments it is a usage error, which prints the help', async () => {
  const { stdout: help } = await stowage(['--help']);
  expect(await stowage([])).toEqual({ code: 2, stdout: '', stderr: help });
});

test.each([
  [['chekc'], 'Did you mean check?'],
  [['check', '--ouptut', 'json'], 'Did you mean --output?'],
  [['check', '-o', 'xml'], 'sarif, junit, markdown, html'],
  [['check', 'deploy/'], '-f deploy/'],
])('%j is a usage error that says what was meant', async (args, advice) => {
  expect(await stowage(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(advice) });
});

describe('help', () => {
  const helps = new Map<string, string>();
  beforeAll(async () => {
    for (const command of ['', ...COMMANDS])
      helps.set(command, (await stowage(['help', command].filter(Boolean))).stdout);
  }, 300_000);

  function flagsOf(command: string) {
    return (helps.get(command).match(/^ {2}(-\w, )?--[\w-]+/gm) ?? []).flatMap((line) => line.trim().split(', '));
  }

  test('lists every command', () => {
    const listing = helps.get('').split('Commands:')[1].split('Examples:')[0];
    expect(listing.match(/(?<=^ {2})[a-z]+/gm)).toEqual([...COMMANDS, 'help']);
  });

  test.each(['', ...COMMANDS])('of "stowage %s" has examples, whose flags exist', (command) => {
    const examples = [
      ...helps
        .get(command)
        .split('Examples:')[1]
        .matchAll(/stowage ([a-z]+)(.*?)(?: {2}| [|>] |$)/gm),
    ];
    expect(examples.map(([, name]) => name)).toContain(command || 'check');
    for (const [, name, rest] of examples) {
      expect(flagsOf(name)).toEqual(expect.arrayContaining(rest.match(/(?<= )--?[a-zA-Z][\w-]*/g) ?? []));
    }
  });
});

test('bash completes commands, flags and their choices, and leaves paths to the shell', async () => {
  const script = `
    source <("$0" "$1" completion bash)
    try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _stowage; echo "\${COMPREPLY[*]}"; }
    try stowage c
    try stowage check --fa
    try stowage check -f deploy -o j
    try stowage check --skip rollout-s
    try stowage check --fail-on w
    try stowage completion ''
    try stowage check -f ''
    complete -p stowage`;
  const { stdout, stderr } = await run('bash', ['-c', script, process.execPath, STOWAGE]);
  expect([stderr, ...stdout.split('\n')]).toEqual([
    '',
    'check capacity completion',
    '--fail-on',
    'json junit',
    'rollout-stuck rollout-skew',
    'warning',
    'bash zsh fish',
    '',
    'complete -o default -F _stowage stowage',
    '',
  ]);
});
