import { unique } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { isEqual } from '../../kube/json.ts';
import { isActive, isDaemonPod } from '../../kube/pods.ts';
import { hasLabels } from '../../kube/selectors.ts';
import { isTolerated } from '../../kube/taints.ts';
import type { Node, Pod, Taint, Toleration } from '../../kube/types/index.ts';
import type { Scope } from '../context.ts';
import { DEDICATED_ANNOTATION, DEDICATED_TAINT, hasMark } from '../marks.ts';
import { enforcedWith, governing, has, mayTouch, type PolicyWith, policiesFor } from '../matching.ts';
import { findTaint } from '../node-taints.ts';
import { mainPodOf } from '../stage-init/stages.ts';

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

/**
 * Every taint that a node of the pool may carry. The pool's own definition may have put one there under any value,
 * and we never rename that. A node that is yet to come will most likely carry the name of one of the policies.
 */
export function taintsOfPool(pool: Pool, view: View): Taint[] {
  const names = enforcedWith(view, 'dedicatedNodes')
    .filter((other) => isSamePool(other, pool))
    .map(({ metadata }) => metadata.name);
  const found = view.list('Node').flatMap((node) => {
    const taint = findTaint(node, DEDICATED_TAINT);
    const isTheirs = taint && !hasMark(node, DEDICATED_ANNOTATION) && isInPool(node, pool);
    return isTheirs ? (taint.value ?? '') : [];
  });
  return unique([...names, pool.metadata.name, ...found]).map((value) => ({
    key: DEDICATED_TAINT,
    value,
    effect: 'NoSchedule',
  }));
}

export function tolerationsOfPool(pool: Pool, view: View): Toleration[] {
  return taintsOfPool(pool, view).map((taint) => ({ ...taint, operator: 'Equal' }));
}

export function opensPool(tolerations: readonly Toleration[] | undefined, pool: Pool, view: View): boolean {
  // Most pods have no toleration that could match, and are spared the look at every node.
  const isPossible = tolerations?.some(({ key }) => !key || key === DEDICATED_TAINT);
  return Boolean(isPossible) && taintsOfPool(pool, view).some((taint) => isTolerated(taint, tolerations));
}

/** Only a policy lets a pod into a pool: a toleration that the pod brings along is anyone's to write. */
export function isStranger(pod: Pod, pool: Pool, scope: Scope): boolean {
  return (
    mayTouch(pool, pod, scope) &&
    !policiesFor(pod, scope).some(
      (policy) =>
        (has(policy, 'dedicatedNodes') && isSamePool(policy, pool)) ||
        opensPool(policy.spec.place?.tolerations, pool, scope.view),
    )
  );
}

function isGenuineStage(pod: Pod, scope: Scope): boolean {
  const main = mainPodOf(pod, scope.view);
  return main !== undefined && governing('stageInit', main, scope) !== undefined;
}

export function strangersOn(node: Node, pool: Pool, scope: Scope): Pod[] {
  return scope.view
    .podsOn(node.metadata.name)
    .filter((pod) => isActive(pod) && !isDaemonPod(pod) && isStranger(pod, pool, scope) && !isGenuineStage(pod, scope));
}

export function strangersIn(pool: Pool, scope: Scope): Pod[] {
  return nodesOfPool(pool, scope.view)
    .filter((node) => isSamePool(poolOfNode(node, scope.view) ?? pool, pool))
    .flatMap((node) => strangersOn(node, pool, scope));
}

/** Whether `evictOthers` wants the pod off its node. */
export function isLeavingPool(pod: Pod, scope: Scope): boolean {
  const node = scope.view.get('Node', pod.spec.nodeName ?? '');
  return enforcedWith(scope.view, 'dedicatedNodes').some(
    (pool) => pool.spec.dedicatedNodes.evictOthers && node && isInPool(node, pool) && isStranger(pod, pool, scope),
  );
}
