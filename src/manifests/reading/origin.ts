import { type Document, isAlias, isMap, isNode, isSeq, type Node } from 'yaml';
import type { Source } from '../../kube/errors.ts';
import type { Path } from '../../kube/json.ts';
import { LIMITS } from '../limits.ts';
import type { Encoding } from './encoding.ts';
import { outline, pairNamed } from './outline.ts';
import { lineBreaksIn, type Span, textOf } from './spans.ts';

export interface SourceFile {
  /** As the user wrote it. */
  readonly name: string;
  /** Whether `name` is a regular file, which could be written again. */
  readonly onDisk: boolean;
  readonly encoding: Encoding;
  /** UTF-8. A huge file lets go of them once it is read, and then only knows the lines where objects start. */
  bytes: Buffer | undefined;
}

/** Where an object was written: at `path` within the value that `span` holds. */
export interface Origin {
  readonly file: SourceFile;
  readonly span: Span;
  readonly path: Path;
  /** For an object that was rendered, and so is written in no file as it is. */
  locate?(field: Path): Source;
}

interface Outlined {
  readonly text: string;
  readonly tree: Document;
}

/** A report comes back to the same few objects. A tree takes many times the memory of its text, so not all are kept. */
const MOST_BYTES_KEPT = 200_000;
let kept = { bytes: 0, outlines: new WeakMap<Span, Outlined>() };

function outlined(bytes: Buffer, span: Span): Outlined {
  const known = kept.outlines.get(span);
  if (known) return known;
  if (kept.bytes > MOST_BYTES_KEPT) kept = { bytes: 0, outlines: new WeakMap() };
  const text = textOf(bytes, span);
  const made = { text, tree: outline(text) };
  kept.bytes += span.end - span.start;
  kept.outlines.set(span, made);
  return made;
}

/** The offset of the field, or of the nearest thing around it that is written down. */
function offsetOf(tree: Document, path: Path): number {
  let node: unknown = tree.contents;
  let found: Node | undefined;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(tree);
    const pair = isMap(node) ? pairNamed(node, step) : undefined;
    const item = isSeq(node) && typeof step === 'number' ? node.items[step] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    found = start;
    node = pair ? pair.value : item;
  }
  return found?.range?.[0] ?? 0;
}

/** The line of an object, or of one of its fields. Only now is the text searched for it. */
export function sourceOf({ file, span, path, locate }: Origin, field: Path = []): Source {
  if (locate) return locate(field);
  // An item of a large YAML List is the first and only one of its span.
  const isStart = field.length === 0 && (path.length === 0 || (path.length === 1 && path[0] === 0));
  if (isStart || !file.bytes || span.end - span.start > LIMITS.outlinedBytes)
    return { file: file.name, line: span.line };
  // Minified JSON has all its fields on one line.
  if (lineBreaksIn(textOf(file.bytes, span).trimEnd()) === 0) return { file: file.name, line: span.line };
  const { text, tree } = outlined(file.bytes, span);
  return { file: file.name, line: span.line + lineBreaksIn(text.slice(0, offsetOf(tree, [...path, ...field]))) };
}
