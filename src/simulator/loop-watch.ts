import type { Task } from './tasks.ts';

/** Most instants end long before this, and are not worth the bookkeeping. */
const UNWATCHED_TASKS = 10_000;
const MOST_REPEATS = 2000;
/** After that, one task in so many is looked at. */
const SAMPLE = 17;

/** Catches controllers that undo each other's work without the clock moving. */
export class LoopWatch {
  private instant = Number.NaN;
  private tasks = 0;
  private allowance = 0;
  private repeats: Map<string, number> | undefined;

  /** Notes that a task has run, and tells whether it has run too often in this instant. `pods` is the cluster's size. */
  isLooping({ controller, key }: Task, now: number, pods: number): boolean {
    if (now !== this.instant) {
      this.instant = now;
      this.tasks = 0;
      this.repeats = undefined;
    }
    if (++this.tasks < UNWATCHED_TASKS || this.tasks % SAMPLE !== 0) return false;
    if (!this.repeats) {
      this.repeats = new Map();
      // Each pod may wake its controller once. The size is taken now, since a loop may pile pods up.
      this.allowance = MOST_REPEATS + pods;
    }
    const id = `${controller} ${key}`;
    const count = (this.repeats.get(id) ?? 0) + SAMPLE;
    this.repeats.set(id, count);
    return count > this.allowance;
  }
}
