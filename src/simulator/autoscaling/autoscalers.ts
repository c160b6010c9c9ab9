import type { NodeGroup } from '../node-groups/schema.ts';
import type { Autoscaler } from './autoscaler.ts';
import { clusterAutoscaler } from './cluster-autoscaler.ts';
import { karpenter } from './karpenter.ts';

export function autoscalerOf({ status }: NodeGroup): Autoscaler {
  return status?.karpenter ? karpenter : clusterAutoscaler;
}
