import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RankedQueue } from './ranked-queue.ts';

test('a ranked queue, and a fork of what is left, give their items as a stable sort would', () => {
  const steps = fc.array(fc.option(fc.integer({ min: -2, max: 10 }), { freq: 3 }), { minLength: 20, maxLength: 80 });
  const property = fc.property(steps, (ranks) => {
    const queue = new RankedQueue<any>();
    const sorted = [];
    for (const [id, rank] of ranks.entries()) {
      if (rank === null) expect(queue.pop()).toEqual(sorted.shift());
      else {
        queue.push(rank, { id, rank });
        sorted.push({ id, rank });
        sorted.sort((a, b) => a.rank - b.rank);
      }
      expect(queue.peek()).toEqual(sorted[0]);
    }
    const isEven = ({ id }) => id % 2 === 0;
    const drained = (each) => Array.from({ length: sorted.length + 1 }, () => each.pop()).filter(Boolean);
    expect([drained(queue.fork(isEven)), drained(queue)]).toEqual([sorted.filter(isEven), sorted]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
