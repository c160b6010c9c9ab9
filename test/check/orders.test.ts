import fc from 'fast-check';
import { expect, test } from 'vitest';
import { check } from '../../src/answers/check.ts';
import { apart, budget, deployment, node, nodes, patched, statefulSet, ZONE } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';
import { errorsOf, findingsOf } from './support.ts';

const app = fc.record({
  make: fc.constantFrom(deployment, deployment, statefulSet),
  replicas: fc.integer({ min: 1, max: 3 }),
  cpu: fc.integer({ min: 1, max: 25 }),
  isApart: fc.boolean(),
  limit: fc.constantFrom(undefined, { maxUnavailable: 1 }),
});

test('the errors depend neither on the order of the documents nor on names', () => {
  let compared = 0;
  const errorsWith = (apps: any[], names: string[], order: (objects: any[]) => any[]) => {
    const objects = apps.flatMap(({ make, replicas, cpu, isApart, limit }, i) => [
      make(names[i], replicas, { cpu: `${cpu}0${i}m`, ...(isApart && apart(names[i])) }),
      ...(limit ? [budget(names[i], limit)] : []),
    ]);
    const machines = ['a', 'b', 'c'].map((zone) => node(`n-${zone}`, { zone }));
    return errorsOf(findingsOf(order([...machines, ...objects]), [], { runs: 2 }))
      .map((line) => line.replace(/[a-z]+$/, (name) => String(names.indexOf(name))))
      .sort();
  };
  const property = fc.property(fc.array(app, { minLength: 3, maxLength: 4 }), (apps) => {
    const errors = errorsWith(apps, ['ant', 'bee', 'cat', 'dog'], (objects) => objects);
    expect(errorsWith(apps, ['zebra', 'yak', 'wolf', 'vole'], (objects) => objects.toReversed())).toEqual(errors);
    compared += errors.length;
  });
  fc.assert(property, { seed: 12, numRuns: 15 });
  expect(compared).toBeGreaterThan(15);
});

test('either workload may be the one that arrives last, and finds no room', () => {
  const findings = findingsOf([...nodes(1), deployment('a', 1, { cpu: '3' }), deployment('b', 1, { cpu: '2' })], [], {
    runs: 8,
    rules: ['unschedulable'],
  });
  expect(errorsOf(findings)).toEqual(['error unschedulable deployment/a', 'error unschedulable deployment/b']);
  expect(findings[0].runs.failed + findings[1].runs.failed).toBe(8);
});

test('any pod of a drained node may be the one that takes a shared budget', () => {
  const shared = patched(budget('all', { maxUnavailable: 1 }), { spec: { selector: { matchLabels: null } } });
  const objects = [...nodes(2), deployment('api', 2), deployment('web', 2, apart('web')), shared];
  const [{ workload, runs }] = findingsOf(objects, [], { runs: 8, rules: ['drain-blocked'] });
  expect([workload, runs.failed > 0 && runs.failed < 8]).toEqual(['deployment/api', true]);
});

const shunning = [
  ...['a', 'b', 'a'].map((zone, i) => node(`n${i}`, { zone })),
  deployment('web', 2, { cpu: '200m' }),
  deployment('api', 3, { cpu: '1300m', ...apart('web', ZONE) }),
];

test('two workloads may get their pods placed in turns, and so end up with a zone each', () => {
  // A real control plane put both pods of web in zone a, and all three of api on the one node of zone b.
  expect(errorsOf(findingsOf(shunning, [], { runs: undefined }))).toContain('error drain-outage deployment/api');
});

test('there are more runs where chance decides, and only there', () => {
  const runsOn = (objects: any[], runs?: number) => check(inputsOf(objects), { runs, fixes: 'none' }).checked.runs;
  expect([runsOn(shunning), runsOn(shunning, 4), runsOn([...nodes(3), deployment('web', 2)])]).toEqual([32, 4, 8]);
});
