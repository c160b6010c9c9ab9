import { groupBy } from '../../collections/lists.ts';
import { extend } from '../../simulator/recording/states.ts';
import type { TimelineEvent } from '../simulate.ts';
import type { History, SchedulingFailure } from './types.ts';

/** Gives each pod the reasons for which it found no node. Thousands of pods may share one, so each is kept once. */
export function withRefusals(history: History, timeline: readonly TimelineEvent[]): History {
  const namesakes = groupBy(
    history.pods,
    ({ workload, name }) => `${history.workloads[workload]?.namespace} pod/${name}`,
  );
  const indexes = new Map<string, number>();
  const refusals: SchedulingFailure[] = [];
  for (const { at, reason, namespace, object, message, cause } of timeline) {
    if (reason !== 'FailedScheduling') continue;
    const index = indexes.get(message + cause) ?? refusals.push({ message, cause }) - 1;
    indexes.set(message + cause, index);
    const pod = namesakes.get(`${namespace} ${object}`)?.findLast(({ states }) => (states[0]?.at ?? 0) <= at);
    if (pod) extend(pod.refusals, at, index);
  }
  return { ...history, refusals };
}
