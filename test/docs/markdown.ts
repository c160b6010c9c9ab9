import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked, type Token } from 'marked';
import { ROOT } from '../support/run.ts';

const NOT_OURS = /^(\.git|node_modules|dist)$/;

/** Every Markdown file of the project, by its path from the root. */
export function markdownFiles(folder = '.'): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return NOT_OURS.test(entry.name) ? [] : markdownFiles(path);
    return path.endsWith('.md') ? [path] : [];
  });
}

export function readPage(path: string) {
  return readFileSync(join(ROOT, path), 'utf8');
}

/** Nested ones too, in the order of the text. */
export function tokensOf(markdown: string) {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(markdown), (token) => {
    if (token.type !== 'space') tokens.push(token);
  });
  return tokens;
}

export function linksOf(markdown: string): string[] {
  return tokensOf(markdown).flatMap((token) => {
    if (token.type === 'link' || token.type === 'image') return token.href;
    return token.type === 'html' ? [...token.raw.matchAll(/\b(?:href|src)="([^"]+)"/g)].map(([, url]) => url) : [];
  });
}

/** The anchors that GitHub gives the headings. */
export function anchorsOf(markdown: string): string[] {
  return tokensOf(markdown).flatMap((token) =>
    token.type === 'heading'
      ? token.text
          .toLowerCase()
          .replace(/[^\p{L}\p{N} _-]/gu, '')
          .replaceAll(' ', '-')
      : [],
  );
}
