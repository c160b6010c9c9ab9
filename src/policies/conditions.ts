import { updateStatus, type Writes } from '../control/writes.ts';
import { findCondition, withCondition } from '../kube/objects.ts';
import { formatTimestamp, SECOND } from '../kube/time.ts';
import type { Condition, KubeObject } from '../kube/types/index.ts';
import { type Decline, succeeded } from './capability.ts';
import type { Scope } from './context.ts';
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

const NO_OPERATOR: Decline = {
  reason: 'NoOperator',
  message: 'No Stowage operator is running, so nothing acts on this.',
};

export function isUnattended(object: PlacementPolicy | Headroom | undefined): boolean {
  return object !== undefined && findCondition(object, 'Ready')?.reason === NO_OPERATOR.reason;
}

/** Has every policy and Headroom say that the operator has gone. Returns those that could not be told. */
export function* reportNoOperator({ view, now }: Scope): Writes<KubeObject[]> {
  const left: KubeObject[] = [];
  for (const object of [...view.list('PlacementPolicy'), ...view.list('Headroom')]) {
    if (isUnattended(object)) continue;
    const conditions = withCondition(object.status?.conditions, conditionFor(object, 'Ready', false, NO_OPERATOR, now));
    if (!succeeded(yield* updateStatus({ ...object, status: { ...object.status, conditions } }))) left.push(object);
  }
  return left;
}
