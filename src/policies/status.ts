import { groupBy } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { DONE, type Outcome, on, RETRY, type Reconciler, wakeAt } from '../control/reconciler.ts';
import type { Change, View } from '../control/view.ts';
import { workloadIdentity } from '../control/workloads.ts';
import { updateStatus, type Write, type Writes, warning } from '../control/writes.ts';
import { findCondition, isDeleting, type Key, keyOf } from '../kube/objects.ts';
import { isFinished } from '../kube/pods.ts';
import { formatTimestamp, MINUTE, parseTimestamp, SECOND } from '../kube/time.ts';
import type { Pod } from '../kube/types/index.ts';
import { type Note, notesByWorkload, type Report, type Reporter, succeeded } from './capability.ts';
import { conditionFor, isUnattended } from './conditions.ts';
import { conflictsOf } from './conflicts.ts';
import type { PolicyContext } from './context.ts';
import { isInPool, type Pool } from './dedicated-nodes/pools.ts';
import { reportDedicatedNodes } from './dedicated-nodes/report.ts';
import { reportFailover } from './failover/report.ts';
import { reportGuardNode } from './guard-node/report.ts';
import { comparePolicies, governing, has, isEnforced, matchedPods, selectsPod } from './matching.ts';
import { pendingMarkOf, whyPending } from './pending/mark.ts';
import { BINDING_KIND, enforcement } from './place/fail-closed.ts';
import { reportPlace } from './place/report.ts';
import { reportRetryElsewhere } from './retry-elsewhere/report.ts';
import type { CapabilityName, PlacementPolicy } from './schema.ts';
import { reportStageInit } from './stage-init/report.ts';
import { isStage } from './stage-init/stages.ts';
import { reportStartBeforeEvict } from './start-before-evict/report.ts';
import { differs, nodeDiffers, specDiffers, versionsOf } from './triggers.ts';

type Status = NonNullable<PlacementPolicy['status']>;

const REPORTERS: { readonly [Name in CapabilityName]: Reporter<Name> } = {
  place: reportPlace,
  dedicatedNodes: reportDedicatedNodes,
  guardNode: reportGuardNode,
  retryElsewhere: reportRetryElsewhere,
  stageInit: reportStageInit,
  startBeforeEvict: reportStartBeforeEvict,
  failover: reportFailover,
};

const MOST_NOTES = 20;
/** Keeps the policy far below the size that the API server stores. */
const MOST_NAMED_PODS = 1000;

/** A count costs time in step with the pods, so the pause between two grows with them. */
function nextCountAt(policy: PlacementPolicy): number {
  const { metadata, status } = policy;
  if (!status || isUnattended(policy) || status.observedGeneration !== metadata.generation) return 0;
  return (parseTimestamp(status.countedAt) ?? 0) + Math.min(2 * SECOND + 10 * (status.matchedPods ?? 0), MINUTE);
}

function reportOn<Name extends CapabilityName>(
  name: Name,
  policy: PlacementPolicy,
  pods: readonly Pod[],
  context: PolicyContext,
): (Report & { name: Name })[] {
  if (!has(policy, name)) return [];
  // Placements add up. For the rest, one policy decides.
  const decides = (pod: Pod): boolean =>
    name === 'place' || comparePolicies(policy, governing(name, pod, context) ?? policy) <= 0;
  return [{ name, ...REPORTERS[name](policy, pods.filter(decides), context) }];
}

/** One note for each workload with pods that the scheduler refuses because of the policy. */
function strandedNotes(pods: readonly Pod[], view: View): (Note & { capability: string })[] {
  return [...groupBy(pods, (pod) => workloadIdentity(view, pod)).values()].flatMap((members) => {
    const [first] = members as [Pod];
    const names = listed(members.map(({ metadata }) => metadata.name));
    const message = `${names} would run without this policy, and ${members.length === 1 ? 'is' : 'are'} Pending: ${whyPending(first)}`;
    const { capability = '' } = pendingMarkOf(first);
    return notesByWorkload(view, [first], () => ({ reason: 'Stranded', message })).map((note) => ({
      capability,
      ...note,
    }));
  });
}

