import { listed } from '../collections/words.ts';
import type { View } from '../control/view.ts';
import { selectsNode } from '../kube/selectors.ts';
import { isTolerated, taintsOf, withTaints } from '../kube/taints.ts';
import type { DaemonSet, Node, Taint } from '../kube/types/index.ts';
import { type Note, noteOn } from './capability.ts';
import { DEDICATED_TAINT, GUARD_TAINT } from './marks.ts';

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
    if (isTolerated(taint, daemonSet.spec.template.spec.tolerations)) return [];
    const names = nodes.filter((node) => wantsNode(daemonSet, node)).map(({ metadata }) => metadata.name);
    const message = `It gets no new pod on ${listed(names)}, so its next rollout leaves none there. Add a toleration for ${taint.key} to its template.`;
    return names.length > 0 ? [noteOn(daemonSet, { reason: 'DaemonSetShutOut', message })] : [];
  });
}
