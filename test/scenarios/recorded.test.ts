import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { simulate } from '../../src/answers/simulate.ts';
import { inputsOf } from '../support/inputs.ts';
import { ROOT } from '../support/run.ts';
import { disagreements } from './agreement.ts';

const folder = join(ROOT, 'test/fixtures/recorded/scenarios');
const recordings = readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')));
const SEEDS = Array.from({ length: 12 }, (_, i) => i + 1);

test.each(recordings)('$name ends as it did on a real control plane, under every seed', (recording) => {
  const found = SEEDS.flatMap((seed) =>
    disagreements(simulate(inputsOf(recording.input.items), { seed }), recording.expect).map(
      (line) => `seed ${seed}: ${line}`,
    ),
  );
  expect(found).toEqual([]);
});
