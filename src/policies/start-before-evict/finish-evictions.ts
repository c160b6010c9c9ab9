import { DONE, type Outcome, on, RETRY, type Reconciler, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { event, remove, type Writes, warning } from '../../control/writes.ts';
import { identityOf, isDeleting, type Key, keyOf } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import { SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import { bringTo, outcomeOf, succeeded } from '../capability.ts';
import type { Scope } from '../context.ts';
import { isLeavingPool } from '../dedicated-nodes/pools.ts';
import { governing } from '../matching.ts';
import { differs, onPolicyChange } from '../triggers.ts';
import { detachedSiblings } from './admit.ts';
import { deploymentOf, detachmentOf, homeOf, isDetached, reattached } from './detachment.ts';
import { deadlineOf, dispensableAt, type Hold, isOnDrainingNode } from './progress.ts';

/** As kubectl's, while a budget refuses. */
const EVICTION_RETRY: Outcome = { next: 'poll', every: 5 * SECOND };

/** We evict the pod ourselves, since a caller that asked once may never ask again. */
function* evict(pod: Pod, view: View): Writes<boolean> {
  // A scale-down heeds no budget, and with no other pod a budget would refuse for good.
  const isUnwanted = isFinished(pod) || deploymentOf(pod, view)?.spec.replicas === 0;
  return succeeded(yield isUnwanted ? remove(pod) : { verb: 'evict', object: pod });
}

function* reattach(pod: Pod, view: View): Writes<boolean> {
  const home = homeOf(pod, view);
  if (!home || !(yield* bringTo(pod, reattached(pod, home)))) return false;
  yield event(pod, 'Reattached', `${pod.metadata.name} goes back to the ReplicaSet ${home.metadata.name}`);
  return true;
}

/** Ends a detachment with no outage, if it can be done now: the pod goes if it is replaced, and otherwise goes back. */
export function* undoDetachment(pod: Pod, { view, now }: Scope): Writes<boolean> {
  return (dispensableAt(pod, view) <= now && (yield* evict(pod, view))) || (yield* reattach(pod, view));
}

/** A pod that `evictOthers` moves was not evicted by anyone, so there is no hurry that would justify an outage. */
function holdOn(pod: Pod, scope: Scope): Hold | undefined {
  const hold = governing('startBeforeEvict', pod, scope)?.spec.startBeforeEvict;
  return isLeavingPool(pod, scope) && !detachmentOf(pod).draining ? { ...hold, onTimeout: 'Wait' } : hold;
}

function* finish(pod: Pod, scope: Scope): Writes<Outcome> {
  const { view, now } = scope;
  const hold = holdOn(pod, scope);
  if (!hold && (yield* undoDetachment(pod, scope))) return DONE;
  if (!hold && homeOf(pod, view)) return RETRY;
  const replacedAt = dispensableAt(pod, view);
  if (replacedAt <= now) return (yield* evict(pod, view)) ? DONE : EVICTION_RETRY;
  const deadline = deadlineOf(pod, hold, now);
  if (now < deadline) return wakeAt(Math.min(replacedAt, deadline));
  const isCalledOff = detachmentOf(pod).draining && !isOnDrainingNode(pod, view);
  if (isCalledOff && homeOf(pod, view)) return outcomeOf(yield* reattach(pod, view));
  if (isCalledOff || hold?.onTimeout === 'Wait') return wakeAt(replacedAt);
  if (!(yield* evict(pod, view))) return EVICTION_RETRY;
  yield warning(pod, 'ReplacementTimedOut', `${pod.metadata.name} is evicted, though its replacement is not ready`);
  return DONE;
}

function affectedBy(pod: Pod | undefined, view: View): Key[] {
  if (!pod) return [];
  if (isDetached(pod)) return [keyOf(pod)];
  return detachedSiblings(pod, view).map(keyOf);
}

export const finishEvictions: Reconciler<Scope> = {
  name: 'start-before-evict',
  triggers: [
    on('Pod', ({ after }, view) => affectedBy(after, view)),
    on('Deployment', ({ before, after = before }, view) =>
      after ? view.lookup('Pod', 'owner', identityOf(after)).map(keyOf) : [],
    ),
    on('Node', (change, view) =>
      change.before && differs(change, ({ spec }) => spec)
        ? view.podsOn(change.key).flatMap((pod) => affectedBy(pod, view))
        : [],
    ),
    ...(['startBeforeEvict', 'dedicatedNodes'] as const).flatMap((name) =>
      onPolicyChange(name, (view, namespace) => view.list('Pod', namespace).filter(isDetached).map(keyOf)),
    ),
  ],
  *reconcile(key, scope): Writes<Outcome> {
    const pod = scope.view.get('Pod', key);
    return pod && isDetached(pod) && !isDeleting(pod) ? yield* finish(pod, scope) : DONE;
  },
};
