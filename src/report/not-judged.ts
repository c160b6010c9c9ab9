import type { NotJudged } from '../answers/coverage.ts';
import { groupBy, unique } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { keyFor } from '../kube/objects.ts';
import { type Terminal, wrap } from './terminal.ts';

/** Beyond this many, naming the drills says less than leaving them out. */
const MOST_DRILLS_NAMED = 4;

/** One sentence a reason, with the workloads that it holds for. */
export function notJudgedSentences(entries: readonly NotJudged[]): string[] {
  return [...groupBy(entries, ({ reason }) => reason)].map(([reason, group]) => {
    const drills = unique(group.flatMap((entry) => entry.drills));
    const isPartial = drills.length <= MOST_DRILLS_NAMED && !drills.includes('deploy');
    const where = isPartial ? `, in the ${listed(drills, drills.length)} drill${drills.length > 1 ? 's' : ''}` : '';
    const workloads = unique(group.flatMap(({ workload }) => workload || []));
    if (workloads.length === 0) return reason;
    // A reason is worded for one workload.
    return `${workloads.length > 1 ? 'each of ' : ''}${listed(workloads)}${where}: ${reason}`;
  });
}

/** `2 workloads`, or nothing if all were judged. */
export function notJudgedCount(entries: readonly NotJudged[]): string | undefined {
  const { length } = unique(entries.map(({ namespace, workload }) => keyFor(namespace, workload)));
  return length > 0 ? counted(length, 'workload') : undefined;
}

export function notJudgedLines(entries: readonly NotJudged[], { width, paint }: Terminal): string[] {
  const lines = notJudgedSentences(entries).flatMap((sentence) => wrap(sentence, width, '  - ', '    '));
  return lines.length > 0 ? [paint('bold', 'Not judged'), ...lines] : [];
}

/** For a report that lists what was not judged, and so has already told of whatever may make pods. */
export function otherGaps(notModelled: readonly NotModelled[]): NotModelled[] {
  return notModelled.filter(({ mayMakePods }) => !mayMakePods);
}
