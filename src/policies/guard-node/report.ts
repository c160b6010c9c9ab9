import { isDaemonPod } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { countedNames, notesByWorkload, type Reporter } from '../capability.ts';
import { enforcedWith, isEnforced } from '../matching.ts';
import { shutOutDaemonSets } from '../node-taints.ts';
import { GUARD, planGuards, strandedByClosing, yieldsTo } from './plan.ts';

export const reportGuardNode: Reporter<'guardNode'> = (policy, pods, context) => {
  const { view } = context;
  const policies = [...enforcedWith(view, 'guardNode'), ...(isEnforced(policy) ? [] : [policy])];
  const { closed = [], notes = [] } = planGuards(policies, context).get(policy) ?? {};
  const cluster = context.forkCluster();
  const confined = closed.flatMap((node) => strandedByClosing(node, cluster, context, view.podsOn(node.metadata.name)));
  const fateOf = (pod: Pod): string => (yieldsTo(pod, policy, context) ? 'is let back in' : 'would stay Pending');
  const everywhere = { reason: 'DaemonSet', message: 'Guarding its pods would close every node.' };
  return {
    summary: `${isEnforced(policy) ? 'Guards' : 'Would guard'} ${countedNames(closed, 'node')}.`,
    notes: [
      ...notes,
      ...notesByWorkload(view, confined, (pod) => ({
        reason: 'NowhereToGo',
        message: `It fits on no node but ${pod.spec.nodeName}, so its next pod ${fateOf(pod)}.`,
      })),
      ...shutOutDaemonSets(view, closed, GUARD),
      ...notesByWorkload(view, pods.filter(isDaemonPod), () => everywhere),
    ],
  };
};
