import { listed } from '../collections/words.ts';
import type { View } from '../control/view.ts';
import { selectsNode } from '../kube/selectors.ts';
import { isTolerated, taintsOf, withTaints } from '../kube/taints.ts';
import type { DaemonSet, Node, Taint } from '../kube/types/index.ts';
import { type Note, noteOn } from './capability.ts';
import { DEDICATED_ANNOTATION, DEDICATED_TAINT, GUARD_TAINT, hasMark } from './marks.ts';

export function findTaint(node: Node, key: string): Taint | undefined {
  return taintsOf(node).find((taint) => taint.key === key && taint.effect === 'NoSchedule');
}

export function withoutTaint(node: Node, key: string): Node {
  const found = findTaint(node, key);
  if (!found) return node;
  return withTaints(
    node,
    taintsOf(node).filter((taint) => taint !== found),
  );
}

/** The node without the taints that we put there. One that came with the node has no mark, and is not ours. */
export function withoutOurTaints(node: Node): Node {
  return withoutTaint(hasMark(node, DEDICATED_ANNOTATION) ? withoutTaint(node, DEDICATED_TAINT) : node, GUARD_TAINT);
}

export function hasOurTaint(node: Node): boolean {
  return withoutOurTaints(node) !== node;
}

/** Taints that come and go with a node's health, a drain or a guarded pod, and say nothing of what the node is for. */
export function isPassing({ key, effect }: Taint): boolean {
  return effect === 'PreferNoSchedule' || key === GUARD_TAINT || key.startsWith('node.kubernetes.io/');
}

/** Whether the DaemonSet would have a pod on the node, were it not for our taints. */
export function wantsNode({ spec: { template } }: DaemonSet, node: Node): boolean {
  return (
    selectsNode(template.spec, node) &&
    taintsOf(node).every(
      (taint) => isPassing(taint) || taint.key === DEDICATED_TAINT || isTolerated(taint, template.spec.tolerations),
    )
  );
}

/** The DaemonSet controller goes by the template, so a toleration added to its pods would not help. */
export function shutOutDaemonSets(view: View, nodes: readonly Node[], taint: Taint): Note[] {
  return view.list('DaemonSet').flatMap((daemonSet) => {
    const { tolerations } = daemonSet.spec.template.spec;
    const closed = nodes.filter(
      (node) => wantsNode(daemonSet, node) && !isTolerated(findTaint(node, taint.key) ?? taint, tolerations),
    );
    if (closed.length === 0) return [];
    const isServed = closed.every((node) => !findTaint(withoutOurTaints(node), taint.key));
    const names = listed(closed.map(({ metadata }) => metadata.name));
    const message = `Its controller makes no pod on ${names}${isServed ? ', so the operator does' : ''}. Add a toleration for ${taint.key} to its template.`;
    return [noteOn(daemonSet, { reason: 'DaemonSetShutOut', message })];
  });
}
