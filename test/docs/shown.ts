import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratchFolder, stowage } from '../support/run.ts';
import { tokensOf } from './markdown.ts';

/** A command in an `sh` block. */
export interface Shown {
  line: string;
  args: string[];
  /** From a comment such as `# exits 1`. */
  code?: number;
  /** From `> FILE`. */
  savedAs?: string;
  /** The lines of a `text` block that comes right after it. */
  quoted: string[];
}

const FILE_OPTION = /^(-f|-k|--filename|--kustomize|--snapshot)(=|$)/;
const CLUSTER_OPTION = /^--(live|context|kubeconfig)(=|$)/;

function commandOf(line: string): Shown[] {
  const words = line.match(/#.*|(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  if (words[0] === 'npx') words.shift();
  if (words.shift() !== 'stowage') return [];
  const end = words.findIndex((word) => /^[#|>]/.test(word));
  const code = /#.*\bexits (\d)/.exec(line)?.[1];
  return [
    {
      line,
      args: words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/(["'])(.*?)\1/g, '$2')),
      code: code === undefined ? undefined : Number(code),
      savedAs: words[end] === '>' ? words[end + 1] : undefined,
      quoted: [],
    },
  ];
}

export function commandsOf(markdown: string): Shown[] {
  return tokensOf(markdown).flatMap((token, index, tokens) => {
    if (token.type !== 'code' || token.lang !== 'sh') return [];
    const lines: string[] = token.text.replace(/\s*\\\n\s*/g, ' ').split('\n');
    const next = tokens[index + 1];
    const quoted = next?.type === 'code' && next.lang === 'text' ? next.text.split('\n') : [];
    return lines.flatMap((line, at) =>
      commandOf(line).map((shown) => (at === lines.length - 1 ? { ...shown, quoted } : shown)),
    );
  });
}

export function readsOnlyFiles({ args }: Shown) {
  return args.some((arg) => FILE_OPTION.test(arg)) && !args.some((arg) => CLUSTER_OPTION.test(arg));
}

/** The quoted lines that the output lacks, or has in another order. Spacing is free, and `…` stands for any text. */
export function missingFrom(output: string, quoted: string[]) {
  const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();
  const text = squeezed(output);
  const isWhole = (start: number, end: number) =>
    !/^\w\w$/.test(text.slice(Math.max(0, start - 1), start + 1)) && !/^\w\w$/.test(text.slice(end - 1, end + 1));
  let from = 0;
  const skipPast = (part: string) => {
    let at = text.indexOf(part, from);
    while (at >= 0 && !isWhole(at, at + part.length)) at = text.indexOf(part, at + 1);
    if (at >= 0) from = at + part.length;
    return at >= 0;
  };
  return quoted.filter((line) => !line.split('…').map(squeezed).filter(Boolean).every(skipPast));
}

/** Runs a page's commands in turn, on a copy of the files that they name, so that one may write. */
export async function runInCopy(commands: Shown[]) {
  const cwd = scratchFolder();
  for (const path of new Set(commands.flatMap(({ args }) => args.map((arg) => arg.replace(/^--\w+=/, '')))))
    if (path.includes('/') && existsSync(join(ROOT, path)))
      cpSync(join(ROOT, path), join(cwd, path), { recursive: true });
  const results = [];
  for (const shown of commands) {
    const { code, stdout, stderr } = await stowage(shown.args, { cwd });
    if (shown.savedAs) writeFileSync(join(cwd, shown.savedAs), stdout);
    results.push({ shown, code, stdout, stderr, missing: missingFrom(stderr + stdout, shown.quoted) });
  }
  return results;
}
