import { printable } from './terminal.ts';

/** JSON escapes the first 32 control characters itself; this takes the others that a terminal obeys. */
export function toJson(result: unknown): string {
  return `${JSON.stringify(result, null, 2).replace(/[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, printable)}\n`;
}
