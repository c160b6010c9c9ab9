import { isDaemonPod } from '../../kube/pods.ts';
import { countedNames, noteOn, notesByWorkload, type Reporter } from '../capability.ts';
import { isEnforced } from '../matching.ts';
import { shutOutDaemonSets } from '../node-taints.ts';
import { GUARD, nodesToGuard } from './guard-nodes.ts';

export const reportGuardNode: Reporter<'guardNode'> = (policy, pods, { view }) => {
  const { within, beyond } = nodesToGuard(policy, pods, view);
  const capped = { reason: 'TooManyNodes', message: `Not guarded: maxNodes allows ${within.length}.` };
  const everywhere = { reason: 'DaemonSet', message: 'Guarding its pods would close every node.' };
  return {
    summary: `${isEnforced(policy) ? 'Guards' : 'Would guard'} ${countedNames(within, 'node')}.`,
    notes: [
      ...beyond.map((node) => noteOn(node, capped)),
      ...shutOutDaemonSets(view, within, GUARD),
      ...notesByWorkload(view, pods.filter(isDaemonPod), () => everywhere),
    ],
  };
};
