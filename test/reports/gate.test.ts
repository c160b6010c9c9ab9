import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { patched } from '../support/builders.ts';
import { ROOT, scratchFolder } from '../support/run.ts';
import { check, folderWith, HEALTHY, NOT_MODELLED, SINGLE, STUCK, stuck, TWO_RULES } from './check.ts';

/** Written by release 0.1.0. Never change it: every later release must open it. */
const VERSION_1 = join(ROOT, 'test/fixtures/baselines/version-1.json');

async function outcome(objects: object[], args: string[] = []) {
  const { code, stdout } = await check(objects, [
    '-o',
    'json',
    '--fixes',
    'none',
    '--nodes',
    '3',
    '--runs',
    '1',
    ...args,
  ]);
  const { findings, ignored } = JSON.parse(stdout);
  const found = findings.map(({ rule, workload, status }) => [workload, rule, status].filter(Boolean).join(' '));
  return { code, found, ignored };
}

describe('--fail-on', () => {
  const inputs = {
    error: [STUCK],
    warning: [SINGLE],
    gap: [NOT_MODELLED, ...HEALTHY],
    'only a gap': [NOT_MODELLED],
    nothing: HEALTHY,
  };

  test.each([
    ['error', 'error', 1],
    ['error', 'warning', 0],
    ['warning', 'warning', 1],
    ['warning', 'error', 1],
    ['note', 'warning', 1],
    ['never', 'error', 0],
    ['error', 'gap', 0],
    ['error', 'only a gap', 3],
    ['never', 'only a gap', 3],
    ['not-judged', 'gap', 1],
    ['not-judged', 'warning', 0],
    ['not-modelled', 'gap', 1],
    ['not-modelled', 'error', 1],
    ['not-modelled', 'warning', 0],
    ['note,not-modelled', 'nothing', 0],
  ])('%s, given an input with %s, exits %i', async (condition, input, code) => {
    expect((await outcome(inputs[input], ['--fail-on', condition])).code).toBe(code);
  });

  test('names its choices', async () => {
    const { code, stderr } = await check(HEALTHY, ['--fail-on', 'everything']);
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining('error, warning, note, not-judged, not-modelled, never'),
    ]);
  });
});

describe('choosing rules', () => {
  test('--rule keeps only those', async () => {
    expect(await outcome([STUCK, SINGLE], ['--rule', 'drain-stranded'])).toMatchObject({
      code: 0,
      found: ['deployment/web drain-stranded'],
    });
  });

  test('--skip drops them, also from --rule', async () => {
    const { code, found } = await outcome([STUCK], ['--skip', 'rollout-stuck']);
    expect([code, found.join()]).toEqual([0, expect.not.stringContaining('rollout-stuck')]);
    expect((await outcome([STUCK], [...TWO_RULES, '--skip', 'drain-stranded'])).found).toEqual([
      'deployment/web rollout-stuck',
    ]);
  });

  test('a mistyped rule is refused, and so is a choice that leaves none', async () => {
    expect(await check([STUCK], ['--skip', 'rollout-stuk'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean rollout-stuck?'),
    });
    expect(await check([STUCK], ['--rule', 'rollout-stuck', '--skip', 'rollout-stuck'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('leaves no rule'),
    });
  });
});

describe('stowage.dev/ignore', () => {
  const ignoring = (rules: string) => patched(STUCK, { metadata: { annotations: { 'stowage.dev/ignore': rules } } });

  test('silences the rules it names, on that workload alone, and is counted', async () => {
    expect(await outcome([ignoring('rollout-stuck'), stuck('other', 'other')], ['--rule', 'rollout-stuck'])).toEqual({
      code: 1,
      found: ['deployment/other rollout-stuck'],
      ignored: 1,
    });
    expect((await outcome([ignoring('rollout-stuck')], TWO_RULES)).found).toEqual(['deployment/web drain-stranded']);
  });

  test('works on the pod template too', async () => {
    const metadata = { annotations: { 'stowage.dev/ignore': 'all' } };
    expect(await outcome([patched(STUCK, { spec: { template: { metadata } } })], TWO_RULES)).toEqual({
      code: 0,
      found: [],
      ignored: 2,
    });
  });

  test.each(['all', 'drain-stranded, rollout-stuck'])('"%s" silences both', async (rules) => {
    expect(await outcome([ignoring(rules)], TWO_RULES)).toEqual({ code: 0, found: [], ignored: 2 });
  });
});

describe('a baseline', () => {
  test('is written in the format of version 1, by a run that passes', async () => {
    const file = join(scratchFolder(), 'baseline.json');
    expect((await outcome([STUCK], [...TWO_RULES, '--write-baseline', file])).code).toBe(0);
    expect(readFileSync(file, 'utf8')).toBe(readFileSync(VERSION_1, 'utf8'));
  });

  test('of version 1 lets its findings pass, and no others', async () => {
    const args = ['--rule', 'rollout-stuck', '--baseline', VERSION_1];
    expect(await outcome([STUCK], args)).toMatchObject({ code: 0, found: ['deployment/web rollout-stuck existing'] });
    const { code, found } = await outcome([STUCK, stuck('other', 'other')], args);
    expect([code, found.sort()]).toEqual([
      1,
      ['deployment/other rollout-stuck new', 'deployment/web rollout-stuck existing'],
    ]);
  });

  test.each([
    ['{\n"version": 1,\n<<<<<<< HEAD', 'baseline.json:3: the baseline is not valid JSON'],
    ['{ "version": 2, "findings": [] }', 'has version 2, and this Stowage reads version 1'],
    ['{ "version": 1, "findings": [{}] }', 'must list findings'],
  ])('that holds %j is refused', async (text, cause) => {
    const file = join(folderWith({ 'baseline.json': text }), 'baseline.json');
    expect(await check([STUCK], ['--baseline', file])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  });
});
