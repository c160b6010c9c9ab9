import { type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import { event, type Writes } from '../../control/writes.ts';
import { isFinished } from '../../kube/pods.ts';
import { withTaint } from '../../kube/taints.ts';
import { SECOND } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { bringTo, outcomeOf } from '../capability.ts';
import type { PolicyContext } from '../context.ts';
import { GUARD_ANNOTATION, GUARD_TAINT, hasMark, withAnnotations } from '../marks.ts';
import { enforcedWith } from '../matching.ts';
import { findTaint, withoutTaint } from '../node-taints.ts';
import { differs, isSelectedFor, nodeDiffers, onPolicyChange, policiesWith, versionsOf } from '../triggers.ts';
import { GUARD, isGuarded, planGuards } from './plan.ts';

/** A guarded node empties out, which invites both autoscalers to remove it. */
const KEEP_NODE = ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'karpenter.sh/do-not-disrupt'];
/** The cap spans nodes, so all of them are decided together. */
const ALL_NODES = ['nodes'];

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

export const guardNodes: Reconciler<PolicyContext> = {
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
  *reconcile(_, context): Writes<Outcome> {
    const { view } = context;
    const plans = [...planGuards(enforcedWith(view, 'guardNode'), context)];
    const guards = new Map(plans.flatMap(([{ metadata }, { closed }]) => closed.map((node) => [node, metadata.name])));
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
    // Room that comes free elsewhere may make it safe to close a node, and wakes nobody.
    const isWaiting = plans.some(([, { notes }]) => notes.some(({ reason }) => reason === 'WouldStrand'));
    return success && isWaiting ? { next: 'poll', every: 30 * SECOND } : outcomeOf(success);
  },
};
