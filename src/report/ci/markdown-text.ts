import { printable } from '../terminal.ts';

const LONGEST_TEXT = 1500;
const MOST_LINES = 40;
/** A word within the punctuation of its sentence. */
const PUNCTUATED = /^(\(?)(.*?)([).,;:]*)$/s;
/** Nothing that Markdown gives a meaning. */
const HARMLESS = /^(?:[\p{L}\p{N}]+(?:[-'][\p{L}\p{N}]+|\.\d+|,\d+)*%?)?$/u;
/** GitHub links these to an issue and to a commit. */
const REFERENCE = /\bgh-\d|\b[0-9a-f]{7,40}\b/i;

function shortened(text: string): string {
  return printable(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
}

function fenceFor(text: string, shortest: number): string {
  return '`'.repeat(Math.max(shortest, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));
}

export function code(text: string): string {
  const content = shortened(text);
  const fence = fenceFor(content, 1);
  const padding = fence.length > 1 ? ' ' : '';
  return fence + padding + content + padding + fence;
}

/** Escaping does not stop GitHub from linking `@name`, `#1` or an address, so every word that could mean anything is code. */
export function prose(text: string): string {
  return shortened(text).replace(/\S+/g, (word) => {
    const [, before = '', core = '', after = ''] = PUNCTUATED.exec(word) ?? [];
    return HARMLESS.test(core) && !REFERENCE.test(core) ? word : before + code(core) + after;
  });
}

export function codeBlock(language: string, lines: readonly string[]): string {
  if (lines.length === 0) return '';
  const content = [...lines.slice(0, MOST_LINES).map(shortened), ...(lines.length > MOST_LINES ? ['…'] : [])].join(
    '\n',
  );
  const fence = fenceFor(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}
