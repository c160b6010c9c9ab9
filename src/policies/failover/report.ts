import { countOf } from '../../collections/lists.ts';
import { counted } from '../../collections/words.ts';
import type { Pod } from '../../kube/types/index.ts';
import { type Decline, notesByWorkload, type Reporter } from '../capability.ts';
import { isEnforced } from '../matching.ts';
import { reasonNotToHurry, secondsOf, staysForEver } from './tolerations.ts';

const STAYS: Decline = {
  reason: 'ToleratesForEver',
  message: 'It tolerates a dead node with no limit, and keeps that.',
};

export const reportFailover: Reporter<'failover'> = (policy, pods, { view }) => {
  const caveat = (pod: Pod): Decline | undefined =>
    reasonNotToHurry(pod, view) ?? (staysForEver(pod) ? STAYS : undefined);
  const count = counted(
    countOf(pods, (pod) => !caveat(pod)),
    'pod',
  );
  return {
    summary: `${isEnforced(policy) ? 'Evicts' : 'Would evict'} ${count} ${secondsOf(policy)}s after a dead node is noticed.`,
    notes: notesByWorkload(view, pods, caveat),
  };
};