function statusOf(policy: PlacementPolicy, context: PolicyContext): { status: Status; recheckAt: number } {
  const { now, view } = context;
  const pods = matchedPods(policy, context).filter((pod) => !isFinished(pod) && !isStage(pod));
  const reports = (Object.keys(REPORTERS) as CapabilityName[]).flatMap((name) => reportOn(name, policy, pods, context));
  const refused = view.list('Pod').filter((pod) => pendingMarkOf(pod).policy === policy.metadata.name);
  const stranded = [...refused, ...reports.flatMap((report) => report.stranded ?? [])].map(keyOf);
  const notes = [
    ...strandedNotes(refused, view),
    ...reports.flatMap(({ name, notes }) => notes.map((note) => ({ capability: name, ...note }))),
  ];
  const verdicts = [...reports, enforcement(policy, context)];
  const unready = verdicts.find((report) => report.unready)?.unready;
  const working = isEnforced(policy)
    ? { reason: 'Enforcing', message: 'The policy is in force.' }
    : { reason: 'Auditing', message: 'The policy reports, and changes nothing.' };
  const conflicts = conflictsOf(policy, pods, context);
  const conflict = { reason: conflicts.length > 0 ? 'Overlap' : 'NoOverlap', message: conflicts.join(' ') };
  const status = {
    observedGeneration: policy.metadata.generation,
    operatorSeenAt: policy.status?.operatorSeenAt,
    countedAt: formatTimestamp(now),
    conditions: [
      conditionFor(policy, 'Ready', !unready, unready ?? working, now),
      conditionFor(policy, 'Conflict', conflicts.length > 0, conflict, now),
    ],
    matchedPods: pods.length,
    capabilities: reports.map(({ name, summary }) => ({ name, summary })),
    stranded: stranded.length,
    strandedPods: stranded.length > 0 ? stranded.slice(0, MOST_NAMED_PODS) : undefined,
    declined: notes.length,
    notes: notes.length > 0 ? notes.slice(0, MOST_NOTES) : undefined,
  };
  return { status, recheckAt: Math.min(...verdicts.map(({ recheckAt }) => recheckAt ?? Number.POSITIVE_INFINITY)) };
}

/** An Event for each note and each conflict that the status did not have before. */
function news(policy: PlacementPolicy, status: Status): Write[] {
  const known = new Set(policy.status?.notes?.map(({ reason, object }) => `${reason} ${object}`));
  const events = (status.notes ?? [])
    .filter(({ reason, object }) => !known.has(`${reason} ${object}`))
    .map(({ reason, object, message }) => warning(policy, reason, object ? `${object}: ${message}` : message));
  const conflict = findCondition({ status }, 'Conflict')?.message;
  const isNew = conflict && conflict !== findCondition(policy, 'Conflict')?.message;
  return isNew ? [...events, warning(policy, 'Conflict', `PlacementPolicy ${conflict}`)] : events;
}

function allPolicies(view: View): Key[] {
  return view.list('PlacementPolicy').map(keyOf);
}

function reportedOf(pod: Pod): unknown {
  const { labels, annotations } = pod.metadata;
  const { nodeName, schedulingGates } = pod.spec;
  const scheduled = findCondition(pod, 'PodScheduled')?.message;
  return [labels, annotations, nodeName, schedulingGates, scheduled, isFinished(pod), isDeleting(pod)];
}

function policiesConcerned(change: Change<Pod>, view: View): Key[] {
  const concerns = (policy: PlacementPolicy, pod: Pod): boolean =>
    selectsPod(policy, pod, view) ||
    pendingMarkOf(pod).policy === policy.metadata.name ||
    (has(policy, 'stageInit') && isStage(pod)) ||
    (has(policy, 'dedicatedNodes') && isOnNodeOf(policy, pod, view));
  const keys = view
    .list('PlacementPolicy')
    .filter((policy) => versionsOf(change).some((pod) => concerns(policy, pod)))
    .map(keyOf);
  return keys.length > 0 && differs(change, reportedOf) ? keys : [];
}

function isOnNodeOf(pool: Pool, pod: Pod, view: View): boolean {
  const node = view.get('Node', pod.spec.nodeName ?? '');
  return node !== undefined && isInPool(node, pool);
}

export const reportStatus: Reconciler<PolicyContext> = {
  name: 'policy-status',
  triggers: [
    on('PlacementPolicy', (change, view) => (specDiffers(change) ? allPolicies(view) : [])),
    on('PlacementPolicy', ({ key, after }) => (isUnattended(after) ? [key] : [])),
    on('Pod', policiesConcerned),
    on('Node', (change, view) => (nodeDiffers(change) ? allPolicies(view) : [])),
    on('Namespace', (_, view) => allPolicies(view)),
    ...(['DaemonSet', 'Service', 'PodDisruptionBudget'] as const).map((kind) =>
      on(kind, (change, view) => (differs(change, ({ spec }) => spec) ? allPolicies(view) : [])),
    ),
    ...(['RuntimeClass', 'PriorityClass', BINDING_KIND] as const).map((kind) =>
      on(kind, (_, view) => allPolicies(view)),
    ),
  ],
  *reconcile(name, context): Writes<Outcome> {
    const policy = context.view.get('PlacementPolicy', name);
    if (!policy) return DONE;
    const due = nextCountAt(policy);
    // A time far ahead comes from a wrong clock, or from a snapshot.
    if (context.now < due && due <= context.now + MINUTE) return wakeAt(due);
    const { status, recheckAt } = statusOf(policy, context);
    const reply = yield* updateStatus({ ...policy, status });
    if (!reply.ok) return succeeded(reply) ? DONE : RETRY;
    for (const write of news(policy, status)) yield write;
    return wakeAt(recheckAt);
  },
};
