import { groupBy, memoize, unique } from '../collections/lists.ts';
import { workloadName } from '../control/workloads.ts';
import type { Severity } from '../drills/rules.ts';
import type { Stage } from '../drills/staging/stage.ts';
import { Draft, editedIdentity } from '../fixes/draft.ts';
import { type Fix, FixFinder, type Offer } from '../fixes/index.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import { rootOwnerOf } from '../workloads/index.ts';
import { type Basis, fittedBasisOf } from './basis.ts';
import { type FindingId, wantsFix } from './check.ts';
import { coverageOf, type NotJudged } from './coverage.ts';
import { type InvestigateOptions, investigate, type Reported } from './findings.ts';

/** Each round cures one finding of every workload that has any. */
const MOST_ROUNDS = 12;

export interface FixOptions extends InvestigateOptions {
  /** Cure warnings too. */
  readonly warnings?: boolean;
  /** Cure warnings and notes too. */
  readonly notes?: boolean;
  /** Also choose fixes that give something up. */
  readonly unsafe?: boolean;
}

export interface Problem extends FindingId {
  readonly severity: Severity;
  readonly headline: string;
}

/** The fix that was chosen for a finding. */
export interface Cure {
  /** That finding first, and then the others that went with it. */
  readonly cures: readonly Problem[];
  readonly fix: Fix;
  readonly alternatives: readonly Fix[];
}

export interface FixResult extends Basis {
  readonly version: 1;
  readonly fixed: readonly Cure[];
  /** What is left, each with the fixes that only a person can make or choose. */
  readonly unfixed: readonly (Problem & { readonly fixes: readonly Fix[] })[];
  /** Those of all the chosen fixes, in order. */
  readonly edits: readonly Edit[];
  readonly notJudged: readonly NotJudged[];
  /** The input may make pods, and none of them was judged in any drill. */
  readonly judgedNothing: boolean;
}

interface Choice {
  readonly finding: Reported;
  readonly finder: FixFinder;
  readonly offer: Offer;
  readonly alternatives: readonly Fix[];
  /** The workload's other findings in the same round, for as long as none is known to remain. */
  siblings: readonly Reported[];
}

/** Gives what must be done or waited for when the choices are applied at once, or nothing if together they are no cure. */
type SumCheck = (choices: readonly Choice[]) => readonly string[] | undefined;

const ONLY_APART = 'Apply it only once the other fixes have rolled out: together with them it was not seen to work.';

function rootOwnerOfFinding({ stage, observation }: Reported): string {
  return rootOwnerOf(stage.world.view, observation.subject);
}

function keyOf(finding: Reported): string {
  return `${finding.observation.rule} ${rootOwnerOfFinding(finding)}`;
}

function problemOf({ severity, observation: { rule, subject, headline } }: Reported): Problem {
  const { namespace, workload } = workloadName(subject);
  return { rule, severity, namespace, workload, headline: `${workload} ${headline}` };
}

/** Chooses fixes that have no object in common, and that `holds` accepts beside those chosen so far. */
function chooseRound(
  open: readonly Reported[],
  finder: FixFinder,
  offersFor: (finding: Reported) => readonly Offer[],
  holds: (choices: readonly Choice[]) => boolean,
  mayPick: (finding: Reported, fix: Fix) => boolean,
): { choices: Choice[]; unfixed: FixResult['unfixed'] } {
  const busy = new Set<string>();
  const choices: Choice[] = [];
  const unfixed = open.flatMap((finding) => {
    const owner = rootOwnerOfFinding(finding);
    if (busy.has(owner)) return [];
    const offers = offersFor(finding);
    const fixes = offers.map(({ fix }) => fix);
    const siblings = open.filter((other) => other !== finding && rootOwnerOfFinding(other) === owner);
    for (const offer of offers.filter(({ fix }) => mayPick(finding, fix))) {
      const touched = offer.fix.edits.map(editedIdentity);
      if (touched.some((identity) => busy.has(identity))) return [];
      const choice = { finding, finder, offer, alternatives: fixes.filter((fix) => fix !== offer.fix), siblings };
      if (!holds([...choices, choice])) continue;
      for (const identity of [owner, ...touched]) busy.add(identity);
      choices.push(choice);
      return [];
    }
    const apart = (fix: Fix): Fix => ({
      ...fix,
      verified: false,
      writable: false,
      unsafe: false,
      steps: [ONLY_APART, ...fix.steps],
    });
    return { ...problemOf(finding), fixes: fixes.map((fix) => (mayPick(finding, fix) ? apart(fix) : fix)) };
  });
  return { choices, unfixed };
}

