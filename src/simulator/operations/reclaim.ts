import { isActive } from '../../kube/pods.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { autoscalerOf } from '../autoscaling/autoscalers.ts';
import { disrupt } from '../eviction.ts';
import { groupOfNode } from '../node-groups/nodes.ts';
import type { World } from '../world.ts';
import { isDrainable, startDrain } from './drain.ts';

/** The cloud announces that it takes a spot node back, and does so when the notice has run out. */
export function reclaimNode(world: World, node: Node, given?: number): void {
  const { name } = node.metadata;
  const { spot } = world.view.platform.provider;
  const notice = given ?? spot.notice;
  world.emit(node, 'SpotReclaimed', `${name} is reclaimed, with ${formatDuration(notice)} of notice`, true);
  const group = groupOfNode(world, node);
  if (group) autoscalerOf(group).onSpotNotice?.(world, node);
  startDrain(world, node, world.now + notice);
  if (spot.honoursBudgets) return;
  // The kubelet stops the pods itself, and keeps half of the notice for the critical ones.
  for (const pod of world.view.podsOn(name).filter((each) => isActive(each) && isDrainable(each))) {
    world.emit(
      pod,
      'NodeShutdown',
      `${pod.metadata.name} is stopped by the kubelet of ${name}, whatever its budget`,
      true,
    );
    world.perform(disrupt(pod, world.now, 'TerminationByKubelet', Math.ceil(notice / 2 / SECOND)));
  }
}
