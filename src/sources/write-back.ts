import { type CheckResult, type Finding, findingKey, type OfferedFix } from '../answers/check.ts';
import type { Cure, FixResult, Problem } from '../answers/fix.ts';
import { listed } from '../collections/words.ts';
import { isWorse } from '../drills/rules.ts';
import type { Edit } from '../kube/edits.ts';
import { InputError } from '../kube/errors.ts';
import type { JsonObject } from '../kube/json.ts';
import { decode, PLAIN_TEXT } from '../manifests/reading/encoding.ts';
import { shownPath } from '../manifests/reading/repository.ts';
import { type ChangedFile, changedFile } from '../manifests/writing/changed-file.ts';
import type { Environment } from './environments.ts';
import { DISK, type Texts } from './files/store.ts';
import { leavesOf } from './helm/values.ts';
import {
  type Draft,
  isInFiles,
  isSameAsEdited,
  type Placed,
  placeEdits,
  type Surroundings,
  type Unplaced,
} from './place-fix.ts';

/** Runs the drills on an environment, and searches no fixes. */
export type Drill = (environment: Environment) => readonly Finding[];

/** An environment among the others that were read. */
export interface Site {
  readonly environment: Environment;
  readonly others: readonly Environment[];
  readonly drill: Drill;
}

/** Each fix that is tried costs renders, so of a finding's alternatives only the first few are. */
const MOST_FIXES_TRIED = 3;
/** With the render of the chart and the one that shows its values, a finding takes about 20 at the most. */
const MOST_RENDERS = 17;

function isNoWorse(before: readonly Finding[], after: readonly Finding[]): boolean {
  const known = new Set(before.filter(({ severity }) => severity === 'error').map(findingKey));
  return after.every((finding) => finding.severity !== 'error' || known.has(findingKey(finding)));
}

function valuesText(values: JsonObject): string {
  const settings = leavesOf(values).map(
    ([path, value]) => `${path.join('.')}=${typeof value === 'string' && value ? value : JSON.stringify(value)}`,
  );
  return listed(settings, settings.length);
}

/** The files as they would be written; undefined if one of them could not be without damage. */
function changesOnDisk(texts: Texts): ChangedFile[] | undefined {
  const changes = [...texts].map(([path, text]) => {
    const name = shownPath(path);
    const stored = DISK.entry(path) ? decode(name, DISK.read(path)) : { bytes: undefined, encoding: PLAIN_TEXT };
    return changedFile({ name, onDisk: true, ...stored }, text);
  });
  return changes.every((change) => change !== undefined)
    ? changes.filter(({ before, after }) => before !== after)
    : undefined;
}

export function changedFiles(texts: Texts): ChangedFile[] {
  return changesOnDisk(texts) ?? [];
}

function asPlaced(fix: OfferedFix, before: Draft, { texts, values, reaches }: Placed): OfferedFix {
  const files = [...texts].flatMap(([path, text]) => (before.texts.get(path) === text ? [] : shownPath(path)));
  const steps = [
    ...(values ? [`Proved by rendering the chart again with ${valuesText(values)} in ${listed(files)}.`] : []),
    ...(reaches.length > 0 ? [`It also changes ${listed(reaches)}, where it brings no new error.`] : []),
  ];
  return { ...fix, values, files, steps: [...steps, ...fix.steps] };
}

function asUnplaced(fix: OfferedFix, { source, values, hadSideEffects, isOfChart }: Unplaced): OfferedFix {
  const place = `${source.file}:${source.line}`;
  const step = values
    ? `The values ${valuesText(values)} make this change, but no file of yours could take them: is one of them overridden, as by --set?`
    : hadSideEffects
      ? `What makes this change would change something else too. See ${place}.`
      : isOfChart
        ? `No value of the chart was found that makes this change. It takes an edit of the template: ${place}.`
        : `No edit of your files was found that makes this change. See ${place}.`;
  return { ...fix, values, writable: false, steps: [step, ...fix.steps] };
}

