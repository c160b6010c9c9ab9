import type { Timestamp } from './types/index.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

// A simulation stamps many objects with one instant, and reads few distinct instants back.
let lastFormatted = { time: Number.NaN, text: '' };
const parsed = new Map<Timestamp, number>();
const MOST_CACHED = 50_000;

export function formatTimestamp(time: number): Timestamp {
  if (time === lastFormatted.time) return lastFormatted.text;
  lastFormatted = { time, text: new Date(time).toISOString().replace('.000Z', 'Z') };
  return lastFormatted.text;
}

/** RFC 3339. `Date.parse` takes much else, and some of it in the machine's own time zone. */
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** Milliseconds since 1970, or undefined for an absent or malformed timestamp. */
export function parseTimestamp(text: Timestamp | null | undefined): number | undefined {
  if (!text) return undefined;
  const known = parsed.get(text);
  if (known !== undefined) return known;
  const time = TIMESTAMP.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time)) return undefined;
  if (parsed.size >= MOST_CACHED) parsed.clear();
  parsed.set(text, time);
  return time;
}

const UNITS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/g;

/** A Go-style duration (`90s`, `1h30m`) in milliseconds, or undefined if it is none. */
export function parseDuration(text: string | number): number | undefined {
  if (text === 0 || text === '0') return 0;
  if (typeof text === 'number' || text === '') return undefined;
  let total = 0;
  const rest = text.replace(DURATION_PART, (_, amount: string, unit: string) => {
    total += Number(amount) * (UNITS[unit] ?? 0);
    return '';
  });
  return rest === '' ? Math.round(total) : undefined;
}

export function formatDuration(duration: number): string {
  const parts = [
    [Math.floor(duration / HOUR), 'h'],
    [Math.floor((duration % HOUR) / MINUTE), 'm'],
    [Math.round(duration % MINUTE) / SECOND, 's'],
  ];
  return parts.map(([amount, unit]) => (amount ? `${amount}${unit}` : '')).join('') || '0s';
}

/** The first instant after `now` on a grid of `period`. */
export function nextTick(now: number, period: number): number {
  return (Math.floor(now / period) + 1) * period;
}
