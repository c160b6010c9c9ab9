import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import installBinaries, { binariesMissing } from '../control-plane/install.ts';
import { type Case, compare } from './compare.ts';
import { Judge } from './judge.ts';
import { playCase } from './play-case.ts';
import { randomCluster } from './random-clusters.ts';

const USAGE = `usage: npm run verdicts -- [--cases N] [--seed N] [--from N] [--at-once N] [--save FILE]
       npm run verdicts -- --saved FILE`;

function readOptions() {
  const number = (fallback: string) => ({ type: 'string', default: fallback }) as const;
  const numbers = { cases: number('200'), seed: number('1'), from: number('0'), 'at-once': number('20') };
  const { save, saved, ...values } = parseArgs({
    options: { ...numbers, save: { type: 'string' }, saved: { type: 'string' } },
  }).values;
  const [cases, atOnce] = [Number(values.cases), Number(values['at-once'])];
  if (Object.values(values).every((value) => /^\d+$/.test(value)) && cases > 0 && atOnce > 0)
    return { cases, atOnce, seed: Number(values.seed), from: Number(values.from), save, saved };
  console.error(USAGE);
  return process.exit(2);
}

/** Returns the cases that could be played. The file is written after each, so an interrupted run loses nothing. */
async function playAll({ cases, seed, from, atOnce, save }: ReturnType<typeof readOptions>) {
  installBinaries();
  if (binariesMissing()) process.exit(2);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  const file = save ?? join(mkdtempSync(join(tmpdir(), 'stowage-verdicts-')), 'verdicts.json');
  console.log(`Saving to ${file}`);
  const played: Case[] = [];
  const indexes = Array.from({ length: cases }, (_, i) => from + i).values();
  const judge = await Judge.start();
  const work = async () => {
    for (const index of indexes) {
      try {
        played.push(await playCase(judge, `${seed}-${index}`, randomCluster(seed, index)));
        writeFileSync(file, JSON.stringify(played));
        if (played.length % 10 === 0) console.error(`${played.length} of ${cases} cases`);
      } catch (error) {
        console.log(`${seed}-${index} could not be played: ${(error as Error).message}`);
        process.exitCode = 1;
      }
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work)).finally(() => judge.stop());
  return played;
}

const options = readOptions();
const played: Case[] = options.saved ? JSON.parse(readFileSync(options.saved, 'utf8')) : await playAll(options);
const counts = {
  cases: played.length,
  drills: 0,
  faults: 0,
  'fixes played': 0,
  disagreeing: 0,
  misses: 0,
  falseAlarms: 0,
  badFixes: 0,
};
for (const each of played) {
  const { faults, ...wrong } = compare(each);
  counts.drills += each.plays.flatMap(({ drills, fixed }) => [...drills, ...(fixed?.drills ?? [])]).length;
  counts.faults += faults.length;
  counts['fixes played'] += Number(each.plays.some(({ fixed }) => fixed));
  counts.disagreeing += Number(Object.values(wrong).flat().length > 0);
  for (const [kind, keys] of Object.entries(wrong)) {
    counts[kind as keyof typeof wrong] += keys.length;
    for (const key of keys) console.log(`${each.id} ${kind}: ${key}`);
  }
}
console.log(
  Object.entries(counts)
    .map(([name, count]) => `${name}: ${count}`)
    .join(', '),
);
if (counts.disagreeing > 0) process.exitCode = 1;
