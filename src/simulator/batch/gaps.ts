import { isKind } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { scheduleOf } from './cron-job.ts';
import { isManagedElsewhere } from './job.ts';

/** What is left out of a Job or a CronJob. */
export function batchGap(object: KubeObject): string | undefined {
  if (isKind(object, 'Job') && isManagedElsewhere(object))
    return `it is managed by ${object.spec.managedBy}, which is not simulated, so it makes no pods`;
  if (!isKind(object, 'CronJob') || scheduleOf(object.spec)) return undefined;
  const { schedule, timeZone } = object.spec;
  return `its schedule "${schedule}"${timeZone ? ` in the time zone ${timeZone}` : ''} cannot be read, so it never runs`;
}
