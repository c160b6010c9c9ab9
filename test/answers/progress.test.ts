import { expect, test } from 'vitest';
import { capacity } from '../../src/answers/capacity.ts';
import { check } from '../../src/answers/check.ts';
import { explain } from '../../src/answers/explain.ts';
import { place } from '../../src/answers/place.ts';
import { simulate } from '../../src/answers/simulate.ts';
import { deployment, nodes, scenario } from '../support/builders.ts';
import { inputsOf } from '../support/inputs.ts';

const inputs = inputsOf([...nodes(10), deployment('web', 800, { cpu: '10m' }), scenario({ until: '1m' })]);
const target = { target: 'deployment/web', namespace: 'default' };

test.each([
  ['place', (progress) => place(inputs, { progress })],
  ['explain', (progress) => explain(inputs, { ...target, progress })],
  ['capacity', (progress) => capacity(inputs, { ...target, progress })],
  ['simulate', (progress) => simulate(inputs, { progress })],
  ['check', (progress) => check(inputs, { progress, runs: 1, rules: ['unschedulable'] })],
])('%s tells how far it has come while pods are being placed', (_, run) => {
  const told: string[] = [];
  run((text) => told.push(text));
  expect(told).toContainEqual(expect.stringMatching(/^(deploying|playing): 800 pods/));
});

test('the line keeps moving while the scheduler works through pods that all exist already', () => {
  const told: string[] = [];
  place(inputsOf([...nodes(40), deployment('web', 3000, { cpu: '10m' })]), { progress: (text) => told.push(text) });
  const whileScheduling = told.filter((text) => /3000 pods.*0s in/.test(text));
  expect(new Set(whileScheduling).size).toBeGreaterThanOrEqual(3);
});
