import { Cron } from 'croner';
import { MINUTE, nextTick, parseDuration, SECOND } from '../../kube/time.ts';

/** The first run after an instant; infinity if there is none, as with the 30th of February. */
type Schedule = (after: number) => number;

/** Kubernetes reads `?` as `*`, and knows none of croner's extensions, such as `L`, `#` or a field for seconds. */
const PORTABLE = /^@[a-z]+$|^(?:(?:[\d*,/-]|\b[a-z]{3}\b)+(?:\s+|$)){5}$/;
const ANY_DAY = /(^|,)\*(\/1)?(,|$)/;

/** A CronJob's schedule in its time zone. Undefined if it is none. */
export function parseSchedule(text: string, timeZone?: string): Schedule | undefined {
  const schedule = text.trim().toLowerCase().replaceAll('?', '*');
  if (schedule.startsWith('@every ')) {
    const period = parseDuration(schedule.slice('@every '.length).trim());
    return period === undefined ? undefined : (after) => nextTick(after, Math.max(SECOND, period));
  }
  if (!PORTABLE.test(schedule)) return undefined;
  const [, , day = '', , weekday = ''] = schedule.split(/\s+/);
  // When both the day and the weekday are restricted, either one will do.
  const domAndDow = ANY_DAY.test(day) || ANY_DAY.test(weekday);
  try {
    const cron = new Cron(schedule, {
      ...(timeZone ? { timezone: timeZone } : { utcOffset: 0 }),
      domAndDow,
      sloppyRanges: true,
    });
    const next: Schedule = (after) => cron.nextRun(new Date(after))?.getTime() ?? Number.POSITIVE_INFINITY;
    // An unknown time zone shows only when a run is worked out.
    next(0);
    return next;
  } catch {
    return undefined;
  }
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
