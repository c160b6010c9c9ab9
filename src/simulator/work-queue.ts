import { RankedQueue } from '../collections/ranked-queue.ts';
import type { Outcome } from '../control/reconciler.ts';
import type { Key } from '../kube/objects.ts';
import { nextTick, SECOND } from '../kube/time.ts';
import { KeyQueue, type Task, TaskTable } from './tasks.ts';

interface Timer extends Task {
  readonly at: number;
}

/** A retry or a poll that changed nothing, and so would change nothing again until something else does. */
interface Parked extends Task {
  readonly since: number;
  /** The beat of a poll; absent for a retry. */
  readonly every?: number;
  readonly orAt: number;
}

/** client-go's default rate limiter. */
const FIRST_BACKOFF = 5;
const LONGEST_BACKOFF = 1000 * SECOND;

function backoff(failures: number): number {
  return Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** failures);
}

/** What the controllers have to do now and later, as plain data, so that it forks. */
export class WorkQueue {
  private readonly ready: (KeyQueue | undefined)[] = [];
  /** No controller before this one has work. */
  private firstBusy = 0;
  private timers = new RankedQueue<Timer>();
  /** Each task's one live timer. The queue drops the others as they surface. */
  private live = new TaskTable<Timer>();
  private parked: TaskTable<Parked> | undefined;
  private failures = new TaskTable<number>();

  fork(): WorkQueue {
    const fork = new WorkQueue();
    for (const [controller, queue] of this.ready.entries())
      for (const key of queue?.remaining() ?? []) fork.wake(controller, key);
    fork.timers = this.timers.fork((timer) => this.live.get(timer) === timer);
    fork.live = this.live.fork();
    fork.parked = this.parked?.fork();
    fork.failures = this.failures.fork();
    return fork;
  }

  wake(controller: number, key: Key): void {
    this.ready[controller] ??= new KeyQueue();
    this.ready[controller].add(key);
    if (controller < this.firstBusy) this.firstBusy = controller;
  }

  /** The next task of this instant. Earlier controllers go first, so that later ones see their results whole. */
  take(): Task | undefined {
    for (; this.firstBusy < this.ready.length; this.firstBusy++) {
      const key = this.ready[this.firstBusy]?.take();
      if (key !== undefined) return { controller: this.firstBusy, key };
    }
    return undefined;
  }

  /** Replaces the task's timer by what its last run asked for. */
  plan(task: Task, outcome: Outcome, now: number, changedSomething: boolean): void {
    this.live.delete(task);
    this.parked?.delete(task);
    if (outcome.next !== 'retry') this.failures.delete(task);
    if (outcome.next === 'never') return;
    if (outcome.next === 'at') {
      this.setTimer(task, Math.max(now, outcome.at));
      return;
    }
    const { every, orAt = Number.POSITIVE_INFINITY } = outcome.next === 'poll' ? outcome : { every: undefined };
    const parked = { controller: task.controller, key: task.key, since: now, every, orAt };
    if (changedSomething) {
      this.resume(parked, now);
      return;
    }
    this.parked ??= new TaskTable();
    this.parked.set(task, parked);
    if (Number.isFinite(orAt)) this.setTimer(task, Math.max(now, orAt));
  }

  /** Something changed: every parked task gets the timer that it would have had, had it never stopped. */
  unpark(now: number): void {
    if (!this.parked) return;
    const parked = this.parked.values();
    this.parked = undefined;
    for (const task of parked) this.resume(task, now);
  }

  /** When the next timer fires; undefined when only parked tasks are left. */
  nextTime(): number | undefined {
    for (let timer = this.timers.peek(); timer; timer = this.timers.peek()) {
      if (this.live.get(timer) === timer) return timer.at;
      this.timers.pop();
    }
    return undefined;
  }

  /** Those with a task that is due, timed or parked. */
  waitingControllers(): number[] {
    const due = this.ready.flatMap((queue, controller) => (queue?.isEmpty === false ? controller : []));
    return [...due, ...this.live.controllers(), ...(this.parked?.controllers() ?? [])];
  }

  wakeDue(now: number): void {
    while ((this.nextTime() ?? Number.POSITIVE_INFINITY) <= now) {
      const timer = this.timers.pop() as Timer;
      this.live.delete(timer);
      this.wake(timer.controller, timer.key);
    }
  }

  private resume(task: Parked, now: number): void {
    if (task.every !== undefined) {
      this.setTimer(task, Math.max(now, Math.min(task.orAt, task.since + nextTick(now - task.since, task.every))));
      return;
    }
    let failures = this.failures.get(task) ?? 0;
    let at = task.since;
    do at += backoff(failures++);
    while (at <= now);
    this.failures.set(task, failures);
    this.setTimer(task, at);
  }

  private setTimer({ controller, key }: Task, at: number): void {
    const timer = { controller, key, at };
    this.live.set(timer, timer);
    this.timers.push(at, timer);
  }
}
