import { formatDuration } from '../../kube/time.ts';
import { gracePeriodOf } from '../../simulator/autoscaling/karpenter/termination.ts';
import { groupOfNode } from '../../simulator/node-groups/nodes.ts';
import type { World } from '../../simulator/world.ts';

/** What those who replace this node will do about a drain that cannot finish, as a sentence. */
export function whatFollowsBlockedDrain(world: World, name: string): string | undefined {
  const node = world.view.get('Node', name);
  if (!node || !groupOfNode(world, node)?.status?.karpenter) return world.view.platform.provider.afterBlockedDrain;
  const gracePeriod = gracePeriodOf(world, node);
  return Number.isFinite(gracePeriod)
    ? `When the node drifts or expires, Karpenter waits ${formatDuration(gracePeriod)} and then deletes the pod.`
    : 'Karpenter does not replace that node for drift, and hangs on it when it expires.';
}
