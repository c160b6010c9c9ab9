import { shareOf } from '../kube/quantity.ts';
import type { DaemonSet } from '../kube/types/index.ts';
import { restartByAnnotation, rollingWithin, SELECTOR, TEMPLATE, whyStopsFirst, withTemplateAt } from './common.ts';
import type { WorkloadKind } from './workload-kind.ts';

/** Both round up, and a DaemonSet either surges or stops old pods first, never both. */
function limits({ spec, status }: DaemonSet): { surge: number; unavailable: number } {
  const { maxSurge = 0, maxUnavailable = 1 } = spec.updateStrategy?.rollingUpdate ?? {};
  const nodes = Math.max(1, status?.desiredNumberScheduled ?? 1);
  return { surge: shareOf(maxSurge, nodes, 'up'), unavailable: shareOf(maxUnavailable, nodes, 'up') };
}

export const daemonSet: WorkloadKind<DaemonSet> = {
  ...withTemplateAt(TEMPLATE),
  kind: 'DaemonSet',
  role: 'daemon',
  immutable: [SELECTOR],
  replicas: ({ status }) => status?.desiredNumberScheduled,
  rollout: {
    restart: restartByAnnotation,
    strategy: ({ spec }) => (spec.updateStrategy?.type === 'OnDelete' ? 'on-delete' : 'rolling'),
    limits,
    whyStuck: (_, set) =>
      limits(set).surge > 0
        ? 'With maxSurge, the old pod on that node stays until the new one is Ready.'
        : 'No other node is updated until that one is.',
    whyOutage: ({ kind, status }) => whyStopsFirst(kind, status?.desiredNumberScheduled),
    isUnfinished: ({ status }) => status?.updatedNumberScheduled !== status?.desiredNumberScheduled,
    withLimits: (written, wanted) => rollingWithin(written, 'updateStrategy', wanted),
  },
};
