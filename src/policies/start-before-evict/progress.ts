import type { View } from '../../control/view.ts';
import { isActive, isReady, readySince } from '../../kube/pods.ts';
import { taintsOf } from '../../kube/taints.ts';
import { MINUTE, parseDuration, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { Settings } from '../schema.ts';
import { deploymentOf, detachmentOf } from './detachment.ts';

export type Hold = Settings<'startBeforeEvict'>;

const DEFAULT_TIMEOUT = 10 * MINUTE;
/** Between the clocks of two replicas of the operator. A mark from further in the future is forged. */
const CLOCK_SKEW = MINUTE;
/** The autoscalers taint a node that they empty, and do not cordon it. */
const REMOVAL_TAINTS = ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted', 'karpenter.sh/disruption'];

export function isOnDrainingNode(pod: Pod, view: View): boolean {
  const node = view.get('Node', pod.spec.nodeName ?? '');
  if (!node) return false;
  return Boolean(node.spec?.unschedulable) || taintsOf(node).some(({ key }) => REMOVAL_TAINTS.includes(key));
}

export function deadlineOf(pod: Pod, hold: Hold | undefined, now: number): number {
  const { since } = detachmentOf(pod);
  return since > now + CLOCK_SKEW ? now : since + (parseDuration(hold?.timeout ?? '') ?? DEFAULT_TIMEOUT);
}

/**
 * From when the Deployment does without the detached pod; infinity while too few others are Ready. They are counted
 * over all its ReplicaSets, since a rollout may discard the first replacement.
 */
export function dispensableAt(pod: Pod, view: View): number {
  const deployment = deploymentOf(pod, view);
  const replicas = deployment?.spec.replicas ?? 1;
  if (!deployment || replicas === 0 || !isReady(pod)) return 0;
  const since = Math.floor(detachmentOf(pod).since / SECOND) * SECOND;
  // A replacement that is about to be evicted itself is none. Older pods count until their own turn comes.
  const isDoomed = (other: Pod): boolean =>
    (parseTimestamp(other.metadata.creationTimestamp) ?? 0) >= since && isOnDrainingNode(other, view);
  const readyTimes = view
    .controlledBy('ReplicaSet', deployment)
    .flatMap((replicaSet) => view.controlledBy('Pod', replicaSet))
    .flatMap((other) => (isActive(other) && !isDoomed(other) ? (readySince(other) ?? []) : []))
    .sort((a, b) => a - b);
  const lastReady = readyTimes[replicas - 1];
  if (lastReady === undefined) return Number.POSITIVE_INFINITY;
  const { minReadySeconds = 0 } = deployment.spec;
  // The time comes from a node's clock, so it is only trusted where it is needed.
  return minReadySeconds === 0 ? 0 : lastReady + minReadySeconds * SECOND;
}
