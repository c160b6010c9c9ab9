import type { Pod } from '../kube/types/index.ts';
import { withTemplateAt } from './common.ts';
import type { WorkloadKind } from './workload-kind.ts';

/** A pod with no controller is its own template. */
export const pod: WorkloadKind<Pod> = {
  ...withTemplateAt([]),
  kind: 'Pod',
  role: 'bare',
  immutable: [['spec']],
  replicas: () => undefined,
};
