import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { code, codeBlock, prose } from '../../src/report/ci/markdown-text.ts';
import { check, HEALTHY, HOSTILE, HOSTILE_NAMES, many, NOT_MODELLED, STUCK, TWO_RULES } from './check.ts';

const GITHUB_COMMENT_LIMIT = 65_536;
/** What GitHub turns into a link, an emoji or a formula in text that is not code. */
const LIVE_ON_GITHUB = /@\w|(?<!&)#\d|GH-\d|:\w+:|\$/;

function rendered(markdown: string) {
  const html = marked.parse(markdown, { gfm: true, async: false });
  const tags = new Set(Array.from(html.matchAll(/<([a-z]\w*)/g), ([, name]) => name));
  return { html, tags: [...tags].sort(), outsideCode: html.replace(/<code.*?<\/code>/gs, ' ') };
}

test('errors are in view, and the rest is folded', async () => {
  const { code, stdout } = await check([STUCK, NOT_MODELLED], ['-o', 'markdown', ...TWO_RULES]);
  const inView = stdout.replace(/<details>.*?<\/details>/gs, '');
  expect(code).toBe(1);
  expect(inView).toContain('1 error, 1 warning.');
  expect(inView).toContain('#### Error: `deployment/web` never finishes a rollout');
  expect(inView).toMatch(/Fix, verified: .*```diff\n.*\n\+ .*maxUnavailable: 1/s);
  expect(inView).toContain('Assumed a built-in cluster');
  expect(inView).toMatch(/#### Not judged.*volcano/s);
  expect(inView).not.toContain('drain-stranded');
  expect(stdout).toMatch(/<summary>1 warning<.*drain-stranded.*<summary>Not modelled<.*volcano/s);
});

test('with nothing to report it is a few lines', async () => {
  const { code, stdout } = await check(HEALTHY, ['-o', 'markdown']);
  expect([code, rendered(stdout).tags]).toEqual([0, ['code', 'h3', 'p']]);
  expect(stdout).toContain('No errors.');
});

test('names stay text', async () => {
  const { stdout } = await check(HOSTILE, ['-o', 'markdown', ...TWO_RULES], '`[a](b)<i>@x.yaml');
  const { html, tags, outsideCode } = rendered(stdout);
  expect(tags).toEqual(['code', 'details', 'h3', 'h4', 'li', 'p', 'pre', 'summary', 'ul']);
  expect(html.match(/<h4>/g)).toHaveLength(HOSTILE.length);
  expect(html).toContain(`<code>deployment/${HOSTILE_NAMES[4]}</code>`);
  expect(outsideCode).not.toMatch(LIVE_ON_GITHUB);
});

test('any text stays text', () => {
  const pieces = [...'`*_~[]()<>!#@:$&\\|.-=+, \n', 'a', '1', 'www', 'http://', 'GH', 'com', '```', '<b>'];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 14 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, (given) => {
      const { tags, outsideCode } = rendered(
        `A ${prose(given)} ${code(given)}\n\n${codeBlock('text', [given])}\n\nEnd`,
      );
      expect(tags).toEqual(['code', 'p', 'pre']);
      expect(outsideCode).not.toMatch(LIVE_ON_GITHUB);
      expect(outsideCode).toContain('<p>End</p>');
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('hundreds of findings fit in a comment, and those left out are counted', async () => {
  const { stdout } = await check(many(200), ['-o', 'markdown', '--runs', '1', '--rule', 'rollout-outage,drain-outage']);
  expect(stdout.length).toBeLessThan(GITHUB_COMMENT_LIMIT);
  expect(stdout).toContain('200 warnings, 200 notes');
  const leftOut = Array.from(stdout.matchAll(/And (\d+) more/g), ([, count]) => Number(count));
  expect(leftOut.reduce((sum, count) => sum + count, stdout.match(/^- /gm).length)).toBe(400);
});
