import { setTimeout as sleep } from 'node:timers/promises';
import { remove, type Writes } from '../control/writes.ts';
import { SECOND } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { PolicyContext } from '../policies/index.ts';
import { type Leftover, undoAll } from '../policies/undo.ts';
import type { Cache } from './cache.ts';
import { secretIn } from './credentials.ts';
import { leaseIn } from './election.ts';
import { isOurs, NAME } from './names.ts';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from './resources.ts';
import { drive, type Perform } from './writer.ts';

const MOST_ROUNDS = 8;
const BETWEEN_ROUNDS = SECOND / 2;
const KEEPS_RETURNING = 'it keeps coming back: if the operator runs in another namespace, name that with --namespace';

function* removeOurs(objects: readonly (KubeObject | undefined)[]): Writes<Leftover[]> {
  const left: Leftover[] = [];
  for (const object of objects) {
    if (!object || !isOurs(object)) continue;
    const reply = yield remove(object);
    if (!reply.ok && reply.code !== 404) left.push({ object, reason: reply.message });
  }
  return left;
}

/** The webhooks go first, so that no pod made from then on gets a mark. */
export function* undoOnce(context: PolicyContext): Writes<Leftover[]> {
  const { view, operatorNamespace } = context;
  return [
    ...(yield* removeOurs([view.get(MUTATING_WEBHOOKS, NAME), view.get(VALIDATING_WEBHOOKS, NAME)])),
    ...(yield* undoAll(context)),
    ...(yield* removeOurs([secretIn(view, operatorNamespace), leaseIn(view, operatorNamespace)])),
  ];
}

/** Undoes all that the operator did, until a round finds nothing to write. Returns what would not go. */
export async function undo(cache: Cache, perform: Perform): Promise<Leftover[]> {
  for (let round = 1; ; round++) {
    const rewritten: Leftover[] = [];
    const left = await drive(undoOnce(cache.context()), async (write) => {
      const reply = await perform(write);
      if (reply.ok && write.verb !== 'event') rewritten.push({ object: write.object, reason: KEEPS_RETURNING });
      return reply;
    });
    if (left.length + rewritten.length === 0 || round === MOST_ROUNDS) return [...left, ...rewritten];
    await sleep(BETWEEN_ROUNDS);
  }
}
