import { compareText, groupBy, unique } from '../../collections/lists.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isEqual } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { findCondition, identityOf } from '../../kube/objects.ts';
import type { KubeEvent, Pod } from '../../kube/types/index.ts';
import type { Decision } from '../../scheduler/cluster.ts';

const MOST_EVENTS = 4;

/** What the real cluster says of a pod that it has not placed. */
export interface SchedulerMessage {
  /** Its scheduler's `PodScheduled` message. */
  readonly message: string | null;
  /** How that differs from our verdict, or null if the two agree or there is no message. */
  readonly disagreement: string | null;
  /** The latest of each reason, from the autoscalers and the scheduler. */
  readonly events: readonly { readonly from: string; readonly reason: string; readonly message: string }[];
}

/** The message of a pod that a scheduler has turned away. */
export function refusalMessage(pod: Pod): string | undefined {
  const condition = pod.spec.nodeName ? undefined : findCondition(pod, 'PodScheduled');
  return condition?.status === 'False' ? condition.message : undefined;
}

/** Without the counts, which drift between the scheduler's tries, and the taints' names, which older versions give. */
export function reasonsIn(message: string): string[] {
  const [summary = ''] = message.replace(/^0\/\d+ nodes are available: /, '').split(/\.(?: |$)/);
  const reasons = summary.split(/(?:^|, )\d+ /).map((reason) => reason.replace(/taint \{.*/, 'taint(s)'));
  return unique(reasons.filter(Boolean)).sort();
}

function disagreementWith(message: string, decision: Decision): string | null {
  const causes =
    'The cluster may have changed since its last try, or its scheduler may be configured in a way that Stowage was not given.';
  if (decision.fits) return `The cluster's scheduler found no node, but Stowage finds one. ${causes}`;
  if (isEqual(reasonsIn(message), reasonsIn(decision.message))) return null;
  return `The cluster's scheduler gives other reasons than Stowage does. ${causes}`;
}

function lastSeen(event: KubeEvent & { series?: { lastObservedTime?: string } }): string {
  return event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? '';
}

export function testimonyOn(pod: Pod, decision: Decision, { existing, applied }: Inputs): SchedulerMessage | undefined {
  const { name, namespace } = pod.metadata;
  const given = [...existing, ...applied].filter(({ kind, metadata }) => kind === 'Event' || metadata.name === name);
  const real = given.find((object): object is Pod => identityOf(object) === identityOf(pod));
  if (!real || real.spec.nodeName) return undefined;
  const isAbout = ({ involvedObject: about }: KubeEvent): boolean =>
    about?.kind === 'Pod' &&
    about.name === name &&
    about.namespace === namespace &&
    (about.uid ?? real.metadata.uid) === real.metadata.uid;
  const history = given
    .filter((object) => isKind(object, 'Event'))
    .filter(isAbout)
    .sort((a, b) => compareText(lastSeen(a), lastSeen(b)));
  const message = refusalMessage(real) ?? null;
  const events = [...groupBy(history, (event) => `${event.reason} ${event.source?.component}`).values()]
    .flatMap((alike) => alike.at(-1) ?? [])
    .map((event) => ({
      from: event.reportingComponent || event.source?.component || '',
      reason: event.reason ?? '',
      message: event.message ?? '',
    }))
    // The pod's own condition has the scheduler's last word.
    .filter(({ from, reason }) => message === null || reason !== 'FailedScheduling' || /karpenter/.test(from))
    .slice(-MOST_EVENTS);
  if (message === null && events.length === 0) return undefined;
  return { message, disagreement: message === null ? null : disagreementWith(message, decision), events };
}
