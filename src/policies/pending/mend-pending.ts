import { admitPod } from '../../control/admission/index.ts';
import { DONE, type Outcome, on, RETRY, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { event, remove, type Writes, warning } from '../../control/writes.ts';
import { isEqual } from '../../kube/json.ts';
import { type Key, keyOf } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import { parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { policyWebhook } from '../admission.ts';
import { bringTo, outcomeOf, succeeded } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { canRun, nodesFor } from '../fit.ts';
import { hashOf, hasMark, PENDING_ANNOTATION } from '../marks.ts';
import { isEnforced, isPlaceholder } from '../matching.ts';
import { hasOurTaint } from '../node-taints.ts';
import { isGated, isStage } from '../stage-init/stages.ts';
import { differs, nodeDiffers, specDiffers } from '../triggers.ts';
import { isUnschedulable, type PendingMark, pendingMarkOf, withPendingMark } from './mark.ts';
import { type Barrier, barriersTo, past, placeholdersInTheWay, wayIn } from './obstacles.ts';
import { isHalfReplaced, isReplaceable, replace } from './replace.ts';
import { type Cause, lifting, type Restriction, restrictionsOn } from './restrictions.ts';

/**
 * How old a pod must be before it is made again. If the API server cannot reach our webhook, its successor comes out
 * the same, and this is all that keeps the two of us from a tight loop.
 */
const PATIENCE = 10 * SECOND;
/** Most room that comes free wakes nobody, so a waiting pod is looked at again on this beat. */
const RECHECK = 10 * SECOND;

function hashOfRestrictions(restrictions: readonly Restriction[]): string | undefined {
  if (restrictions.length === 0) return undefined;
  return hashOf(restrictions.map(({ policy, capability }) => [capability, policy.spec[capability]]));
}

/** Why a new pod would fare better than this one, if it would. */
function reasonToReplace(pod: Pod, restrictions: readonly Restriction[], context: PolicyContext): string | undefined {
  if (!isReplaceable(pod)) return undefined;
  const former = pendingMarkOf(pod).restrictions;
  if (former && former !== hashOfRestrictions(restrictions)) return 'the policy that placed it has changed';
  const unbarred = lifting(
    pod,
    restrictions.filter(({ isExclusion }) => isExclusion),
  );
  const ours = policyWebhook.admitPod(unbarred, context);
  const afresh = ours.ok && !isEqual(ours.object, pod) ? admitPod(ours.object, context.view) : undefined;
  if (!afresh?.ok) return undefined;
  if (isGated(afresh.object)) return 'it was made without its stage';
  const cluster = context.forkCluster();
  if (!canRun(afresh.object, cluster) && !wayIn(afresh.object, barriersTo(afresh.object, context), cluster))
    return undefined;
  return unbarred === pod ? 'it was made without its placement' : 'the nodes that it was kept to have no room for it';
}

/** The policy without which the pod would run: the scheduler is asked about the pod and the nodes as if we were not there. */
function causeOf(
  pod: Pod,
  restrictions: readonly Restriction[],
  barriers: readonly Barrier[],
  cluster: Cluster,
): Cause | undefined {
  if (restrictions.length + barriers.length === 0) return undefined;
  const barrierTo = ([node]: readonly string[]): Barrier | undefined =>
    barriers.find((barrier) => barrier.node === node);
  const open = past(pod, barriers);
  const nodes = nodesFor(lifting(open, restrictions), cluster);
  if (nodes.length === 0) return undefined;
  return (
    barrierTo(nodesFor(open, cluster)) ??
    restrictions.find(({ lift }) => canRun(lift(open), cluster)) ??
    restrictions[0] ??
    barrierTo(nodes)
  );
}

function* letIn(pod: Pod, way: readonly Barrier[]): Writes<boolean> {
  if (
    !(yield* bringTo(
      pod,
      withPendingMark(past(pod, way), { ...pendingMarkOf(pod), policy: undefined, capability: undefined }),
    ))
  )
    return false;
  const policies = way.map(({ policy }) => policy.metadata.name).join(' and ');
  yield warning(
    pod,
    'LetIn',
    `${pod.metadata.name} fits nowhere else, so it may pass the taint of PlacementPolicy ${policies}`,
  );
  return true;
}

function* makeRoom(pod: Pod, placeholders: readonly Pod[]): Writes<boolean> {
  for (const placeholder of placeholders) if (!succeeded(yield remove(placeholder))) return false;
  yield event(pod, 'HeadroomGivenUp', `${pod.metadata.name} may not preempt a placeholder, so that is deleted for it`);
  return true;
}

function* mend(pod: Pod, context: PolicyContext): Writes<Outcome> {
  const again: Outcome = { next: 'poll', every: RECHECK };
  const cluster = context.forkCluster();
  const restrictions = isStage(pod) ? [] : restrictionsOn(pod, context);
  const { restrictions: former } = pendingMarkOf(pod);
  const mark: PendingMark = {
    restrictions: isReplaceable(pod) ? (former ?? hashOfRestrictions(restrictions)) : undefined,
  };
  // The scheduler has yet to see what we see.
  if (canRun(pod, cluster)) return (yield* bringTo(pod, withPendingMark(pod, mark))) ? again : RETRY;
  const why = reasonToReplace(pod, restrictions, context);
  const ripeAt = (parseTimestamp(pod.metadata.creationTimestamp) ?? 0) + PATIENCE;
  if (why && ripeAt <= context.now) return outcomeOf(yield* replace(pod, why));
  const barriers = barriersTo(pod, context);
  const way = wayIn(pod, barriers, cluster);
  if (way) return (yield* letIn(pod, way)) ? again : RETRY;
  const placeholders = placeholdersInTheWay(pod, context);
  if (placeholders.length > 0) return (yield* makeRoom(pod, placeholders)) ? again : RETRY;
  const cause = causeOf(pod, restrictions, barriers, cluster);
  const marked = withPendingMark(pod, { policy: cause?.policy.metadata.name, capability: cause?.capability, ...mark });
  if (!(yield* bringTo(pod, marked))) return RETRY;
  return why ? { ...again, orAt: ripeAt } : again;
}

function needsALook(pod: Pod): boolean {
  return isUnschedulable(pod) || hasMark(pod, PENDING_ANNOTATION);
}

function allWaiting(view: View): Key[] {
  return view.list('Pod').filter(needsALook).map(keyOf);
}

/**
 * Looks at every pod that the scheduler has refused, and mends what is our doing. A pod that lacks what admission
 * would give it now, or carries an exclusion that has come to strand it, is made again. One that fits only behind our
 * taint gets a toleration, and one that may not preempt gets a placeholder's room. What is left was asked for by name:
 * the pod is marked with the policy, whose status then names it.
 */
export const mendPending: Reconciler<PolicyContext> = {
  name: 'pending-pods',
  triggers: [
    on('Pod', (change) =>
      change.after && needsALook(change.after) && differs(change, isUnschedulable) ? [change.key] : [],
    ),
    // A pod that tolerates our taint could take room that comes free behind it, before the others' next turn came.
    on('Pod', ({ before, after }, view) => {
      const hasLeft = before && !isFinished(before) && (!after || isFinished(after));
      const node = hasLeft ? view.get('Node', before.spec.nodeName ?? '') : undefined;
      return node && hasOurTaint(node) ? allWaiting(view) : [];
    }),
    on('Node', (change, view) =>
      change.after && hasOurTaint(change.after) && nodeDiffers(change) ? allWaiting(view) : [],
    ),
    ...(['PlacementPolicy', 'Headroom'] as const).map((kind) =>
      on(kind, (change, view) => (specDiffers(change) ? allWaiting(view) : [])),
    ),
  ],
  *reconcile(key, context): Writes<Outcome> {
    const { view } = context;
    const pod = view.get('Pod', key);
    if (!pod || isHalfReplaced(pod)) return DONE;
    if (!isUnschedulable(pod)) return outcomeOf(yield* bringTo(pod, withPendingMark(pod, {})));
    const isIdle = ![...view.list('PlacementPolicy'), ...view.list('Headroom')].some(isEnforced);
    if (isPlaceholder(pod, context) || (isIdle && !hasMark(pod, PENDING_ANNOTATION))) return DONE;
    return yield* mend(pod, context);
  },
};