/** Each round's fixes were verified on a fresh deploy of the edited input, but the user applies them all over what runs. */
function sumCheck(finder: FixFinder, runs: readonly Stage[]): SumCheck {
  return (choices) =>
    choices.length < 2
      ? []
      : finder.stepsTogether(
          runs,
          choices.map(({ finding }) => finding),
          choices.map(({ offer }) => offer),
        );
}

function curesOf(chosen: readonly Choice[], jointSteps: readonly string[]): Cure[] {
  const told = chosen.flatMap(({ offer }) => offer.fix.steps);
  const more = jointSteps.filter((step) => !told.includes(step));
  const byWorkload = [...groupBy(chosen, ({ finding }) => rootOwnerOfFinding(finding)).values()].flat();
  return byWorkload.map(({ finding, siblings, offer: { fix }, alternatives }, i) => ({
    cures: [finding, ...siblings].map(problemOf),
    fix: i === chosen.length - 1 ? { ...fix, steps: unique([...fix.steps, ...more]) } : fix,
    alternatives,
  }));
}

/** Picks the best fix for each finding, and checks the edited input again until no finding with a fix is left. */
export function fix(inputs: Inputs, options: FixOptions = {}): FixResult {
  const level = options.notes ? 'notes' : options.warnings ? 'warnings' : 'errors';
  const chosen: Choice[] = [];
  // A fix that is called for twice has been undone by another, and the two would go on for ever.
  const mayPick = (finding: Reported, { title, writable, unsafe }: Fix): boolean =>
    (writable || (unsafe && options.unsafe === true)) &&
    !chosen.some((choice) => choice.offer.fix.title === title && keyOf(choice.finding) === keyOf(finding));
  let latest: Choice[] = [];
  let checkSum: SumCheck | undefined;
  for (let round = 1; ; round++) {
    const edits = chosen.flatMap(({ offer }) => offer.fix.edits);
    const edited = new Draft(inputs, edits).inputs();
    const investigation = investigate(edited, options);
    const open = investigation.findings.filter((finding) => wantsFix(finding, level));
    const remaining = new Set(open.map(keyOf));
    for (const choice of latest)
      choice.siblings = choice.siblings.filter(
        (sibling) => !remaining.has(keyOf(sibling)) && choice.finder.ends(sibling, choice.offer.fix.edits),
      );
    const finder = new FixFinder(edited, investigation.findings, open.length, options.progress);
    checkSum ??= sumCheck(finder, investigation.runs);
    const holds = (choices: readonly Choice[]): boolean => checkSum?.([...chosen, ...choices]) !== undefined;
    const offersFor = memoize((finding: Reported) => (round > MOST_ROUNDS ? [] : finder.offersFor(finding)));
    // Fixes seldom clash, so they are tried one by one only when the whole round fails together.
    let { choices, unfixed } = chooseRound(open, finder, offersFor, () => true, mayPick);
    if (choices.length > 0 && !holds(choices))
      ({ choices, unfixed } = chooseRound(open, finder, offersFor, holds, mayPick));
    latest = choices;
    chosen.push(...choices);
    if (choices.length > 0) continue;
    const { notJudged, judgedNothing } = coverageOf(edited, investigation, options);
    return {
      version: 1,
      fixed: curesOf(chosen, checkSum(chosen) ?? []),
      unfixed,
      edits,
      notJudged,
      judgedNothing,
      ...fittedBasisOf((investigation.runs[0] as Stage).plan, investigation.notModelled),
    };
  }
}
