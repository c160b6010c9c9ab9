import type { Reply } from '../control/writes.ts';
import { isDaemonPod } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import type { PolicyContext } from './context.ts';
import { intoPool, outOfOtherPools } from './dedicated-nodes/admit.ts';
import { besideGuarded } from './guard-node/admit.ts';
import { has, policiesFor } from './matching.ts';
import { notOverruled, withPlace } from './place/admit.ts';
import { withNamespaceSelector } from './place/namespace-selector.ts';

/** Everything that decides where a new pod may run, but for the passing exclusions of retries and evictions. */
export function withPlacement(pod: Pod, context: PolicyContext): Reply<Pod> {
  const policies = policiesFor(pod, context);
  const dedicating = policies.find((policy) => has(policy, 'dedicatedNodes'));
  const hasItsNode = isDaemonPod(pod) || Boolean(pod.spec.nodeName);
  const joinsPool = !isDaemonPod(pod) && (!hasItsNode || dedicating?.spec.dedicatedNodes.failurePolicy === 'Fail');
  // The winner goes last, so that its values stand.
  let placed = policies.reduceRight((result, policy, rank) => {
    const pooled = policy === dedicating && joinsPool ? intoPool(result, dedicating, context.view) : result;
    const earlier = policies.slice(0, rank).flatMap(({ spec }) => spec.place ?? []);
    return has(policy, 'place') ? withPlace(pooled, notOverruled(policy.spec.place, earlier), context.view) : pooled;
  }, pod);
  if (hasItsNode) return { ok: true, object: placed };
  if (policies.some(({ spec }) => spec.guardNode)) placed = besideGuarded(placed, context.view);
  return withNamespaceSelector(outOfOtherPools(placed, context), context);
}
