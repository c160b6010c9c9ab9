import { CUSTOM_RESOURCES } from '../../../workloads/kinds.ts';
import { CLUSTER_RULES } from './cluster.ts';
import { META_RULES, type Rules } from './common.ts';
import { rulesFor } from './custom-resources.ts';
import { KARPENTER_RULES } from './karpenter.ts';
import { POD_RULES } from './pods.ts';
import { SCHEDULING_RULES } from './scheduling.ts';
import { WORKLOAD_RULES } from './workloads.ts';

export const RULES: ReadonlyMap<string, Rules[string]> = new Map(
  Object.entries({
    ...META_RULES,
    ...SCHEDULING_RULES,
    ...POD_RULES,
    ...WORKLOAD_RULES,
    ...CLUSTER_RULES,
    ...KARPENTER_RULES,
    ...rulesFor([...CUSTOM_RESOURCES.values()]),
  }),
);
