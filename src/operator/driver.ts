import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Outcome, RETRY, type Reconciler } from '../control/reconciler.ts';
import type { Change } from '../control/view.ts';
import { type Key, keyOf } from '../kube/objects.ts';
import type { PolicyContext } from '../policies/index.ts';
import type { Cache } from './cache.ts';
import type { Metrics } from './metrics.ts';
import { WorkQueue } from './work-queue.ts';
import { drive, type Perform } from './writer.ts';

export interface DriverParts {
  readonly cache: Cache;
  readonly perform: Perform;
  readonly log: Logger;
  readonly metrics: Metrics;
}

/** Runs one reconciler against a live cluster, one key at a time. */
export class Driver {
  private readonly queue = new WorkQueue();
  private readonly log: Logger;

  constructor(
    private readonly reconciler: Reconciler<PolicyContext>,
    private readonly parts: DriverParts,
  ) {
    this.log = parts.log.child({ reconciler: reconciler.name });
  }

  /** Starts by treating everything that exists as new. Resolves when `signal` has aborted and no run is under way. */
  async run(signal: AbortSignal): Promise<void> {
    const { cache, metrics } = this.parts;
    const unsubscribe = cache.subscribe((change) => this.wake(change));
    signal.addEventListener('abort', () => this.queue.close());
    for (const kind of new Set(this.reconciler.triggers.map(({ kind }) => kind))) {
      for (const after of cache.view.list(kind)) this.wake({ kind, key: keyOf(after), before: undefined, after });
    }
    for (let key = await this.queue.take(); key !== undefined; key = await this.queue.take()) {
      metrics.queued.set({ reconciler: this.reconciler.name }, this.queue.depth);
      this.queue.settle(key, await this.reconcile(key));
      // Runs that write nothing never wait, and a long row of them would starve the webhooks.
      await letOthersRun();
    }
    unsubscribe();
  }

  private wake(change: Change): void {
    try {
      for (const { kind, keys } of this.reconciler.triggers) {
        if (kind === change.kind) for (const key of keys(change, this.parts.cache.view)) this.queue.add(key);
      }
    } catch (error) {
      this.log.error({ err: error, kind: change.kind, key: change.key }, 'a trigger failed');
    }
  }

  private async reconcile(key: Key): Promise<Outcome> {
    const { cache, perform, metrics } = this.parts;
    const finish = metrics.reconciles.startTimer({ reconciler: this.reconciler.name });
    try {
      const outcome = await drive(this.reconciler.reconcile(key, cache.context()), perform);
      finish({ result: outcome.next === 'retry' ? 'retry' : 'done' });
      return outcome;
    } catch (error) {
      finish({ result: 'error' });
      this.log.error({ err: error, key }, 'a reconciler failed');
      return RETRY;
    }
  }
}
