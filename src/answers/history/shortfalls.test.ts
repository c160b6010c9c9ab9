import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daemonSet, node, nodes, scenario } from '../../../test/support/builders.ts';
import { inputsOf } from '../../../test/support/inputs.ts';
import { ROOT } from '../../../test/support/run.ts';
import { sumOf } from '../../collections/lists.ts';
import { simulate } from '../simulate.ts';
import { simulateWithHistory } from './recorder.ts';
import { shortfalls } from './shortfalls.ts';

const FOLDER = join(ROOT, 'test/fixtures/played');

function inputsIn(file: string) {
  return inputsOf(JSON.parse(readFileSync(join(FOLDER, file), 'utf8')).input.items);
}

function causesIn(scenario: string, name: string) {
  const { history } = simulateWithHistory(inputsIn(`${scenario}.json`));
  const own = shortfalls(history)[history.workloads.findIndex(({ workload }) => workload === name)];
  return [...own.at(-1).causes];
}

test.each([
  ['disk-on-dead-node', 'deployment/removed', { orphaned: 60, attaching: 360, starting: 3 }],
  ['recreate-and-min-ready', 'deployment/recreated', { stopping: 15, starting: 3 }],
  ['preemption-waits-for-victims', 'deployment/urgent', { pending: 15, starting: 3 }],
  ['quota-blocks-then-frees', 'deployment/second', { absent: expect.any(Number), starting: 3 }],
])('in %s, the time that %s lost is put down to its causes, in order', (scenario, workload, causes) => {
  expect(causesIn(scenario, workload)).toEqual(Object.entries(causes));
});

test.each(readdirSync(FOLDER))('watching %s changes nothing, and its history adds up', (file) => {
  const { simulation, history } = simulateWithHistory(inputsIn(file));
  expect(simulation).toEqual(simulate(inputsIn(file)));
  for (const { workload, namespace, serving } of history.workloads) {
    const summary = simulation.workloads.find((entry) => entry.workload === workload && entry.namespace === namespace);
    expect(serving.at(-1).value).toBe(summary.ready);
  }
  for (const { from, to, causes } of shortfalls(history).flat())
    expect(sumOf(causes.values(), (seconds) => seconds)).toBeCloseTo(to - from);
});

test('a DaemonSet is not short of a node that was removed, and is of one that joins', () => {
  const steps = [
    { at: '1m', remove: 'n1' },
    { at: '10m', apply: node('n9') },
  ];
  const { history } = simulateWithHistory(inputsOf([...nodes(3), daemonSet('agent'), scenario({ steps })]));
  expect(shortfalls(history)[0].map(({ from, to }) => [from, to])).toEqual([
    [0, 10],
    [600, 610],
  ]);
});
