import { writeSync } from 'node:fs';
import { printable } from '../report/terminal.ts';

const QUIET_FOR_MS = 1000;
const REDRAW_EVERY_MS = 100;
const CLEAR_LINE = '\r\u001b[2K';

let drawnAt: number | undefined;

/** One status line on a terminal's stderr, once a run has taken a second. The work calls it: no timer fires during a synchronous run. */
export function showProgress(text: string): void {
  const now = performance.now();
  if (now < QUIET_FOR_MS || now - (drawnAt ?? 0) < REDRAW_EVERY_MS) return;
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return;
  drawnAt = now;
  writeSync(process.stderr.fd, CLEAR_LINE + printable(text).slice(0, (process.stderr.columns || 80) - 1));
}

export function clearProgress(): void {
  if (drawnAt !== undefined) writeSync(process.stderr.fd, CLEAR_LINE);
  drawnAt = undefined;
}
