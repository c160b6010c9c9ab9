import { unique } from '../../collections/lists.ts';
import { type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { event, type Writes } from '../../control/writes.ts';
import { isDaemonPod, isFinished } from '../../kube/pods.ts';
import { withTaint } from '../../kube/taints.ts';
import type { Node, Pod, Taint } from '../../kube/types/index.ts';
import { bringTo, outcomeOf } from '../capability.ts';
import type { Scope } from '../context.ts';
import { GUARD_ANNOTATION, GUARD_TAINT, hasMark, withAnnotations } from '../marks.ts';
import { enforcedWith, governing, matchedPods, type PolicyWith } from '../matching.ts';
import { findTaint, withoutTaint } from '../node-taints.ts';
import { differs, isSelectedFor, nodeDiffers, onPolicyChange, policiesWith, versionsOf } from '../triggers.ts';

export const GUARD: Taint = { key: GUARD_TAINT, effect: 'NoSchedule' };
const DEFAULT_MAX_NODES = 5;
/** A guarded node empties out, which invites both autoscalers to remove it. */
const KEEP_NODE = ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'karpenter.sh/do-not-disrupt'];
/** The cap spans nodes, so all of them are decided together. */
const ALL_NODES = ['nodes'];

/** The nodes of these pods, split at the policy's cap. Those that are guarded already keep their turn. */
export function nodesToGuard(
  policy: PolicyWith<'guardNode'>,
  pods: readonly Pod[],
  view: View,
): { within: Node[]; beyond: Node[] } {
  const names = unique(pods.flatMap((pod) => (isFinished(pod) || isDaemonPod(pod) ? [] : (pod.spec.nodeName ?? []))));
  const nodes = names
    .sort()
    .flatMap((name) => view.get('Node', name) ?? [])
    .sort((a, b) => Number(isGuarded(b)) - Number(isGuarded(a)));
  const cap = policy.spec.guardNode.maxNodes ?? DEFAULT_MAX_NODES;
  return { within: nodes.slice(0, cap), beyond: nodes.slice(cap) };
}

function isGuarded(node: Node): boolean {
  return hasMark(node, GUARD_ANNOTATION) || findTaint(node, GUARD_TAINT) !== undefined;
}

/** The annotations that we added, as opposed to found. */
function addedTo(node: Node): string[] {
  const added = node.metadata.annotations?.[GUARD_ANNOTATION]?.split(',') ?? [];
  return KEEP_NODE.filter((key) => added.includes(key));
}

function guarded(node: Node): Node {
  const added = KEEP_NODE.filter((key) => addedTo(node).includes(key) || !hasMark(node, key));
  return withAnnotations(findTaint(node, GUARD_TAINT) ? node : withTaint(node, GUARD), {
    ...Object.fromEntries(added.filter((key) => !hasMark(node, key)).map((key) => [key, 'true'])),
    [GUARD_ANNOTATION]: added.join(','),
  });
}

export function unguarded(node: Node): Node {
  if (!isGuarded(node)) return node;
  const removed = Object.fromEntries([...addedTo(node), GUARD_ANNOTATION].map((key) => [key, undefined]));
  return withAnnotations(withoutTaint(node, GUARD_TAINT), removed);
}

export const guardNodes: Reconciler<Scope> = {
  name: 'guard-node',
  triggers: [
    on('Pod', (change, view) =>
      versionsOf(change).some((pod) => pod.spec.nodeName && isSelectedFor('guardNode', pod, view)) &&
      differs(change, (pod) => [pod.spec.nodeName, pod.metadata.labels, isFinished(pod)])
        ? ALL_NODES
        : [],
    ),
    on('Node', (change, view) =>
      (versionsOf(change).some(isGuarded) || policiesWith('guardNode', view).length > 0) && nodeDiffers(change)
        ? ALL_NODES
        : [],
    ),
    ...onPolicyChange('guardNode', () => ALL_NODES),
  ],
  *reconcile(_, scope): Writes<Outcome> {
    const { view } = scope;
    const guards = new Map<Node, string>();
    for (const policy of enforcedWith(view, 'guardNode')) {
      const pods = matchedPods(policy, scope).filter((pod) => governing('guardNode', pod, scope) === policy);
      for (const node of nodesToGuard(policy, pods, view).within) guards.set(node, policy.metadata.name);
    }
    let success = true;
    for (const node of view.list('Node')) {
      const policy = guards.get(node);
      if (!(yield* bringTo(node, policy ? guarded(node) : unguarded(node)))) success = false;
      else if (policy && !isGuarded(node))
        yield event(
          node,
          'Guarded',
          `${node.metadata.name} is closed to new pods, for a pod of PlacementPolicy ${policy}`,
        );
      else if (!policy && isGuarded(node))
        yield event(node, 'Unguarded', `${node.metadata.name} is open to new pods again`);
    }
    return outcomeOf(success);
  },
};
