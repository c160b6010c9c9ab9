import { validatePod } from '../../control/admission/index.ts';
import type { View } from '../../control/view.ts';
import { workloadIdentity } from '../../control/workloads.ts';
import { event, type Refusal, refusal, update, type Writes, warning } from '../../control/writes.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isActive, isReady } from '../../kube/pods.ts';
import { repellingTaint } from '../../kube/taints.ts';
import type { Pod } from '../../kube/types/index.ts';
import { nodeName, requiring } from '../affinity.ts';
import type { PolicyContext } from '../context.ts';
import { canRun, ifItFits } from '../fit.ts';
import { governing } from '../matching.ts';
import { replacementOf, tryToRun } from '../successor.ts';
import { reasonNotToHold } from './contract.ts';
import { deploymentOf, detached, isDetached } from './detachment.ts';
import { deadlineOf, dispensableAt, type Hold, isOnDrainingNode } from './progress.ts';

/** The only refusal that a drain or an autoscaler tries again after. */
function held(detail = ''): Refusal {
  return refusal(429, `Stowage holds the eviction until the pod's replacement is ready${detail}`);
}

export function detachedSiblings(pod: Pod, view: View): Pod[] {
  if (controllerOf(pod)?.kind !== 'ReplicaSet') return [];
  return view
    .lookup('Pod', 'owner', workloadIdentity(view, pod))
    .filter((other) => isDetached(other) && isActive(other));
}

/**
 * Bars a replacement from the evicted pod's node, provided that it fits on another. A node whose taint keeps it off
 * already is not named, because Karpenter makes no node for a pod that names nodes.
 */
export function awayFromEvicted(pod: Pod, context: PolicyContext): Pod {
  const { view } = context;
  if (pod.spec.nodeName) return pod;
  const open = detachedSiblings(pod, view).flatMap((evicted) => {
    const node = view.get('Node', evicted.spec.nodeName ?? '');
    if (!node) return [];
    const isClosed = isOnDrainingNode(evicted, view) && repellingTaint(node, pod.spec.tolerations);
    return isClosed ? [] : [node.metadata.name];
  });
  if (open.length === 0) return pod;
  return ifItFits(requiring(pod, [{ matchFields: open.map((node) => nodeName('NotIn', node)) }]), context) ?? pod;
}

/** Why the replacement can run nowhere as the cluster stands. It would preempt after an ordinary eviction too. */
function obstacleToReplacement(pod: Pod, context: PolicyContext): string | undefined {
  const [replacement, cluster] = [replacementOf(pod, context), context.forkCluster()];
  const refused = validatePod(replacement, context.view);
  return !refused && canRun(replacement, cluster) ? undefined : tryToRun(replacement, cluster);
}

function mayGo(pod: Pod, hold: Hold, { view, now }: PolicyContext): boolean {
  return dispensableAt(pod, view) <= now || (hold.onTimeout !== 'Wait' && deadlineOf(pod, hold, now) <= now);
}

export function* holdEviction(pod: Pod, context: PolicyContext): Writes<Refusal | undefined> {
  const { view, now } = context;
  const { name } = pod.metadata;
  const hold = governing('startBeforeEvict', pod, context)?.spec.startBeforeEvict;
  if (!hold || !isActive(pod) || !isReady(pod)) return undefined;
  if (isDetached(pod)) return mayGo(pod, hold, context) ? undefined : held();
  const decline = reasonNotToHold(pod, view);
  const deployment = deploymentOf(pod, view);
  if (decline || !deployment) {
    yield warning(pod, 'EvictionNotHeld', `${name} gets an ordinary eviction. ${decline?.message}`);
    return undefined;
  }
  // No room is no reason to let go: a Pending replacement is what makes an autoscaler add a node.
  const obstacle = obstacleToReplacement(pod, context);
  const reply = yield* update(detached(pod, deployment, now, isOnDrainingNode(pod, view)));
  if (!reply.ok) {
    // The caller's next try gets past a conflict or a hiccup, but never past a refusal.
    if (reply.code === 409 || reply.code === 429 || reply.code >= 500) return held();
    yield warning(pod, 'EvictionNotHeld', `${name} cannot be detached: ${reply.message}`);
    return undefined;
  }
  yield event(pod, 'EvictionHeld', `${name} leaves its ReplicaSet, and serves until its replacement is ready`);
  if (!obstacle) return held();
  yield warning(pod, 'NoRoomForReplacement', `the replacement of ${name} cannot run anywhere now: ${obstacle}`);
  return held(`, but that cannot run anywhere now: ${obstacle}`);
}
