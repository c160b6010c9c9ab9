import type { View } from '../../control/view.ts';
import { isTolerated } from '../../kube/taints.ts';
import type { Pod } from '../../kube/types/index.ts';
import { requiring, withSpec } from '../affinity.ts';
import type { Scope } from '../context.ts';
import { enforcedWith } from '../matching.ts';
import { tolerating } from '../place/admit.ts';
import { isStranger, type Pool, taintOfPool, tolerationOfPool } from './pools.ts';

export function intoPool(pod: Pod, pool: Pool, view: View): Pod {
  const nodeSelector = { ...pod.spec.nodeSelector, ...pool.spec.dedicatedNodes.nodeSelector };
  return withSpec(tolerating(pod, [tolerationOfPool(pool, view)]), { nodeSelector });
}

/** A node is outside the pool when any one of the labels differs. */
export function outOfPool(pod: Pod, { spec }: Pool): Pod {
  return requiring(
    pod,
    Object.entries(spec.dedicatedNodes.nodeSelector).map(([key, value]) => ({
      matchExpressions: [{ key, operator: 'NotIn', values: [value] }],
    })),
  );
}

/** The taint keeps most strangers out. Those that tolerate it are kept out by affinity. */
export function outOfOtherPools(pod: Pod, scope: Scope): Pod {
  return enforcedWith(scope.view, 'dedicatedNodes')
    .filter((pool) => isTolerated(taintOfPool(pool, scope.view), pod.spec.tolerations) && isStranger(pod, pool, scope))
    .reduce(outOfPool, pod);
}
