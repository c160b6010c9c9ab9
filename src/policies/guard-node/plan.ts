import { unique } from '../../collections/lists.ts';
import { isNodeReady } from '../../kube/nodes.ts';
import { controllerOf, keyOf, namespaceOf } from '../../kube/objects.ts';
import { isActive, isDaemonPod, isFinished, isMirrorPod } from '../../kube/pods.ts';
import { repellingTaint, UNSCHEDULABLE_TAINT, withTaint } from '../../kube/taints.ts';
import type { Node, Pod, Taint } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { type Decline, type Note, noteOn } from '../capability.ts';
import type { PolicyContext, Scope } from '../context.ts';
import { canRun } from '../fit.ts';
import { GUARD_ANNOTATION, GUARD_TAINT, hasMark } from '../marks.ts';
import {
  comparePolicies,
  governing,
  isPlaceholder,
  matchedPods,
  type PolicyWith,
  protectedNamespaces,
} from '../matching.ts';
import { findTaint, withoutTaint } from '../node-taints.ts';
import { successorOf } from '../successor.ts';

export type Guard = PolicyWith<'guardNode'>;

export interface GuardPlan {
  readonly closed: readonly Node[];
  /** One for each node that has a guarded pod and stays open. */
  readonly notes: readonly Note[];
}

export const GUARD: Taint = { key: GUARD_TAINT, effect: 'NoSchedule' };
const DEFAULT_MAX_NODES = 5;

export function isGuarded(node: Node): boolean {
  return hasMark(node, GUARD_ANNOTATION) || findTaint(node, GUARD_TAINT) !== undefined;
}

/** Whether the guard lets this pod in when it fits nowhere else. */
export function yieldsTo(pod: Pod, { spec }: Guard, scope: Scope): boolean {
  return (
    spec.guardNode.onNoRoom !== 'Wait' || isDaemonPod(pod) || protectedNamespaces(scope).includes(namespaceOf(pod))
  );
}

/** A cordon passes, and a guard that came and went with each one would let neighbours in during every upgrade. */
function reopened(node: Node): Node {
  const open = withoutTaint(withoutTaint(node, GUARD_TAINT), UNSCHEDULABLE_TAINT);
  return node.spec?.unschedulable ? { ...open, spec: { ...open.spec, unschedulable: undefined } } : open;
}

function takesAnyPod(node: Node): boolean {
  return isNodeReady(node) && !repellingTaint(node, undefined);
}

/** The pods on the node whose successors could run as the cluster stands, and could not with this node closed. */
export function strandedByClosing(node: Node, cluster: Cluster, context: PolicyContext, pods: readonly Pod[]): Pod[] {
  return pods.filter((pod) => {
    if (!isActive(pod) || !controllerOf(pod) || isDaemonPod(pod) || isMirrorPod(pod) || isPlaceholder(pod, context))
      return false;
    const [successor, without] = [successorOf(pod, context), cluster.fork()];
    without.remove(pod);
    without.put(reopened(node));
    if (successor.spec.nodeName || !canRun(successor, without)) return false;
    without.put(withTaint(reopened(node), GUARD));
    return !canRun(successor, without);
  });
}

/**
 * A pod that a guard strands is let in afterwards, but only while the operator runs. So it never closes the last node
 * that takes ordinary pods, nor one that a pod of the cluster's own services depends on.
 */
function reasonToStayOpen(node: Node, cluster: Cluster, context: PolicyContext): Decline | undefined {
  const { name } = node.metadata;
  const open = cluster.view.list('Node').filter(takesAnyPod);
  if (open.length === 1 && open[0]?.metadata.name === name)
    return { reason: 'LastOpenNode', message: 'Not guarded: it is the last node that takes ordinary pods.' };
  // Free room changes all the time, and a guard that followed it would come and go.
  if (isGuarded(node)) return undefined;
  const vital = context.view.podsOn(name).filter((pod) => protectedNamespaces(context).includes(namespaceOf(pod)));
  const [stranded] = strandedByClosing(node, cluster, context, vital);
  return stranded && { reason: 'WouldStrand', message: `Not guarded: ${keyOf(stranded)} could run on no other node.` };
}

/** The nodes of the pods for which this policy decides. */
function candidatesOf(policy: Guard, scope: Scope): Node[] {
  const names = matchedPods(policy, scope)
    .filter((pod) => !isFinished(pod) && !isDaemonPod(pod))
    .filter((pod) => comparePolicies(policy, governing('guardNode', pod, scope) ?? policy) <= 0)
    .flatMap((pod) => pod.spec.nodeName ?? []);
  return unique(names)
    .sort()
    .flatMap((name) => scope.view.get('Node', name) ?? []);
}

/** Which nodes each policy closes. They are decided together, because each closed node leaves less room for the rest. */
export function planGuards(policies: readonly Guard[], context: PolicyContext): Map<Guard, GuardPlan> {
  const plans = new Map(policies.map((policy) => [policy, { closed: [] as Node[], notes: [] as Note[] }]));
  // Nodes that are guarded already keep their turn.
  const candidates = [...plans]
    .flatMap(([policy, plan]) => candidatesOf(policy, context).map((node) => ({ policy, plan, node })))
    .sort((a, b) => Number(isGuarded(b.node)) - Number(isGuarded(a.node)));
  if (candidates.length === 0) return plans;
  const cluster = context.forkCluster();
  for (const node of context.view.list('Node')) if (reopened(node) !== node) cluster.put(reopened(node));
  for (const { policy, plan, node } of candidates) {
    const { maxNodes = DEFAULT_MAX_NODES, onNoRoom } = policy.spec.guardNode;
    const decline =
      plan.closed.length >= maxNodes
        ? { reason: 'TooManyNodes', message: `Not guarded: maxNodes allows ${maxNodes}.` }
        : onNoRoom !== 'Wait' && reasonToStayOpen(node, cluster, context);
    if (decline) plan.notes.push(noteOn(node, decline));
    else {
      plan.closed.push(node);
      cluster.put(withTaint(reopened(node), GUARD));
    }
  }
  return plans;
}
