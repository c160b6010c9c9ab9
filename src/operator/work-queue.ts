import type { Outcome } from '../control/reconciler.ts';
import type { Key } from '../kube/objects.ts';
import { HOUR, SECOND } from '../kube/time.ts';

const FIRST_BACKOFF = 50;
const LONGEST_BACKOFF = 30 * SECOND;
/** Node fires a timer of over 24 days at once. A reconciler that wakes early just asks again. */
const LONGEST_TIMER = 12 * HOUR;

/** One reconciler's keys that are due, each at most once, and its timers. */
export class WorkQueue {
  private readonly due = new Set<Key>();
  private readonly timers = new Map<Key, NodeJS.Timeout>();
  private readonly failures = new Map<Key, number>();
  private wake: (() => void) | undefined;
  private closed = false;

  get depth(): number {
    return this.due.size;
  }

  add(key: Key): void {
    this.due.add(key);
    this.wake?.();
  }

  /** The key that has waited longest; undefined once the queue is closed. */
  async take(): Promise<Key | undefined> {
    while (!this.closed) {
      const [key] = this.due;
      if (key !== undefined) {
        this.due.delete(key);
        return key;
      }
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    return undefined;
  }

  /** Replaces the key's timer with what its run asked for. */
  settle(key: Key, outcome: Outcome): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    const delay = this.delayFor(key, outcome);
    if (outcome.next !== 'retry') this.failures.delete(key);
    if (delay === undefined || this.closed) return;
    const timer = setTimeout(() => this.add(key), Math.min(Math.max(delay, 0), LONGEST_TIMER));
    this.timers.set(key, timer);
  }

  close(): void {
    this.closed = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
    this.wake?.();
  }

  private delayFor(key: Key, outcome: Outcome): number | undefined {
    switch (outcome.next) {
      case 'never':
        return undefined;
      case 'at':
        return outcome.at - Date.now();
      case 'poll':
        return Math.min(outcome.every, (outcome.orAt ?? Number.POSITIVE_INFINITY) - Date.now());
      case 'retry': {
        const failures = this.failures.get(key) ?? 0;
        this.failures.set(key, failures + 1);
        return Math.min(FIRST_BACKOFF * 2 ** failures, LONGEST_BACKOFF);
      }
    }
  }
}
