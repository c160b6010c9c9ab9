import type { Timestamp } from './types/index.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface CalendarDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

function leapYearsUpTo(year: number): number {
  return Math.floor(year / 4) - Math.floor(year / 100) + Math.floor(year / 400);
}

export function daysSinceEpoch(year: number, month: number, day: number): number {
  const leapDays = leapYearsUpTo(month > 2 ? year : year - 1) - leapYearsUpTo(1969);
  return (year - 1970) * 365 + leapDays + (DAYS_BEFORE_MONTH[month - 1] ?? 0) + day - 1;
}

/** The UTC date of an instant. */
export function calendarDate(time: number): CalendarDate {
  const days = Math.floor(time / DAY);
  let year = 1971 + Math.floor(days / 365.2425);
  while (daysSinceEpoch(year, 1, 1) > days) year--;
  let month = 12;
  while (daysSinceEpoch(year, month, 1) > days) month--;
  return { year, month, day: days - daysSinceEpoch(year, month, 1) + 1 };
}

function padded(value: number, width = 2): string {
  return String(Math.floor(value)).padStart(width, '0');
}

// A simulation stamps many objects with one instant, and reads few distinct instants back.
let lastFormatted = { time: Number.NaN, text: '' };
const parsed = new Map<Timestamp, number>();
const MOST_CACHED = 50_000;

export function formatTimestamp(time: number): Timestamp {
  if (time === lastFormatted.time) return lastFormatted.text;
  const { year, month, day } = calendarDate(time);
  const clock = `${padded((time % DAY) / HOUR)}:${padded((time % HOUR) / MINUTE)}:${padded((time % MINUTE) / SECOND)}`;
  const fraction = time % SECOND === 0 ? '' : `.${padded(time % SECOND, 3)}`;
  lastFormatted = { time, text: `${padded(year, 4)}-${padded(month)}-${padded(day)}T${clock}${fraction}Z` };
  return lastFormatted.text;
}

const TIMESTAMP = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d(?:\.\d+)?)(?:Z|([+-])(\d\d):(\d\d))$/;

/** Milliseconds since 1970, or undefined for an absent or malformed timestamp. */
export function parseTimestamp(text: Timestamp | null | undefined): number | undefined {
  if (!text) return undefined;
  const known = parsed.get(text);
  if (known !== undefined) return known;
  const match = TIMESTAMP.exec(text);
  if (!match) return undefined;
  const part = (index: number): number => Number(match[index] ?? 0);
  const offset = (match[7] === '-' ? -1 : 1) * (part(8) * HOUR + part(9) * MINUTE);
  const clock = part(4) * HOUR + part(5) * MINUTE + Math.round(part(6) * SECOND);
  const time = daysSinceEpoch(part(1), part(2), part(3)) * DAY + clock - offset;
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
