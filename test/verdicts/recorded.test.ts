import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ROOT, scratchFolder } from '../support/run.ts';
import { type Case, compare } from './compare.ts';
import { writtenFix } from './play-case.ts';

const CASES: Case[] = JSON.parse(
  gunzipSync(readFileSync(join(ROOT, 'test/fixtures/recorded/verdicts.json.gz'))).toString(),
);

test('check finds every fault that the real control plane showed, and is certain of no other', () => {
  const compared = CASES.map((each) => ({ id: each.id, ...compare(each) }));
  expect(compared.filter(({ misses, falseAlarms }) => misses.length + falseAlarms.length > 0)).toEqual([]);
  expect(compared.flatMap(({ faults }) => faults).length).toBeGreaterThan(170);
});

test.each(['fix-bystander-outage', '1076', '1083'])('%s: fix no longer writes the cure that failed', async (id) => {
  const played = CASES.find((each) => each.id === id) as Case;
  expect(compare(played).badFixes).not.toEqual([]);
  const today = await writtenFix(scratchFolder(), id, played.objects);
  const isSame = JSON.stringify(today?.changed) === JSON.stringify(played.fix?.changed);
  expect(isSame ? compare({ ...played, fix: today }).badFixes : []).toEqual([]);
});
