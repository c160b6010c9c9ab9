import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ourOutcome } from './outcome.ts';

const cases = gunzipSync(readFileSync(new URL('../fixtures/recorded/decisions.jsonl.gz', import.meta.url)))
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

test('all 1,000 recorded decisions agree on feasible nodes, scores, ties, message and victims', () => {
  expect(cases).toHaveLength(1000);
  for (const { id, objects, pod, expect: recorded } of cases) {
    expect.soft(ourOutcome(objects, pod), `case ${id}`).toEqual(recorded);
  }
});
