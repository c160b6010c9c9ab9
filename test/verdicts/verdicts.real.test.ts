import { expect, test } from 'vitest';
import { describeReal } from '../control-plane/describe-real.ts';
import { compare, disagreementsIn } from './compare.ts';
import { Judge } from './judge.ts';
import { playCase } from './play-case.ts';
import { randomCluster } from './random-clusters.ts';

/** Each of these has one workload, so no race decides how it ends. `npm run verdicts` plays the others. */
const CASES = [0, 6, 22, 24];

describeReal('check and fix, beside a real control plane', () => {
  test('agree on random clusters that are deployed, drained and rolled', { timeout: 600_000 }, async () => {
    const judge = await Judge.start();
    const playing = CASES.map((index) => playCase(judge, `1-${index}`, randomCluster(1, index)));
    const played = await Promise.all(playing).finally(() => judge.stop());
    expect(played.flatMap((each) => disagreementsIn(each).map((line) => `${each.id} ${line}`))).toEqual([]);
    expect(played.flatMap((each) => compare(each).faults)).not.toEqual([]);
  });
});
