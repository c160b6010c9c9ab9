import type { YAMLException } from 'js-yaml';
import { LIMITS } from '../limits.ts';
import { lineBreaksIn } from './spans.ts';

/** A fault in a text, on a line counted from 0. */
export interface SyntaxFault {
  readonly line: number;
  readonly message: string;
  readonly suggestion: string;
}

export const RENDER_FIRST = 'Render it first: helm template CHART | stowage check -f -';
export const EXPAND_FIRST = 'Expand it first, for example: envsubst < FILE | stowage check -f -';
export const TRUNCATED = 'Copy or make the file again: the command that wrote it may have failed.';

/** `{{` where a key or a value should start. */
const BARE_ACTION = /^(?:\s*(?:- +)?(?:[\w./-]+: +)?)\{\{/;
/** Alerting rules and secret injectors hold templates too, but only a chart's use these words. */
const CHART_ACTION = /\{\{.*(?:\.(?:Values|Release|Chart|Capabilities)\b|\b(?:include|toYaml|nindent)\b)/;

/** Cut short, so that no search takes long. */
function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/).map((line) => line.slice(0, 500));
}

function templateAt(line: number, lines: readonly string[]): SyntaxFault {
  const action = /\{\{.{0,60}?(?:\}\}|$)/.exec(lines[line] ?? '')?.[0] ?? '{{';
  return { line, message: `this is an unrendered Helm template (${action})`, suggestion: RENDER_FIRST };
}

/** `name: {{ .Values.name }}` is valid YAML: a map whose key is a map. */
export function templateFault(text: string, value: unknown): SyntaxFault | undefined {
  if (!text.includes('{{') || !JSON.stringify(value).includes('{"[object Object]":')) return undefined;
  const lines = linesOf(text);
  const line = lines.findIndex((candidate) => BARE_ACTION.test(candidate));
  return templateAt(line < 0 ? lines.findIndex((candidate) => candidate.includes('{{')) : line, lines);
}

/** Two objects with no `---` between them are one valid document, in which the second hides the first. */
export function lostSeparator(text: string): SyntaxFault | undefined {
  const [, second] = text.matchAll(/^kind: /gm);
  return (
    second && {
      line: lineBreaksIn(text.slice(0, second.index)),
      message: 'this document has a second kind, and as with kubectl only the last one counts',
      suggestion: 'Put a line of --- between the two objects.',
    }
  );
}

/** What comes along when text is merged, or copied from a web page. */
const STRAY_TEXT: readonly (readonly [line: RegExp, message: string, suggestion: string])[] = [
  [/^<{7} /, 'this is a merge conflict', 'Resolve it first.'],
  [/^```/, 'this is a Markdown fence', 'Remove it, and the one that closes it.'],
  [
    /^\s*\u00a0|^[\s\w./-]*\u00a0?:\u00a0|^[\s\w./-]*\u00a0:/,
    'this line has a no-break space',
    'Replace it with a plain space.',
  ],
  [/^\/[/*]/, 'neither JSON nor YAML has comments of this form', 'Remove it, or start it with #.'],
];

const ADVICE: readonly (readonly [reason: RegExp, suggestion: string])[] = [
  [/tab characters/, 'Indent with spaces: YAML allows no tabs there.'],
  [/unidentified alias/, 'An anchor counts only within its own document. Quote a value that starts with *.'],
  [/alias/, 'Write the repeated parts out, or generate the file.'],
  [/escape/, 'Within double quotes a backslash starts an escape: double it, or use single quotes.'],
  [/null byte|non-printable/, 'Is this a text file? Save it as UTF-8, without control characters.'],
];

export function yamlFault(text: string, { reason, mark }: YAMLException): SyntaxFault {
  const lines = linesOf(text.trimEnd());
  const line = Math.min(lines.length - 1, mark ? lineBreaksIn(text.slice(0, mark.position)) : 0);
  const template = lines.findIndex(
    (candidate, index) => CHART_ACTION.test(candidate) || (Math.abs(index - line) <= 1 && BARE_ACTION.test(candidate)),
  );
  if (template >= 0) return templateAt(template, lines);
  for (const [pattern, message, suggestion] of STRAY_TEXT) {
    const found = lines.findIndex((candidate) => pattern.test(candidate));
    if (found >= 0 && found <= line) return { line: found, message, suggestion };
  }
  if (reason.includes('maxDepth')) {
    const message = `values are nested more than ${LIMITS.nesting} deep, which is the limit`;
    return { line, message, suggestion: 'Is this a Kubernetes manifest?' };
  }
  if (reason.startsWith('unexpected end')) {
    return {
      line,
      message: `the input is truncated, or a quote or bracket is never closed (${reason})`,
      suggestion: TRUNCATED,
    };
  }
  const variable = /[[{,] *[\w./-]*:? *(\$\{[^}]*\})/.exec(lines[line] ?? '')?.[1];
  if (variable)
    return { line, message: `the unexpanded variable ${variable} breaks the YAML`, suggestion: EXPAND_FIRST };
  const endsAbruptly = line === lines.length - 1 && line > 0 && !/[\r\n]$/.test(text);
  const suggestion =
    ADVICE.find(([pattern]) => pattern.test(reason))?.[1] ??
    `${endsAbruptly ? 'Is the input truncated? ' : ''}Check the indentation, colons and quotes of this line and the one before it.`;
  return { line, message: `not valid YAML: ${reason}`, suggestion };
}

export function jsonFault(text: string, { message }: Error, asYaml?: YAMLException): SyntaxFault {
  const position = Number(/at position (\d+)/.exec(message)?.[1] ?? asYaml?.mark?.position ?? 0);
  return {
    line: lineBreaksIn(text.slice(0, position)),
    message: `not valid JSON: ${message.replace(/(?: in JSON)? at position.*|, (?:\.\.\.)?".*/s, '')}`,
    suggestion: 'Check the commas, quotes and brackets of this line and the one before it.',
  };
}
