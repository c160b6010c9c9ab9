import { counted } from '../../collections/words.ts';
import type { View } from '../../control/view.ts';
import { TEMPLATE_HASH_LABEL } from '../../kube/pods.ts';
import type { Deployment } from '../../kube/types/index.ts';
import {
  REPLICAS,
  restartByAnnotation,
  rollingWithin,
  SELECTOR,
  showLimit,
  TEMPLATE,
  withReplicasAt,
  withTemplateAt,
} from '../common.ts';
import type { WorkloadKind } from '../workload-kind.ts';
import { generationsOf } from './generations.ts';
import { availableOf, rolloutLimits } from './plan.ts';

function recreates({ spec }: Deployment): boolean {
  return spec.strategy?.type === 'Recreate';
}

function whyStuck(view: View, workload: Deployment): string {
  if (recreates(workload)) return 'Recreate has already stopped the old pods.';
  if (generationsOf(view, workload).old.every((replicaSet) => availableOf(replicaSet) === 0))
    return 'The old pods are gone.';
  const { replicas = 1, strategy } = workload.spec;
  const { unavailable } = rolloutLimits(workload);
  const limit = showLimit(strategy?.rollingUpdate?.maxUnavailable ?? 0, replicas, unavailable);
  return `No ${unavailable === 0 ? 'old pod may stop first' : 'more old pods may stop'}: maxUnavailable is ${limit}.`;
}

function whyOutage(workload: Deployment): string {
  if (recreates(workload)) return 'The Recreate strategy stops every old pod before it starts a new one';
  const { replicas = 1, strategy } = workload.spec;
  const { maxUnavailable = 0 } = strategy?.rollingUpdate ?? {};
  const { unavailable } = rolloutLimits(workload);
  const setting =
    typeof maxUnavailable === 'string' && Number.parseInt(maxUnavailable, 10) * replicas < 100
      ? 'maxSurge is 0'
      : `maxUnavailable is ${showLimit(maxUnavailable, replicas, unavailable)}`;
  const some = `${unavailable < replicas ? '' : 'all '}${counted(unavailable, 'pod')}`;
  return `${setting}, so ${replicas === 1 ? 'its only pod' : some} may stop before a new one is Ready`;
}

export const deployment: WorkloadKind<Deployment> = {
  ...withTemplateAt(TEMPLATE),
  ...withReplicasAt(REPLICAS),
  kind: 'Deployment',
  role: 'replicated',
  immutable: [SELECTOR],
  rollout: {
    restart: restartByAnnotation,
    strategy: (workload) => (workload.spec.paused ? 'paused' : recreates(workload) ? 'recreate' : 'rolling'),
    limits: rolloutLimits,
    whyStuck,
    whyOutage,
    withLimits: (written, limits) => rollingWithin(written, 'strategy', limits),
    toRecreate: [{ path: ['spec', 'strategy'], value: { type: 'Recreate' } }],
    revisionLabel: TEMPLATE_HASH_LABEL,
  },
};
