import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { type Decline, notesByWorkload, type Reporter } from '../capability.ts';
import { isEnforced } from '../matching.ts';
import { secondsOf } from './tolerations.ts';

function caveat(pod: Pod): Decline | undefined {
  if (isDaemonPod(pod)) return { reason: 'DaemonSet', message: 'Its pods have no other node to go to.' };
  if (controllerOf(pod)?.kind !== 'StatefulSet') return undefined;
  const message = 'Its pod is evicted sooner, but replaced only once the node is deleted or marked out of service.';
  return { reason: 'StatefulSet', message };
}

export const reportFailover: Reporter<'failover'> = (policy, pods, { view }) => {
  const count = counted(
    countOf(pods, (pod) => !isDaemonPod(pod)),
    'pod',
  );
  return {
    summary: `${isEnforced(policy) ? 'Evicts' : 'Would evict'} ${count} ${secondsOf(policy)}s after a dead node is noticed.`,
    notes: notesByWorkload(view, pods, caveat),
  };
};
