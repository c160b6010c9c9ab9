import { expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { compareCluster, kindOfOutcome } from './compare.ts';
import { THEMES } from './generator/vocabulary.ts';
import { Judge } from './judge.ts';

describeReal('the scheduler, beside the real kube-scheduler', () => {
  test('agrees on a random cluster of every theme', { timeout: 600_000 }, async () => {
    const judge = await Judge.start();
    const outcomes = new Set<string>();
    try {
      for (const index of THEMES.keys()) {
        for (const { id, ours, real } of await compareCluster(judge, 1, index)) {
          expect.soft(ours, `case ${id}`).toEqual(real);
          outcomes.add(kindOfOutcome(real));
        }
      }
    } finally {
      await judge.stop();
    }
    expect([...outcomes].sort()).toEqual(['preempts', 'schedulable', 'unschedulable']);
  });
});
