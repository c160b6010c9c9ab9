import { memoize } from '../../collections/lists.ts';
import type { Order } from '../../simulator/settings.ts';
import type { World } from '../../simulator/world.ts';

interface Played {
  readonly world: World;
}

/** All that a result rests on, but for the run's order. */
export interface Premise {
  /** The plan that is deployed, or the world that is forked. */
  readonly start: object;
  /** What is done from there, as plain data. */
  readonly what: unknown;
  /** Only the very same function has seen the same. */
  readonly observe?: unknown;
}

/** Each result holds on to a world. One run of a cluster that is small enough to get several has fewer trials. */
const MOST_KEPT = 1000;

/**
 * What one run has played, for the other runs in which it would go exactly the same.
 *
 * The runs of a snapshot all start from one state, and in many trials chance has no say. A world notes which runs would
 * have made every one of its draws alike (`World.orders`). Such a run takes the result and does not play. One that would
 * have broken a single tie otherwise plays for itself, so sharing changes no answer.
 */
export class SharedPlay {
  private readonly startingFrom = memoize(
    (_: object) => new Map<string, { readonly observe: unknown; readonly result: Played }[]>(),
  );
  /** For each result that is kept, the oldest first, the list that it is in. */
  private readonly kept: unknown[][] = [];

  constructor(readonly orders: readonly Order[]) {}

  of<T extends Played>(order: Order, { start, what, observe }: Premise, play: () => T): T {
    const [known, key] = [this.startingFrom(start), JSON.stringify(what)];
    const entries = known.get(key) ?? [];
    const same = entries.find((entry) => entry.observe === observe && entry.result.world.orders.includes(order));
    if (same) return same.result as T;
    const result = play();
    if (result.world.orders.length < 2) return result;
    entries.push({ observe, result });
    known.set(key, entries);
    if (this.kept.push(entries) > MOST_KEPT) this.kept.shift()?.shift();
    return result;
  }
}
