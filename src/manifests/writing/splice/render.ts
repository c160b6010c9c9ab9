import { isJsonObject } from '../../../kube/json.ts';
import { parseYaml } from '../../reading/yaml-dialect.ts';

/** How a text is written, so that what is added to it looks the same. */
export interface Style {
  readonly json: boolean;
  readonly lineEnd: string;
  /** One level of indentation. */
  readonly step: string;
  /** How far the dashes of a list stand in from its key. */
  readonly dashStep: string;
  /** Between the brace and the content of a flow map. */
  readonly padding: string;
  /** After a colon or a comma. */
  readonly gap: string;
}

export function styleOf(text: string, json: boolean): Style {
  const opening = json ? /^([ \t]*).*[{[]\r?\n\1([ \t]+)\S/m : /^( *)[\w./-]+: *\r?\n\1( +)[\w"']/m;
  const step = opening.exec(text)?.[2] ?? '  ';
  return {
    json,
    lineEnd: /\r\n|\r|\n/.exec(text)?.[0] ?? '\n',
    step,
    dashStep: /^( *)[\w./-]+: *\r?\n\1( *)- /m.exec(text)?.[2] ?? step,
    padding: !json && /[:-] \{ \S/.test(text) ? ' ' : '',
    gap: json && !/^[\s{[]*"[^"]*" ?: /.test(text) ? '' : ' ',
  };
}

export function isFilledCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

function entriesOf(map: object): [string, unknown][] {
  return Object.entries(map).filter(([, value]) => value !== undefined);
}

/** Plain where kubectl would read it back as the same value, unless `quote` asks for more. */
export function scalarText(value: unknown, { json }: Style, quote?: '"' | "'"): string {
  if (json || typeof value !== 'string' || quote === '"') return JSON.stringify(value);
  if (quote === "'" && !/\p{Cc}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return /^\w[\w./%-]*$/.test(value) && parseYaml(value) === value ? value : JSON.stringify(value);
}

/** On one line. */
export function flowText(value: unknown, style: Style): string {
  const { gap, padding } = style;
  if (Array.isArray(value)) return `[${value.map((item) => flowText(item, style)).join(`,${gap}`)}]`;
  if (!isJsonObject(value)) return scalarText(value, style);
  const pairs = entriesOf(value).map(([key, item]) => `${scalarText(key, style)}:${gap}${flowText(item, style)}`);
  return pairs.length === 0 ? '{}' : `{${padding}${pairs.join(`,${gap}`)}${padding}}`;
}

/** JSON over several lines, to go on a line that starts with `margin`. */
export function spreadJson(value: unknown, { step, lineEnd }: Style, margin: string): string {
  return JSON.stringify(value, null, step).replaceAll('\n', lineEnd + margin);
}

/** The lines of a block collection, as they stand below its key. */
export function nestedLines(value: object, style: Style): string[] {
  return blockLines(value, style).map((line) => (Array.isArray(value) ? style.dashStep : style.step) + line);
}

/** A text of several lines as a block scalar: its header, and its lines as they stand below the key. */
export function blockText(value: unknown, style: Style): { header: string; lines: string[] } | undefined {
  if (style.json || typeof value !== 'string' || !/^\S.*\n/.test(value) || /[^\P{Cc}\n]|\n\n$/u.test(value))
    return undefined;
  const lines = value.replace(/\n$/, '').split('\n');
  return { header: value.endsWith('\n') ? '|' : '|-', lines: lines.map((line) => line && style.step + line) };
}

export function blockLines(value: unknown, style: Style): string[] {
  if (!isFilledCollection(value)) return [flowText(value, style)];
  if (Array.isArray(value))
    return value.flatMap((item) => blockLines(item, style).map((line, index) => (index === 0 ? '- ' : '  ') + line));
  return entriesOf(value).flatMap(([key, item]) => {
    const label = `${scalarText(key, style)}:`;
    const text = blockText(item, style);
    if (text) return [`${label} ${text.header}`, ...text.lines];
    return isFilledCollection(item) ? [label, ...nestedLines(item, style)] : [`${label} ${flowText(item, style)}`];
  });
}
