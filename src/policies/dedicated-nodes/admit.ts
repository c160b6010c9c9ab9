import type { View } from '../../control/view.ts';
import type { Pod } from '../../kube/types/index.ts';
import { requiring, withSpec } from '../affinity.ts';
import type { PolicyContext } from '../context.ts';
import { ifItFits } from '../fit.ts';
import { enforcedWith } from '../matching.ts';
import { tolerating } from '../place/admit.ts';
import { isStranger, opensPool, type Pool, tolerationsOfPool } from './pools.ts';
import { mayReturn } from './residents.ts';

export function intoPool(pod: Pod, pool: Pool, view: View): Pod {
  const nodeSelector = { ...pod.spec.nodeSelector, ...pool.spec.dedicatedNodes.nodeSelector };
  return withSpec(tolerating(pod, tolerationsOfPool(pool, view)), { nodeSelector });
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

/** The taint keeps most strangers out, and affinity those that tolerate it. A resident stays in if it must. */
export function outOfOtherPools(pod: Pod, context: PolicyContext): Pod {
  const { view } = context;
  return enforcedWith(view, 'dedicatedNodes')
    .filter((pool) => opensPool(pod.spec.tolerations, pool, view) && isStranger(pod, pool, context))
    .reduce((result, pool) => {
      const barred = outOfPool(result, pool);
      return mayReturn(pod, pool, context) ? (ifItFits(barred, context) ?? result) : barred;
    }, pod);
}
