import type { TimelineEvent } from '../../answers/simulate.ts';
import { groupBy, sumOf, unique } from '../../collections/lists.ts';
import { counted, listed } from '../../collections/words.ts';

/** One line of a timeline: an event, or several of one instant that are alike. */
export interface Moment {
  readonly at: number;
  readonly reason: string;
  /** Moments of one reason and one kind of workload share their lines, when there are too few. */
  readonly series: string;
  readonly text: string;
  readonly warning: boolean;
  /** How many events it stands for. */
  readonly events: number;
}

export interface Story {
  readonly moments: readonly Moment[];
  /** How many events are neither told nor summed up. */
  readonly leftOut: number;
}

/** A pod's ordinary life, as said of one pod and of several. */
const ROUTINE: Readonly<Record<string, (nodes: string, one: boolean) => string>> = {
  Created: (_, one) => `${one ? 'is' : 'are'} created`,
  Placed: (nodes, one) => `${one ? 'is' : 'are'} created on ${nodes}`,
  Scheduled: (nodes) => `go to ${nodes}`,
  Ready: (nodes) => `are Ready on ${nodes}`,
  Killing: () => 'are told to stop',
  Gone: () => 'are gone',
  Completed: () => 'complete',
};
const BOOKKEEPING = ['RolloutComplete', 'SuccessfulCreate'];
const STOPPING = ['Evicted', 'TaintManagerEviction', 'Preempted', 'Deleted', 'PodCollected'];
/** More lines than this of one reason in one instant become one. */
const MOST_ALIKE = 4;

/** When lines are short, one series gets no more than one in this many. */
const FEWEST_SHARES = 6;

function isRoutine({ reason }: { reason: string }): boolean {
  return Object.hasOwn(ROUTINE, reason) || BOOKKEEPING.includes(reason);
}

function nameOf({ object }: TimelineEvent): string {
  return object.slice(object.indexOf('/') + 1);
}

function subjectOf(events: readonly TimelineEvent[], first: TimelineEvent): string {
  if (events.length === 1) return nameOf(first);
  const workloads = sumOf(
    groupBy(events, ({ namespace }) => namespace).values(),
    (there) => unique(there.map(({ workload }) => workload)).length,
  );
  return `${events.length} pods of ${workloads === 1 ? first.workload : counted(workloads, 'workload')}`;
}

function textOf(events: readonly TimelineEvent[], first: TimelineEvent): string {
  const { reason, message, cause } = first;
  const one = events.length === 1;
  if (reason === 'FailedScheduling') {
    const alike = events.every((event) => event.cause === cause);
    return `${subjectOf(events, first)} ${one ? 'is' : 'are'} Pending${alike ? '' : '; the first'}: ${cause ?? message}`;
  }
  const phrase = first.object.startsWith('pod/') && (!one || reason === 'Placed') && ROUTINE[reason];
  if (!phrase) return one ? message : `${message} (and ${events.length - 1} more like it)`;
  const nodes = unique(events.map(({ node }) => node))
    .filter((node) => node !== undefined)
    .sort();
  return `${subjectOf(events, first)} ${phrase(nodes.length > MOST_ALIKE ? counted(nodes.length, 'node') : listed(nodes), one)}`;
}

function momentOf(events: readonly TimelineEvent[]): Moment[] {
  const [first] = events;
  if (!first) return [];
  const { at, reason, workload = '', warning = false } = first;
  return [
    {
      at,
      reason,
      series: `${reason} ${workload.split('/')[0]}`,
      text: textOf(events, first),
      warning,
      events: events.length,
    },
  ];
}

/** What befell a pod in one instant. */
interface Fate {
  created: boolean;
  scheduled: boolean;
  refused: boolean;
  stopping: boolean;
}

