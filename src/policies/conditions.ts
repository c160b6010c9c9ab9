import { findCondition } from '../kube/objects.ts';
import { formatTimestamp, SECOND } from '../kube/time.ts';
import type { Condition } from '../kube/types/index.ts';
import type { Decline } from './capability.ts';
import type { Headroom, PlacementPolicy } from './schema.ts';

export function conditionFor(
  object: PlacementPolicy | Headroom,
  type: string,
  holds: boolean,
  { reason, message }: Decline,
  now: number,
): Condition {
  const status = holds ? 'True' : 'False';
  const former = findCondition(object, type);
  const lastTransitionTime =
    former?.status === status ? former.lastTransitionTime : formatTimestamp(now - (now % SECOND));
  return { type, status, reason, message, observedGeneration: object.metadata.generation, lastTransitionTime };
}