/** The render is the proof. If it is not the very edit that was verified, the drills run on it once more. */
async function prove(
  fix: OfferedFix,
  cures: readonly Problem[],
  draft: Draft,
  { others, drill }: Site,
  {
    guesses,
    pending = [],
    alwaysDrills = false,
  }: Pick<Surroundings, 'guesses'> & { pending?: readonly Edit[]; alwaysDrills?: boolean },
): Promise<Placed | Unplaced> {
  const edits = fix.edits.filter((edit) => isInFiles(edit, draft.environment, fix.edits));
  const isWhole = edits.length === fix.edits.length && (fix.writable || fix.unsafe);
  const passes = (placed: Placed): boolean => {
    if (!changesOnDisk(placed.texts)) return false;
    if (!isWhole || (!alwaysDrills && isSameAsEdited(draft.environment, edits, placed.environment))) return true;
    try {
      const findings = drill(placed.environment);
      const isCured = cures.every((cure) =>
        findings.every(
          (finding) => findingKey(finding) !== findingKey(cure) || isWorse(cure.severity, finding.severity),
        ),
      );
      return isCured && isNoWorse(drill(draft.environment), findings);
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  };
  return placeEdits(draft, edits, {
    store: DISK,
    others,
    guesses,
    pending,
    passes,
    isNoWorse: (before, after) => isNoWorse(drill(before), drill(after)),
  });
}

/** Gives each finding first a fix that the user's files can take, and tells in `changes` how it changes them. */
export async function withPlacedFixes(
  result: CheckResult,
  site: Site,
  changes: Map<OfferedFix, ChangedFile[]>,
): Promise<CheckResult> {
  const draft = { environment: site.environment, texts: new Map() };
  const findings: Finding[] = [];
  for (const finding of result.findings) {
    let fixes = [...finding.fixes];
    const guesses = { left: MOST_RENDERS };
    for (const [index, fix] of finding.fixes.slice(0, MOST_FIXES_TRIED).entries()) {
      if (!fix.edits.some((edit) => isInFiles(edit, site.environment))) break;
      const outcome = await prove(fix, [finding], draft, site, { guesses });
      if ('source' in outcome) {
        fixes[index] = asUnplaced(fix, outcome);
        // A safe fix that needs the template is still better advice than values that give something up.
        if (!fix.unsafe && finding.fixes[index + 1]?.unsafe) break;
        continue;
      }
      const placed = asPlaced(fix, draft, outcome);
      changes.set(placed, changedFiles(outcome.texts));
      fixes = [placed, ...fixes.toSpliced(index, 1)];
      break;
    }
    findings.push({ ...finding, fixes });
  }
  return { ...result, findings };
}

export interface WrittenBack {
  /** A fix that no file can take has moved to `unfixed`. */
  readonly result: FixResult;
  readonly texts: Texts;
  /** The edits of objects that are only in the cluster, or came through a pipe. */
  readonly elsewhere: readonly Edit[];
}

/** Turns the chosen fixes into texts for the user's files, on top of the texts of earlier environments. */
export async function writeBack(result: FixResult, site: Site, texts: Texts, unsafe: boolean): Promise<WrittenBack> {
  let draft: Draft = { environment: site.environment, texts };
  const [fixed, unfixed, elsewhere]: [Cure[], FixResult['unfixed'][number][], Edit[]] = [[], [...result.unfixed], []];
  for (const [position, cure] of result.fixed.entries()) {
    const pending = result.fixed.slice(position + 1).flatMap(({ fix }) => fix.edits);
    const offers = [cure.fix, ...cure.alternatives];
    const refused = new Map<OfferedFix, OfferedFix>();
    const guesses = { left: MOST_RENDERS };
    let chosen: Cure | undefined;
    for (const fix of offers
      .filter((one) => one === cure.fix || one.writable || (unsafe && one.unsafe))
      .slice(0, MOST_FIXES_TRIED)) {
      // What was verified is all the chosen fixes together, and not an alternative, nor only some of them.
      const cures = fix === cure.fix ? cure.cures : cure.cures.slice(0, 1);
      const outcome = await prove(fix, cures, draft, site, {
        guesses,
        pending,
        alwaysDrills: fix !== cure.fix || fixed.length < position,
      });
      if ('source' in outcome) {
        refused.set(fix, asUnplaced(fix, outcome));
        continue;
      }
      const alternatives = offers.filter((other) => other !== fix).map((other) => refused.get(other) ?? other);
      chosen = { cures, fix: asPlaced(fix, draft, outcome), alternatives };
      elsewhere.push(...fix.edits.filter((edit) => !isInFiles(edit, draft.environment, fix.edits)));
      draft = outcome;
      break;
    }
    if (chosen) fixed.push(chosen);
    const left = chosen ? cure.cures.slice(chosen.cures.length) : cure.cures;
    const remaining = chosen && left.length > 0 ? new Set(site.drill(draft.environment).map(findingKey)) : undefined;
    const fixes = offers.map((fix) => refused.get(fix) ?? fix);
    unfixed.push(
      ...left
        .filter((problem) => remaining?.has(findingKey(problem)) ?? true)
        .map((problem) => ({ ...problem, fixes })),
    );
  }
  return {
    result: { ...result, fixed, unfixed, edits: fixed.flatMap(({ fix }) => fix.edits) },
    texts: draft.texts,
    elsewhere,
  };
}
