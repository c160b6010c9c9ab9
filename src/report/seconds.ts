import { formatDuration, SECOND } from '../kube/time.ts';

/** `5m50s`. Fractions of a second show only in durations short enough for them to matter. */
export function seconds(amount: number): string {
  return formatDuration(amount < 10 ? Math.round(amount * 10) * 100 : Math.round(amount) * SECOND);
}
