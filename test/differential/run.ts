import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import installBinaries, { binariesMissing } from '../control-plane/install.ts';
import { CASES_PER_CLUSTER, compareCluster, kindOfOutcome } from './compare.ts';
import { Judge } from './judge.ts';

const USAGE = 'usage: npm run differential -- [--cases N] [--seed N] [--from CLUSTER]';

function readOptions() {
  const option = (fallback: string) => ({ type: 'string', default: fallback }) as const;
  const { values } = parseArgs({ options: { cases: option('3000'), seed: option('1'), from: option('0') } });
  if (Object.values(values).every((value) => /^\d+$/.test(value)) && Number(values.cases) > 0) {
    return { cases: Number(values.cases), seed: Number(values.seed), from: Number(values.from) };
  }
  console.error(USAGE);
  return process.exit(2);
}

const { cases, seed, from } = readOptions();
installBinaries();
if (binariesMissing()) process.exit(2);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

const counts = { cases: 0, disagreements: 0, schedulable: 0, unschedulable: 0, preempts: 0 };
const judge = await Judge.start();
let folder: string | undefined;
try {
  for (let index = from; counts.cases < cases; index++) {
    for (const comparison of await compareCluster(judge, seed, index)) {
      counts.cases++;
      counts[kindOfOutcome(comparison.real)]++;
      if (isDeepStrictEqual(comparison.ours, comparison.real)) continue;
      counts.disagreements++;
      folder ??= mkdtempSync(join(tmpdir(), 'stowage-differential-'));
      const file = join(folder, `${comparison.id}.json`);
      writeFileSync(file, JSON.stringify(comparison, null, 1));
      console.log(`Disagreement: ${file}; repeat it with --seed ${seed} --from ${index} --cases ${CASES_PER_CLUSTER}`);
    }
    if (index % 10 === 9) console.error(`${counts.cases} of ${cases} cases`);
  }
} finally {
  await judge.stop();
}
console.log(
  Object.entries(counts)
    .map(([name, count]) => `${name}: ${count}`)
    .join(', '),
);
process.exitCode = counts.disagreements > 0 ? 1 : 0;
