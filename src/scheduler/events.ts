import type { Change } from '../control/view.ts';
import { isEqual } from '../kube/json.ts';
import { keyOf, namespaceOf } from '../kube/objects.ts';
import { claimNamesOf, isFinished } from '../kube/pods.ts';
import { taintsOf } from '../kube/taints.ts';
import type { Node, Pod } from '../kube/types/index.ts';
import { allocatableOf } from './cache/snapshot.ts';
import type { ClusterEvent } from './framework.ts';

/** Whether the pod takes up room. The scheduler does not watch finished pods, so finishing is leaving. */
export function holdsPlace(pod: Pod | undefined): pod is Pod & { spec: { nodeName: string } } {
  return Boolean(pod?.spec.nodeName) && !isFinished(pod as Pod);
}

export function isNominated(pod: Pod | undefined): pod is Pod {
  return Boolean(pod?.status?.nominatedNodeName) && !pod?.spec.nodeName && !isFinished(pod as Pod);
}

/** Undefined for a change that the scheduler's queue does not hear of. */
export function eventFor(waiting: Pod, change: Change): ClusterEvent | undefined {
  if (change.kind === 'Node') return { change, node: change as Change<Node> };
  if (change.kind !== 'Pod') return { change };
  const { before, after } = change as Change<Pod>;
  if (change.key === keyOf(waiting)) return before && after && { change, self: { before, after } };
  const left = holdsPlace(before) || (isNominated(before) && !after) ? before : undefined;
  const stays = holdsPlace(after) ? after : undefined;
  return (left || stays) && { change, pod: { before: left, after: stays } };
}

export function nodeAdded({ node }: ClusterEvent): boolean {
  return node?.after !== undefined && !node.before;
}

export function nodeRelabelled({ node }: ClusterEvent): boolean {
  return Boolean(node?.before && node.after && !isEqual(node.before.metadata.labels, node.after.metadata.labels));
}

/**
 * Lifting a cordon counts as a change of taints; setting one does not. New nodes start out tainted, so kube-scheduler
 * requeues on every such change for each plugin that waits for new nodes and has no hint of its own about taints.
 */
export function nodeRetainted({ node }: ClusterEvent): boolean {
  if (!node?.before || !node.after) return false;
  const { before, after } = node;
  return (
    !isEqual(taintsOf(before), taintsOf(after)) || Boolean(before.spec?.unschedulable && !after.spec?.unschedulable)
  );
}

/** Whether the event adds a node that passes the test, or makes one pass that did not. */
export function nodeCameToPass({ node }: ClusterEvent, test: (node: Node) => boolean): boolean {
  return node?.after !== undefined && test(node.after) && !(node.before && test(node.before));
}

export function departedPod({ pod }: ClusterEvent): Pod | undefined {
  return pod?.after ? undefined : pod?.before;
}

export function tolerationsChanged({ self }: ClusterEvent): boolean {
  return self !== undefined && !isEqual(self.before.spec.tolerations, self.after.spec.tolerations);
}

export function wasAdded({ change }: ClusterEvent, kind: string): boolean {
  return change.kind === kind && !change.before;
}

export function wasWritten({ change }: ClusterEvent, kind: string): boolean {
  return change.kind === kind && change.after !== undefined;
}

export function ownClaimWritten(pod: Pod, event: ClusterEvent): boolean {
  const claim = wasWritten(event, 'PersistentVolumeClaim') && event.change.after;
  return Boolean(claim && namespaceOf(claim) === namespaceOf(pod) && claimNamesOf(pod).includes(claim.metadata.name));
}

/** False if the node has only gone, or been cordoned or tainted, or has reported on itself. */
export function nodeMayTakeMore({ before, after }: Change<Node>): boolean {
  if (!before || !after) return after !== undefined;
  return (
    before.metadata.labels !== after.metadata.labels ||
    allocatableOf(before) !== allocatableOf(after) ||
    Boolean(before.spec?.unschedulable && !after.spec?.unschedulable) ||
    taintsOf(before).some((taint) => !taintsOf(after).includes(taint))
  );
}