/** For each event, the fate of its pod. */
function fatesOf(instant: readonly TimelineEvent[]): Fate[] {
  const byNamespace = new Map<string | undefined, Map<string, Fate>>();
  return instant.map(({ namespace, object, reason }) => {
    const fates = byNamespace.get(namespace) ?? new Map<string, Fate>();
    let fate = fates.get(object);
    if (!fate) {
      fate = { created: false, scheduled: false, refused: false, stopping: false };
      byNamespace.set(namespace, fates.set(object, fate));
    }
    if (reason === 'Created') fate.created = true;
    else if (reason === 'Scheduled') fate.scheduled = true;
    else if (reason === 'FailedScheduling') fate.refused = true;
    else if (STOPPING.includes(reason)) fate.stopping = true;
    return fate;
  });
}

/** A pod that is at once bound or refused needs no line for its creation, nor one that is evicted for its being stopped. */
function isImplied(reason: string, { scheduled, refused, stopping }: Fate): boolean {
  if (reason === 'Created') return scheduled || refused;
  // A pod that is refused and bound has preempted, and had its place at once.
  return reason === 'FailedScheduling' ? scheduled : reason === 'Killing' && stopping;
}

function withoutImplied(instant: readonly TimelineEvent[]): TimelineEvent[] {
  const fates = fatesOf(instant);
  return instant
    .map((event, i) => (event.reason === 'Scheduled' && fates[i]?.created ? { ...event, reason: 'Placed' } : event))
    .filter(({ reason }, i) => !isImplied(reason, fates[i] as Fate));
}

function isAboutPods({ object, workload }: TimelineEvent): boolean {
  return workload !== undefined && object.startsWith('pod/');
}

function isLike(a: TimelineEvent, b: TimelineEvent): boolean {
  const isSame =
    a.reason === b.reason && a.namespace === b.namespace && a.workload === b.workload && a.cause === b.cause;
  return isSame && isAboutPods(a) && isAboutPods(b);
}

/** For each event, a text that is equal for those that share a line. */
function kindsOf(events: readonly TimelineEvent[]): string[] {
  let kind = '';
  return events.map((event, i) => {
    const { reason, namespace, workload, cause, object, message } = event;
    if (i === 0 || !isLike(event, events[i - 1] as TimelineEvent))
      kind = `${reason} ${namespace} ${isAboutPods(event) ? `${workload} ${cause}` : object + message}`;
    return kind;
  });
}

function momentsOf(instant: readonly TimelineEvent[]): Moment[] {
  const events = withoutImplied(instant);
  const kinds = kindsOf(events);
  const kindsOfReason = groupBy(groupBy(events, (_, i) => kinds[i]).values(), ([first]) => first?.reason);
  const isCrowded = (reason: string): boolean => (kindsOfReason.get(reason)?.length ?? 0) > MOST_ALIKE;
  return [...groupBy(events, ({ reason }, i) => (isCrowded(reason) ? reason : kinds[i])).values()].flatMap(momentOf);
}

/** An equal share of the lines for each series, its first ones and its last, so that a rare event is never crowded out. */
function sampled(moments: readonly Moment[], most: number): Moment[] {
  const bySeries = [...groupBy(moments, ({ series }) => series).values()];
  const linesWith = (share: number): number => sumOf(bySeries, ({ length }) => Math.min(length, share));
  let share = 2;
  while (share < most / FEWEST_SHARES && linesWith(share + 1) <= most) share++;
  const kept = new Set(bySeries.flatMap((alike) => [...alike.slice(0, share - 1), alike.at(-1)]));
  return moments.filter((moment) => kept.has(moment));
}

/** The timeline in about `most` lines. Pods' ordinary lives are the first to go. */
export function storyOf(timeline: readonly TimelineEvent[], most: number): Story {
  const all = [...groupBy(timeline, ({ at }) => at).values()].flatMap(momentsOf);
  if (all.length <= most) return { moments: all, leftOut: 0 };
  const notable = sampled(
    all.filter((moment) => !isRoutine(moment)),
    most,
  );
  const kept = new Set([...notable, ...sampled(all.filter(isRoutine), most - notable.length)]);
  const leftOut = sumOf(all, (moment) => (kept.has(moment) ? 0 : moment.events));
  return { moments: all.filter((moment) => kept.has(moment)), leftOut };
}

/** Every event on a line of its own. */
export function wholeStory(timeline: readonly TimelineEvent[]): Story {
  return { moments: timeline.flatMap((event) => momentOf([event])), leftOut: 0 };
}
