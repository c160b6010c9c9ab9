import { InputError } from '../../kube/errors.ts';
import type { Node } from '../../kube/types/index.ts';
import { groupOfNode } from '../node-groups/nodes.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import type { World } from '../world.ts';
import { type Autoscaler, keptBy } from './autoscaler.ts';
import { clusterAutoscaler } from './cluster-autoscaler/index.ts';
import { REMOVALS } from './cluster-autoscaler/node-removal.ts';
import { karpenter } from './karpenter/index.ts';
import { TERMINATIONS } from './karpenter/termination.ts';

export const AUTOSCALERS: readonly Autoscaler[] = [karpenter, clusterAutoscaler];

export function autoscalerOf({ status }: NodeGroup): Autoscaler {
  return status?.karpenter ? karpenter : clusterAutoscaler;
}

/** Has the autoscaler judge the node now, and remove it without the usual wait if nothing keeps it. */
export function scaleDownNow(world: World, node: Node): void {
  const { name } = node.metadata;
  const group = groupOfNode(world, node);
  if (!group?.spec.autoscale) throw new InputError(`${name} is in no group that autoscales`);
  if (world.memory(REMOVALS).has(name) || world.memory(TERMINATIONS).has(name)) return;
  const autoscaler = autoscalerOf(group);
  const stay = (why: string): void => world.emit(node, 'ScaleDownBlocked', `${name} stays: ${why}`);
  const candidate = autoscaler.consider(world, group, node);
  if ('kept' in candidate) {
    stay(candidate.why);
    return;
  }
  const [blocker] = candidate.blockers;
  const move = blocker ? keptBy(blocker) : autoscaler.relocate(world, candidate);
  if ('kept' in move) stay(move.why);
  else autoscaler.remove(world, candidate, move);
}
