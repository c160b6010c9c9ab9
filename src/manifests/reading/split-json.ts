import { BYTE, type DocumentSpan, isBlank, type Span, textOf } from './spans.ts';

const { quote, backslash, lineFeed, openBrace, openBracket, closeBrace, closeBracket } = BYTE;
const ITEMS_KEY = /"items"\s*:\s*$/;
const LOOK_BACK = 64;

function endOfString(bytes: Buffer, opening: number): number {
  let at = opening + 1;
  for (const size = bytes.length; at < size && bytes[at] !== quote; at++) if (bytes[at] === backslash) at++;
  return at;
}

/** Finds where objects and arrays end by counting brackets. What lies within is left to the parser. */
class Scanner {
  at = 0;
  line = 1;

  constructor(private readonly bytes: Buffer) {}

  /** Passes white space, and returns the byte after it. */
  peek(): number | undefined {
    const { bytes } = this;
    for (; this.at < bytes.length && isBlank(bytes[this.at]); this.at++) if (bytes[this.at] === lineFeed) this.line++;
    return bytes[this.at];
  }

  /** The object or array that starts here, or undefined if it never closes. */
  value(splitItems: boolean): DocumentSpan | undefined {
    const { bytes, at: start, line } = this;
    let items: Span[] | undefined;
    let depth = 0;
    for (let at = start, size = bytes.length; at < size; at++) {
      const byte = bytes[at];
      if (byte === quote) at = endOfString(bytes, at);
      else if (byte === lineFeed) this.line++;
      else if (byte === openBrace) depth++;
      else if (byte === openBracket) {
        depth++;
        if (!splitItems || depth > 2 || (depth === 2 && !this.followsItemsKey(at))) continue;
        const lineOfBracket = this.line;
        this.at = at + 1;
        items = this.items();
        if (items) at = this.at - 1;
        else this.line = lineOfBracket;
      } else if ((byte === closeBrace || byte === closeBracket) && --depth === 0) {
        this.at = at + 1;
        return { start, end: this.at, line, items };
      }
    }
    return undefined;
  }

  private followsItemsKey(end: number): boolean {
    return ITEMS_KEY.test(textOf(this.bytes, { start: Math.max(0, end - LOOK_BACK), end }));
  }

  /** Stops at the closing bracket. Undefined unless there are only objects, with commas between. */
  private items(): Span[] | undefined {
    const items: Span[] = [];
    while (this.peek() === openBrace) {
      const item = this.value(false);
      if (!item) return undefined;
      items.push(item);
      if (this.peek() !== BYTE.comma) break;
      this.at++;
    }
    return this.peek() === closeBracket ? items : undefined;
  }
}

/** The values of a JSON stream. `truncated` if the last one never closes; undefined if this is no JSON. */
export function splitJson(bytes: Buffer): DocumentSpan[] | 'truncated' | undefined {
  const scanner = new Scanner(bytes);
  const documents: DocumentSpan[] = [];
  for (let byte = scanner.peek(); byte !== undefined; byte = scanner.peek()) {
    const opening = textOf(bytes, { start: scanner.at, end: scanner.at + LOOK_BACK });
    if (opening.startsWith('\ufeff')) {
      scanner.at += Buffer.byteLength('\ufeff');
      continue;
    }
    if (!/^(\[\s*)?(\{\s*(["}]|$)|\]|$)/.test(opening)) return undefined;
    const document = scanner.value(true);
    if (!document) return 'truncated';
    documents.push(document);
  }
  return documents;
}
