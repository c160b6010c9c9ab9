import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { dump, loadAll } from 'js-yaml';
import { stowage } from '../support/run.ts';
import { type Case, disagreementsIn, findingsIn, JUDGED_RULES, type WrittenFix } from './compare.ts';
import { deployed, playDrills } from './drills.ts';
import type { Judge } from './judge.ts';
import { isWorkload, Site } from './site.ts';

/** A case that disagrees is played again up to this many times, since the scheduler breaks ties at random. */
const MOST_PLAYS = 3;

/** Runs the built command on a file, as a user would. */
export async function writtenFix(folder: string, id: string, objects: any[]): Promise<WrittenFix | null> {
  if (!findingsIn(objects).some(({ severity }) => severity === 'error')) return null;
  const file = join(folder, `${id}.yaml`);
  writeFileSync(file, objects.map((object) => dump(object, { noRefs: true })).join('---\n'));
  const { code, stdout, stderr } = await stowage([
    'fix',
    '-f',
    file,
    '--write',
    '-o',
    'json',
    ...JUDGED_RULES.flatMap((rule) => ['--rule', rule]),
  ]);
  if (code > 1) throw new Error(stderr);
  const after = loadAll(readFileSync(file, 'utf8'));
  const changed = after.filter((object) => !objects.some((original) => isDeepStrictEqual(original, object)));
  const { fixed } = JSON.parse(stdout);
  const cures = fixed.flatMap(({ cures }: any) => cures).filter(({ rule }: any) => JUDGED_RULES.includes(rule));
  if (changed.length === 0) return null;
  return {
    changed,
    titles: fixed.map(({ fix }: any) => fix.title),
    steps: fixed.flatMap(({ fix }: any) => fix.steps ?? []),
    cures: cures.map(({ rule, workload }: any) => ({ rule, workload })),
  };
}

/** No person is here to take a manual step, and no operator runs. */
function isPlayable({ changed, steps }: WrittenFix) {
  return (
    steps.length === 0 &&
    changed.every((object) => isWorkload(object) || ['PodDisruptionBudget', 'ResourceQuota'].includes(object.kind))
  );
}

async function playOnce(judge: Judge, namespace: string, { objects, fix }: Case): Promise<Case['plays'][number]> {
  const site = new Site(judge, namespace);
  try {
    await site.prepare(objects);
    for (const workload of objects.filter(isWorkload)) await site.apply(workload);
    const play = await playDrills(site, await deployed(site));
    if (!fix || !isPlayable(fix)) return play;
    for (const object of fix.changed) await site.apply(object);
    const faults = await deployed(site);
    // A rollout that is stuck leaves pods of two revisions, which cannot be put back after a drill.
    return { ...play, fixed: await playDrills(site, faults, faults.length === 0) };
  } finally {
    await site.clear();
  }
}

/** Deploys the objects, plays every drill, and then does the same with what `fix` writes, over the running original. */
export async function playCase(judge: Judge, id: string, objects: any[]) {
  const played: Case = { id, objects, plays: [], fix: await writtenFix(judge.plane.folder, id, objects) };
  // More plays can show that a finding is real, and can never take a fault back.
  const isInDoubt = () => disagreementsIn(played).some((line) => line.startsWith('false alarm'));
  do played.plays.push(await playOnce(judge, `case-${id}-${played.plays.length}`, played));
  while (played.plays.length < MOST_PLAYS && isInDoubt());
  return played;
}
