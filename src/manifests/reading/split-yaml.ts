import { UTF8_BOM } from './encoding.ts';
import { BYTE, type DocumentSpan, isBlank, type Span, textOf } from './spans.ts';

/** Smaller Lists are parsed whole. */
const LARGE_LIST_BYTES = 256 * 1024;

function nextLine(bytes: Buffer, from: number): number {
  let at = from;
  while (at < bytes.length && bytes[at] !== BYTE.lineFeed && bytes[at] !== BYTE.carriageReturn) at++;
  return Math.min(bytes.length, at + (bytes[at] === BYTE.carriageReturn && bytes[at + 1] === BYTE.lineFeed ? 2 : 1));
}

function firstWord(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] === BYTE.space || bytes[at] === BYTE.tab) at++;
  return at;
}

function holdsContent(bytes: Buffer, from: number): boolean {
  const byte = bytes[firstWord(bytes, from)];
  return !isBlank(byte) && byte !== BYTE.hash;
}

/** `---` or `...` */
function isMarker(bytes: Buffer, at: number): boolean {
  const byte = bytes[at];
  const tripled = (byte === BYTE.dash || byte === BYTE.dot) && bytes[at + 1] === byte && bytes[at + 2] === byte;
  return tripled && isBlank(bytes[at + 3]);
}

/** Whether an alias reaches from one item into another, so that they cannot be parsed apart. */
function shareAnchors(bytes: Buffer, items: readonly Span[]): boolean {
  const lastOwner = new Map<string | undefined, Span>();
  for (const item of items) {
    const text = textOf(bytes, item);
    if (lastOwner.size === 0 && !text.includes('&')) continue;
    for (const [, sign, name] of text.matchAll(/[\s[{,]([&*])([\w-]+)/g)) {
      if (sign === '&') lastOwner.set(name, item);
      else if ((lastOwner.get(name) ?? item) !== item) return true;
    }
  }
  return false;
}

/** The entries of a block sequence under a top-level `items`, each with its dash. */
function itemsOf(bytes: Buffer, document: Span): Span[] | undefined {
  const starts: { start: number; line: number }[] = [];
  let inItems = false;
  let column: number | undefined;
  let at = document.start;
  for (let line = document.line; at < document.end; at = nextLine(bytes, at), line++) {
    if (!holdsContent(bytes, at)) continue;
    const indent = firstWord(bytes, at) - at;
    if (!inItems) {
      inItems = indent === 0 && /^items:\s*$/.test(textOf(bytes, { start: at, end: nextLine(bytes, at) }));
      continue;
    }
    column ??= indent;
    if (indent > column) continue;
    if (indent < column || bytes[at + indent] !== BYTE.dash) break;
    starts.push({ start: at, line });
  }
  const items = starts.map(({ start, line }, index) => ({ start, line, end: starts[index + 1]?.start ?? at }));
  return items.length > 0 && !shareAnchors(bytes, items) ? items : undefined;
}

/** The documents that hold anything, each from its first line of content. Like kubectl, it splits before it parses. */
export function* splitYaml(bytes: Buffer): Generator<DocumentSpan> {
  const document = (span: Span): DocumentSpan =>
    span.end - span.start > LARGE_LIST_BYTES ? { ...span, items: itemsOf(bytes, span) } : span;
  let open: { start: number; line: number } | undefined;
  for (let at = 0, line = 1; at < bytes.length; at = nextLine(bytes, at), line++) {
    const lineStart = at;
    // Files joined with `cat` bring their byte order marks along.
    if (bytes[at] === UTF8_BOM[0] && UTF8_BOM.equals(bytes.subarray(at, at + UTF8_BOM.length))) at += UTF8_BOM.length;
    if (isMarker(bytes, at)) {
      if (open) yield document({ ...open, end: lineStart });
      open = holdsContent(bytes, at + 3) ? { start: at, line } : undefined;
    } else if (!open && bytes[at] !== BYTE.percent && holdsContent(bytes, at)) {
      open = { start: at, line };
    }
  }
  if (open) yield document({ ...open, end: bytes.length });
}
