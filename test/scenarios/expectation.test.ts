import { expect, test } from 'vitest';
import { expectationFrom } from './expectation.ts';

const SPEC = { steps: [{ at: '40s' }], until: '100s' };

function expected(...entries: object[]) {
  const plays = entries.map((entry) => ({
    workloads: [{ workload: 'deployment/web', nodes: {}, ...entry }],
    steps: [],
  }));
  return expectationFrom(plays, SPEC, { clocks: ['heartbeat'] }).workloads[0];
}

test('what the plays disagree on is not expected, and their spread stands in for node names', () => {
  expect(expected({ ready: 1, created: 2, nodes: { a: 1 } }, { ready: 1, created: 3, nodes: { b: 1 } })).toEqual({
    workload: 'deployment/web',
    ready: 1,
    spread: [1],
  });
});

test.each([
  ['none stays none', 1, 0, [0, 0]],
  ['one from a step to the end gets only the latency', 0, 60, [57, 63]],
  ['one that ended gets the clocks too, however long it was', 1, 60, [42, 78]],
])('of downtimes, %s', (_, ready, downtimeSeconds, range) => {
  expect(expected({ ready, downtimeSeconds }).downtimeSeconds).toEqual(range);
});
