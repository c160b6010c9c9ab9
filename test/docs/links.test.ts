import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/run.ts';
import { anchorsOf, linksOf, markdownFiles, readPage } from './markdown.ts';

function resolves(page: string, link: string) {
  const [file = '', anchor] = link.split('#').map(decodeURIComponent);
  const target = file === '' ? page : join(dirname(page), file);
  if (target.startsWith('..') || !existsSync(join(ROOT, target))) return false;
  return !anchor || !target.endsWith('.md') || anchorsOf(readPage(target)).includes(anchor);
}

it.each(markdownFiles())('the relative links of %s lead to files and headings that exist', (page) => {
  const relative = linksOf(readPage(page)).filter((link) => !/^[a-z]+:/.test(link));
  expect(relative.filter((link) => !resolves(page, link))).toEqual([]);
});
