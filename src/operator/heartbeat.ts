import { DONE, type Outcome, RETRY, type Reconciler, wakeAt } from '../control/reconciler.ts';
import { updateStatus, type Writes } from '../control/writes.ts';
import type { Identity } from '../kube/identity.ts';
import { identityOf } from '../kube/objects.ts';
import { formatTimestamp, parseTimestamp, SECOND } from '../kube/time.ts';
import type { Headroom, PlacementPolicy } from '../policies/schema.ts';

const PERIOD = 30 * SECOND;

/** An operator that has crashed cannot say so. A time that stops advancing can, and `kubectl get` shows its age. */
export const heartbeat: Reconciler = {
  name: 'heartbeat',
  triggers: (['PlacementPolicy', 'Headroom'] as const).map((kind) => ({
    kind,
    keys: ({ before, after }) =>
      after && (!before || !(after as Headroom).status?.operatorSeenAt) ? [identityOf(after)] : [],
  })),
  *reconcile(identity: Identity, { view, now }): Writes<Outcome> {
    const object = view.find(identity) as PlacementPolicy | Headroom | undefined;
    // The first status is its own reconciler's to write, so that nobody ever reads one with nothing else in it.
    if (!object?.status) return DONE;
    const seenAt = parseTimestamp(object.status.operatorSeenAt) ?? 0;
    if (Math.abs(now - seenAt) < PERIOD) return wakeAt(seenAt + PERIOD);
    const operatorSeenAt = formatTimestamp(now - (now % SECOND));
    const reply = yield* updateStatus({ ...object, status: { ...object.status, operatorSeenAt } });
    return reply.ok ? wakeAt(now + PERIOD) : RETRY;
  },
};
