import type { Origin } from '../../reading/origin.ts';
import { textOf } from '../../reading/spans.ts';
import { blockLines, flowText, type Style, spreadJson } from './render.ts';

/** Text to put in at a byte of a file. */
export interface Insertion {
  readonly at: number;
  readonly text: string;
}

const LOOK_AROUND = 200;

function yamlDocuments(bytes: Buffer, { span, path }: Origin, added: readonly object[], style: Style): Insertion[] {
  // Beside an item of a List, the end of the file is the nearest place for a document.
  const at = path.length === 0 ? span.end : bytes.length;
  const before = textOf(bytes, { start: Math.max(0, at - LOOK_AROUND), end: at });
  const lines = added.flatMap((object) => ['---', ...blockLines(object, style)]);
  return [
    { at, text: (/[\r\n]$/.test(before) ? '' : style.lineEnd) + lines.map((line) => line + style.lineEnd).join('') },
  ];
}

function jsonValues(bytes: Buffer, { span, path }: Origin, added: readonly object[], style: Style): Insertion[] {
  const { lineEnd, gap } = style;
  const before = textOf(bytes, { start: Math.max(0, span.start - LOOK_AROUND), end: span.start });
  const after = textOf(bytes, { start: span.end, end: span.end + LOOK_AROUND }).trim();
  const margin = /[\r\n]([ \t]*)$/.exec(before)?.[1];
  const spread = /[\r\n]/.test(textOf(bytes, span));
  const texts = added.map((object) => (spread ? spreadJson(object, style, margin ?? '') : flowText(object, style)));
  const eachAfter = (separator: string): string => texts.map((text) => separator + text).join('');
  if (/^[,\]]/.test(after))
    return [{ at: span.end, text: eachAfter(`,${margin === undefined ? gap : lineEnd + margin}`) }];
  if (before.trim() !== '' || after !== '' || path.length > 0) return [{ at: span.end, text: eachAfter(lineEnd) }];
  // A file of one value must stay valid JSON, so it becomes a List.
  const opening = flowText({ apiVersion: 'v1', kind: 'List', items: [] }, style).slice(0, -2);
  return [
    { at: span.start, text: opening + lineEnd },
    { at: span.end, text: `${eachAfter(`,${lineEnd}`)}${lineEnd}]}` },
  ];
}

/** What puts new objects into a file, after the one at `beside`. */
export function insertionsFor(bytes: Buffer, beside: Origin, added: readonly object[], style: Style): Insertion[] {
  return (style.json ? jsonValues : yamlDocuments)(bytes, beside, added, style);
}
