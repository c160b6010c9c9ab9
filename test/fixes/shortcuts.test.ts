import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { DRILLS } from '../../src/drills/index.ts';
import { Verifier } from '../../src/fixes/verify.ts';
import { cluster, upTo } from '../check/random-clusters.ts';
import { deployment } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { hpa } from '../support/played.ts';

const autoscaled = (maxReplicas: number) => [
  deployment('elastic', 2, { cpu: '900m' }),
  hpa('elastic', 2, maxReplicas, { metrics: undefined }),
];

test('running only the drills that can say something new of a fix gives the fixes that running all gives', () => {
  const verifier: any = Verifier.prototype;
  const choose = verifier.drillsFor;
  const spy = vi.spyOn(verifier, 'drillsFor');
  onTestFinished(() => spy.mockRestore());
  const titles: string[] = [];
  const property = fc.property(cluster, upTo(30, 15), upTo(99), (objects, most, seed) => {
    const report = () => check(inputsOf([...objects, ...autoscaled(most)]), { seed, runs: 1 });
    spy.mockImplementation(() => DRILLS);
    const unreduced = report();
    spy.mockImplementation(choose);
    expect(report()).toEqual(unreduced);
    titles.push(...unreduced.findings.flatMap(({ fixes }) => fixes.map(({ title, cost }) => `${title} ${cost}`)));
  });
  fc.assert(property, { seed: 18, numRuns: 6 });
  expect(titles.some((title) => title.includes("autoscaler's maximum"))).toBe(true);
  expect(titles.some((title) => title.includes('It brings the finding'))).toBe(true);
});
