import type { ReplicaSet } from '../kube/types/index.ts';
import { REPLICAS, SELECTOR, TEMPLATE, withReplicasAt, withTemplateAt } from './common.ts';
import type { WorkloadKind } from './workload-kind.ts';

export const replicaSet: WorkloadKind<ReplicaSet> = {
  ...withTemplateAt(TEMPLATE),
  ...withReplicasAt(REPLICAS),
  kind: 'ReplicaSet',
  role: 'replicated',
  immutable: [SELECTOR],
};
