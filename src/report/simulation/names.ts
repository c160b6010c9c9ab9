import type { WorkloadName } from '../../control/workloads.ts';

/** `deployment/web`, with its namespace unless that is the default one. */
export function titleOf({ namespace, workload }: WorkloadName): string {
  return namespace === 'default' ? workload : `${workload} in ${namespace}`;
}
