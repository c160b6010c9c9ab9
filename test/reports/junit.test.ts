import { join } from 'node:path';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { ROOT } from '../support/run.ts';
import { check, HEALTHY, HOSTILE, HOSTILE_NAMES, NOT_MODELLED, STUCK, TWO_RULES } from './check.ts';

/** Throws unless the XML is well formed. */
function parse(xml: string) {
  const open: any[] = [{ children: [] }];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => {
    const element = { tag: name, ...attributes, children: [], text: '' };
    open.at(-1).children.push(element);
    open.push(element);
  });
  parser.on('text', (text) => (open.at(-1).text += text));
  parser.on('closetag', () => open.pop());
  parser.write(xml).close();
  return open[0].children[0];
}

async function junit(objects: object[], args: string[] = [], file?: string) {
  const { code, stdout } = await check(objects, ['-o', 'junit', ...TWO_RULES, ...args], file);
  const root = parse(stdout);
  const cases = root.children.flatMap(({ children }) => children);
  const failed = cases.filter(({ children }) => children[0]?.tag === 'failure');
  expect([root.tests, root.failures]).toEqual([`${cases.length}`, `${failed.length}`]);
  expect(code).toBe(failed.length > 0 ? 1 : 0);
  return { root, cases, failures: failed.map(({ name }) => name) };
}

test('each workload is a suite, with a case for each rule', async () => {
  const { root, cases } = await junit([...HEALTHY, STUCK]);
  expect(root.children.map(({ name, tests, failures }) => [name, tests, failures])).toEqual([
    ['default/deployment/web', '2', '1'],
    ['default/deployment/api', '2', '0'],
    ['input', '1', '0'],
  ]);
  expect(cases.slice(0, 3)).toMatchObject([
    {
      name: 'rollout-stuck',
      file: 'app.yaml',
      children: [
        {
          tag: 'failure',
          message: 'deployment/web never finishes a rollout',
          text: expect.stringContaining('each hold a pod of app=web'),
        },
      ],
    },
    { name: 'drain-stranded', children: [{ tag: 'system-out', text: expect.stringMatching(/^warning: /) }] },
    { classname: 'default/deployment/api', children: [] },
  ]);
});

test('what was not judged is skipped, with the reason', async () => {
  const { root, cases } = await junit([...HEALTHY, NOT_MODELLED]);
  const skipped = cases.filter(({ children }) => children[0]?.tag === 'skipped');
  expect([root.skipped, ...skipped.map(({ classname }) => classname)]).toEqual([
    '2',
    ...Array(2).fill('default/deployment/batch'),
  ]);
  expect(skipped[0].children[0].message).toContain('its scheduler, volcano');
});

test.each([
  ['--fail-on', 'not-judged', ['rollout-stuck', 'rollout-stuck', 'drain-stranded']],
  ['--fail-on', 'warning', ['rollout-stuck', 'drain-stranded']],
  ['--fail-on', 'never', []],
  ['--fail-on', 'not-modelled', ['rollout-stuck', 'not-modelled']],
  ['--baseline', join(ROOT, 'test/fixtures/baselines/version-1.json'), []],
])('the failures, and the exit code, follow %s: %#', async (flag, value, failures) => {
  expect((await junit([STUCK, NOT_MODELLED], [flag, value])).failures).toEqual(failures);
});

test('it is well formed whatever the names', async () => {
  const { root, cases, failures } = await junit(HOSTILE, [], 'a&b<"c">.yaml');
  expect(failures).toHaveLength(HOSTILE.length);
  expect(cases[0].file).toBe('a&b<"c">.yaml');
  expect(root.children.map(({ name }) => name)).toEqual(
    expect.arrayContaining(HOSTILE_NAMES.slice(0, 5).map((name) => `default/deployment/${name}`)),
  );
});
