import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { explain } from '../../src/answers/explain.ts';
import { ROOT, stowage } from '../support/run.ts';
import { sources } from './ask.ts';

const EVERY = 101;
const cases = gunzipSync(readFileSync(join(ROOT, 'test/fixtures/recorded/decisions.jsonl.gz')))
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

function expectAgreement(result: any, { id, expect: real }: any) {
  const feasible = result.nodes.filter((node: any) => node.feasible);
  expect(feasible.map(({ name }: any) => name).sort(), id).toEqual(real.feasible);
  expect([result.message, result.preemption], id).toEqual([real.message, real.preemption]);
  expect(feasible.length > 0 ? real.best : [null], id).toContain(result.node);
  const nonZero = (scores: object) => Object.fromEntries(Object.entries(scores).filter(([, score]) => score !== 0));
  for (const { name, scores } of real.scores ? feasible : [])
    expect(nonZero(scores), id).toEqual(nonZero(real.scores[name]));
}

test("explain gives kube-scheduler's verdict in every recorded decision", () => {
  for (const recorded of cases) {
    const { objects, pod } = recorded;
    const result = explain(
      { existing: objects, applied: [pod] },
      { target: 'pod/probe', namespace: pod.metadata.namespace },
    );
    expectAgreement(result, recorded);
  }
});

describe.each(cases.filter((_, i) => i % EVERY === 0))('recorded decision $id through the program', (recorded) => {
  const { objects, pod } = recorded;
  test.each([
    ['--snapshot and -f', [pod], objects],
    ['-f alone', [...objects, pod], []],
  ])('by %s', async (_, applied, existing) => {
    const args = ['explain', 'pod/probe', '-n', pod.metadata.namespace ?? 'default', '-o', 'json'];
    const { code, stdout, stderr } = await stowage([...args, ...sources(applied, existing)]);
    expect(code, stderr).toBe(recorded.expect.feasible.length > 0 ? 0 : 1);
    expectAgreement(JSON.parse(stdout), recorded);
  });
});
