import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DONE, RETRY, wakeAt } from '../control/reconciler.ts';
import { WorkQueue } from './work-queue.ts';

let queue: WorkQueue;

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  queue = new WorkQueue();
});

afterEach(() => vi.useRealTimers());

async function waitAfter(outcome) {
  const start = Date.now();
  queue.settle('a', outcome);
  vi.advanceTimersToNextTimer();
  await queue.take();
  return Date.now() - start;
}

test('a key that is woken again while it waits keeps its place and runs once', async () => {
  for (const key of ['a', 'b', 'a']) queue.add(key);
  expect([await queue.take(), await queue.take(), queue.depth]).toEqual(['a', 'b', 0]);
});

test('retries back off up to 30s, and a success starts them afresh', async () => {
  const waits: number[] = [];
  for (let i = 0; i < 12; i++) waits.push(await waitAfter(RETRY));
  expect([...waits.slice(0, 3), waits.at(-1)]).toEqual([50, 100, 200, 30_000]);
  queue.settle('a', DONE);
  expect(await waitAfter(RETRY)).toBe(50);
});

test("a run's outcome replaces the timer of the run before", async () => {
  queue.settle('a', wakeAt(1000));
  expect(await waitAfter({ next: 'poll', every: 9000, orAt: 5000 })).toBe(5000);
  expect(vi.getTimerCount()).toBe(0);
});

test('a time beyond what a timer can hold does not fire at once', async () => {
  expect(await waitAfter(wakeAt(2 ** 40))).toBeGreaterThan(3_600_000);
});

test('closing ends a wait and drops the timers', async () => {
  queue.settle('a', RETRY);
  const waiting = queue.take();
  queue.close();
  expect([await waiting, vi.getTimerCount()]).toEqual([undefined, 0]);
});
