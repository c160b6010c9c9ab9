import { calendarDate, DAY, HOUR, MINUTE, nextTick, parseDuration, SECOND } from '../../kube/time.ts';

/** The first run after an instant; infinity if there is none, as with the 30th of February. */
type Schedule = (after: number) => number;

const SHORTHANDS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
/** The 1st of January 1970. */
const THURSDAY = 4;
const HORIZON = 5 * 366 * DAY;

/** The values that one field allows, in order; none if it is malformed. */
function parseField(field: string, lowest: number, highest: number, names: readonly string[] = []): number[] {
  const numberOf = (word: string): number => (names.includes(word) ? lowest + names.indexOf(word) : Number(word));
  const values = new Set<number>();
  for (const part of field.split(',')) {
    const [, any, from = '', to, step] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part) ?? [];
    const first = any ? lowest : numberOf(from || 'none');
    const last = to === undefined ? (any || step ? highest : first) : numberOf(to);
    const stride = Number(step ?? 1);
    if (!(lowest <= first && first <= last && last <= highest && stride > 0)) return [];
    for (let value = first; value <= last; value += stride) values.add(value);
  }
  return [...values].sort((a, b) => a - b);
}

/** A CronJob's schedule, read in UTC. Undefined if it is none. */
export function parseSchedule(text: string): Schedule | undefined {
  const schedule = text.trim().toLowerCase();
  if (schedule.startsWith('@every ')) {
    const period = parseDuration(schedule.slice('@every '.length).trim());
    return period === undefined ? undefined : (after) => nextTick(after, Math.max(SECOND, period));
  }
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = (SHORTHANDS.get(schedule) ?? schedule).split(
    /\s+/,
  );
  const minutes = parseField(minute, 0, 59);
  const hours = parseField(hour, 0, 23);
  const times = hours.flatMap((h) => minutes.map((m) => h * HOUR + m * MINUTE));
  const days = parseField(day, 1, 31);
  const months = parseField(month, 1, 12, MONTHS);
  const weekdays = parseField(weekday, 0, 6, WEEKDAYS);
  if ([times, days, months, weekdays].some(({ length }) => length === 0)) return undefined;
  // When both the day and the weekday are restricted, either one will do.
  const needsBoth = [day, weekday].some((field) => /(^|,)[*?](\/1)?(,|$)/.test(field));
  const runsOn = (midnight: number): boolean => {
    const date = calendarDate(midnight);
    const byDay = days.includes(date.day);
    const byWeekday = weekdays.includes((midnight / DAY + THURSDAY) % 7);
    return months.includes(date.month) && (needsBoth ? byDay && byWeekday : byDay || byWeekday);
  };
  return (after) => {
    for (let midnight = after - (after % DAY); midnight < after + HORIZON; midnight += DAY) {
      const time = runsOn(midnight) ? times.find((candidate) => midnight + candidate > after) : undefined;
      if (time !== undefined) return midnight + time;
    }
    return Number.POSITIVE_INFINITY;
  };
}

/** The last run after `after` and no later than `now`. */
export function latestRun(schedule: Schedule, after: number, now: number): number | undefined {
  if (schedule(after) > now) return undefined;
  // A CronJob may have been suspended for years, so look back no further than it takes.
  let lookBack = MINUTE;
  while (schedule(now - lookBack) > now) lookBack *= 2;
  let latest = schedule(now - lookBack);
  while (schedule(latest) <= now) latest = schedule(latest);
  return latest;
}
