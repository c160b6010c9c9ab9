/** A run of bytes that can be parsed alone. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** The line of `start`, from 1. */
  readonly line: number;
}

/** One top-level value. A List has its items marked out, so that no string need hold the whole of it. */
export interface DocumentSpan extends Span {
  readonly items?: readonly Span[];
}

export const BYTE = {
  tab: 9,
  lineFeed: 10,
  carriageReturn: 13,
  space: 32,
  quote: 34,
  hash: 35,
  percent: 37,
  comma: 44,
  dash: 45,
  dot: 46,
  openBracket: 91,
  backslash: 92,
  closeBracket: 93,
  openBrace: 123,
  closeBrace: 125,
} as const;

/** White space, or the end of the input. */
export function isBlank(byte: number | undefined): boolean {
  return (
    byte === BYTE.space ||
    byte === BYTE.lineFeed ||
    byte === BYTE.carriageReturn ||
    byte === BYTE.tab ||
    byte === undefined
  );
}

export function textOf(bytes: Buffer, { start, end }: Pick<Span, 'start' | 'end'>): string {
  return bytes.toString('utf8', start, end);
}

export function lineBreaksIn(text: string): number {
  return text.split(/\r\n|\r|\n/).length - 1;
}
