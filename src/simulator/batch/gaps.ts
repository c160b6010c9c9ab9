import { isKind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { scheduleOf } from './cron-job.ts';
import { isManagedElsewhere } from './job.ts';

const UTC = /^(Etc\/)?(UTC|UCT|GMT|Universal|Zulu)$/i;

/** What is left out of a Job or a CronJob. */
export function batchGap(object: KubeObject): string | undefined {
  if (isKind(object, 'Job') && isManagedElsewhere(object))
    return `it is managed by ${object.spec.managedBy}, which is not simulated, so it makes no pods`;
  if (!isKind(object, 'CronJob')) return undefined;
  const { schedule, timeZone = 'UTC' } = object.spec;
  if (!scheduleOf(object.spec)) return `its schedule "${schedule}" cannot be read, so it never runs`;
  return UTC.test(timeZone) ? undefined : `its schedule is read in UTC, not in ${timeZone}`;
}
