import type { Writes } from '../control/writes.ts';
import { isDeleting } from '../kube/objects.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import { bringTo } from './capability.ts';
import { reportNoOperator } from './conditions.ts';
import type { Scope } from './context.ts';
import { undedicated } from './dedicated-nodes/taint-pool.ts';
import { withoutFailover } from './failover/tolerations.ts';
import { unguarded } from './guard-node/guard-nodes.ts';
import { FAILURES_ANNOTATION, HEADROOM_LABEL, hasMark, POLICY_LABEL } from './marks.ts';
import { ifOurs, removeOwned } from './owned.ts';
import { pendingMarkOf, withPendingMark } from './pending/mark.ts';
import { isHalfReplaced, isReplaceable, replace } from './pending/replace.ts';
import { BINDING_KIND, RULE_KIND } from './place/fail-closed.ts';
import { withoutFailures } from './retry-elsewhere/record-failures.ts';
import { release } from './stage-init/release.ts';
import { isGated, isStage, liveController } from './stage-init/stages.ts';
import { homeOf, isDetached } from './start-before-evict/detachment.ts';
import { undoDetachment } from './start-before-evict/finish-evictions.ts';

export interface Leftover {
  readonly object: KubeObject;
  readonly reason: string;
}

const UNINSTALLING = 'Stowage is being uninstalled';
const REFUSED = 'it changed meanwhile, or the API server refused the write';
const STILL_NEEDED = 'it serves in place of a pod that is not ready yet, and a rollout has emptied its ReplicaSet';

/** The admission policies go first, so that they refuse none of the pods that are made again. */
function madeByUs({ view, operatorNamespace }: Scope): KubeObject[] {
  return [
    ...[...view.list(BINDING_KIND), ...view.list(RULE_KIND)].filter((object) => ifOurs(object, POLICY_LABEL)),
    ...[...view.list('Deployment', operatorNamespace), ...view.list('PriorityClass')].filter((object) =>
      ifOurs(object, HEADROOM_LABEL),
    ),
  ];
}

/** At most one write to the pod itself, since a second would conflict with the first. */
function* undoPod(pod: Pod, scope: Scope): Writes<boolean> {
  const { view } = scope;
  if (isDeleting(pod)) return true;
  if (isHalfReplaced(pod)) return yield* removeOwned(pod);
  if (isStage(pod)) return liveController(pod, view) !== undefined || (yield* removeOwned(pod));
  if (pendingMarkOf(pod).restrictions && isReplaceable(pod)) return yield* replace(pod, UNINSTALLING);
  const restored = withPendingMark(withoutFailover(pod), {});
  if (isDetached(pod)) return yield* undoDetachment(restored, scope);
  return (yield* release(restored, view, UNINSTALLING)) && (isGated(pod) || (yield* bringTo(pod, restored)));
}

/**
 * Undoes all that the policies did, from the marks on objects alone, and returns what is left. The operator and its
 * webhooks must be gone first. It is safe to run again, on a fresh view.
 */
export function* undoAll(scope: Scope): Writes<Leftover[]> {
  const { view } = scope;
  const left: Leftover[] = [];
  for (const object of madeByUs(scope)) if (!(yield* removeOwned(object))) left.push({ object, reason: REFUSED });
  for (const object of view.list('Node'))
    if (!(yield* bringTo(object, unguarded(undedicated(object))))) left.push({ object, reason: REFUSED });
  for (const object of view.list('Job').filter((job) => hasMark(job, FAILURES_ANNOTATION)))
    if (!(yield* bringTo(object, withoutFailures(object)))) left.push({ object, reason: REFUSED });
  for (const object of view.list('Pod'))
    if (!(yield* undoPod(object, scope)))
      left.push({ object, reason: isDetached(object) && !homeOf(object, view) ? STILL_NEEDED : REFUSED });
  for (const object of yield* reportNoOperator(scope)) left.push({ object, reason: REFUSED });
  return left;
}
