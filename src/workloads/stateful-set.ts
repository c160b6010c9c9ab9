import type { StatefulSet } from '../kube/types/index.ts';
import {
  REPLICAS,
  restartByAnnotation,
  SELECTOR,
  TEMPLATE,
  whyStopsFirst,
  withReplicasAt,
  withTemplateAt,
} from './common.ts';
import type { WorkloadKind } from './workload-kind.ts';

const CLAIMS = ['spec', 'volumeClaimTemplates'];

export const statefulSet: WorkloadKind<StatefulSet> = {
  ...withTemplateAt(TEMPLATE),
  ...withReplicasAt(REPLICAS),
  kind: 'StatefulSet',
  role: 'replicated',
  isStateful: true,
  immutable: [CLAIMS, SELECTOR, ['spec', 'serviceName'], ['spec', 'podManagementPolicy']],
  claimTemplates: ({ spec }) => spec.volumeClaimTemplates?.map((claim, i) => ({ path: [...CLAIMS, i], claim })) ?? [],
  rollout: {
    restart: restartByAnnotation,
    strategy: ({ spec }) => (spec.updateStrategy?.type === 'OnDelete' ? 'on-delete' : 'rolling'),
    limits: () => ({ surge: 0, unavailable: 1 }),
    whyStuck: () => 'A StatefulSet goes no further until that pod is Ready.',
    whyOutage: ({ kind, spec }) => whyStopsFirst(kind, spec.replicas ?? 1),
  },
};
