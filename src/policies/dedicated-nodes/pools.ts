import type { View } from '../../control/view.ts';
import { isEqual } from '../../kube/json.ts';
import { hasLabels } from '../../kube/selectors.ts';
import { isTolerated } from '../../kube/taints.ts';
import type { Node, Pod, Taint, Toleration } from '../../kube/types/index.ts';
import type { Scope } from '../context.ts';
import { DEDICATED_TAINT } from '../marks.ts';
import { enforcedWith, has, mayTouch, type PolicyWith, policiesFor } from '../matching.ts';

export type Pool = PolicyWith<'dedicatedNodes'>;

export function isInPool(node: Node, { spec }: Pool): boolean {
  return hasLabels(node.metadata.labels, spec.dedicatedNodes.nodeSelector);
}

export function nodesOfPool(pool: Pool, view: View): Node[] {
  return view.list('Node').filter((node) => isInPool(node, pool));
}

/** The policy whose taint the node gets. */
export function poolOfNode(node: Node, view: View): Pool | undefined {
  return enforcedWith(view, 'dedicatedNodes').find((pool) => isInPool(node, pool));
}

export function isSamePool(a: Pool, b: Pool): boolean {
  return isEqual(a.spec.dedicatedNodes.nodeSelector, b.spec.dedicatedNodes.nodeSelector);
}

/** Policies with the same nodeSelector share a pool, which takes the name of the first. */
export function taintOfPool(pool: Pool, view: View): Taint {
  const first = enforcedWith(view, 'dedicatedNodes').find((other) => isSamePool(other, pool)) ?? pool;
  return { key: DEDICATED_TAINT, value: first.metadata.name, effect: 'NoSchedule' };
}

export function tolerationOfPool(pool: Pool, view: View): Toleration {
  return { ...taintOfPool(pool, view), operator: 'Equal' };
}

/** Only a policy lets a pod into a pool: a toleration that the pod brings along is anyone's to write. */
export function isStranger(pod: Pod, pool: Pool, scope: Scope): boolean {
  const taint = taintOfPool(pool, scope.view);
  return (
    mayTouch(pool, pod, scope) &&
    !policiesFor(pod, scope).some(
      (policy) =>
        (has(policy, 'dedicatedNodes') && isSamePool(policy, pool)) ||
        isTolerated(taint, policy.spec.place?.tolerations),
    )
  );
}
