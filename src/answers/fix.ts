import { groupBy, unique } from '../collections/lists.ts';
import { workloadName } from '../control/workloads.ts';
import type { Severity } from '../drills/rules.ts';
import { Draft, editedIdentity } from '../fixes/draft.ts';
import { type Fix, FixFinder } from '../fixes/index.ts';
import { rootOwnerOf } from '../fixes/symptom.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import { type Basis, versionGaps } from './basis.ts';
import { type FindingId, wantsFix } from './check.ts';
import { type InvestigateOptions, investigate, type Judged } from './findings.ts';

/** Each round cures one finding of every workload that has any. */
const MOST_ROUNDS = 12;

export interface FixOptions extends InvestigateOptions {
  /** Cure warnings too. */
  readonly warnings?: boolean;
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
}

interface Choice {
  readonly finding: Judged;
  readonly finder: FixFinder;
  readonly fix: Fix;
  readonly alternatives: readonly Fix[];
  /** The workload's other findings in the same round, for as long as none is known to remain. */
  siblings: readonly Judged[];
}

function rootOwnerOfFinding({ stage, observation }: Judged): string {
  return rootOwnerOf(stage.world.view, observation.subject);
}

function keyOf(finding: Judged): string {
  return `${finding.observation.rule} ${rootOwnerOfFinding(finding)}`;
}

function problemOf({ severity, observation: { rule, subject, headline } }: Judged): Problem {
  const { namespace, workload } = workloadName(subject);
  return { rule, severity, namespace, workload, headline: `${workload} ${headline}` };
}

/** Chooses fixes that have no object in common, so that each still holds beside the others. */
function chooseRound(
  open: readonly Judged[],
  finder: FixFinder,
  earlier: readonly Choice[],
): { choices: Choice[]; unfixed: FixResult['unfixed'] } {
  const busy = new Set<string>();
  const choices: Choice[] = [];
  const unfixed = open.flatMap((finding) => {
    const author = rootOwnerOfFinding(finding);
    if (busy.has(author)) return [];
    const fixes = finder.fixesFor(finding);
    const [fix, ...alternatives] = fixes;
    // A fix that is called for twice has been undone by another, and the two would go on for ever.
    const isRepeat = earlier.some(
      (choice) => choice.fix.title === fix?.title && keyOf(choice.finding) === keyOf(finding),
    );
    if (!fix?.writable || isRepeat) return { ...problemOf(finding), fixes };
    const touched = fix.edits.map(editedIdentity);
    if (touched.some((identity) => busy.has(identity))) return [];
    for (const identity of [author, ...touched]) busy.add(identity);
    const siblings = open.filter((other) => other !== finding && rootOwnerOfFinding(other) === author);
    choices.push({ finding, finder, fix, alternatives, siblings });
    return [];
  });
  return { choices, unfixed };
}

/** Fixes of one workload were each verified on top of the last, but the user will apply them all at once. */
function appliedTogether(choices: readonly Choice[]): Cure[] {
  const [first, last] = [choices[0] as Choice, choices.at(-1) as Choice];
  const edits = choices.flatMap(({ fix }) => fix.edits);
  const jointSteps = choices.length > 1 ? first.finder.stepsOf(first.finding, edits) : [];
  const told = choices.flatMap(({ fix }) => fix.steps);
  const more = jointSteps?.filter((step) => !told.includes(step)) ?? [
    'If it is running, apply its fixes one at a time, in this order: they were not seen to work in one step.',
  ];
  return choices.map((choice) => ({
    cures: [choice.finding, ...choice.siblings].map(problemOf),
    fix: choice === last ? { ...choice.fix, steps: unique([...choice.fix.steps, ...more]) } : choice.fix,
    alternatives: choice.alternatives,
  }));
}

/** Picks the best fix for each finding, and checks the edited input again until no finding with a fix is left. */
export function fix(inputs: Inputs, options: FixOptions = {}): FixResult {
  const chosen: Choice[] = [];
  let latest: Choice[] = [];
  for (let round = 1; ; round++) {
    const edits = chosen.flatMap((choice) => choice.fix.edits);
    const edited = new Draft(inputs, edits).inputs();
    const investigation = investigate(edited, options);
    const open = investigation.findings.filter((finding) =>
      wantsFix(finding, options.warnings ? 'warnings' : 'errors'),
    );
    const remaining = new Set(open.map(keyOf));
    for (const choice of latest)
      choice.siblings = choice.siblings.filter(
        (sibling) => !remaining.has(keyOf(sibling)) && choice.finder.ends(sibling, choice.fix.edits),
      );
    const { choices, unfixed } =
      round > MOST_ROUNDS
        ? { choices: [], unfixed: open.map((finding) => ({ ...problemOf(finding), fixes: [] })) }
        : chooseRound(open, new FixFinder(edited, investigation, options.progress), chosen);
    latest = choices;
    chosen.push(...choices);
    if (choices.length > 0) continue;
    return {
      version: 1,
      fixed: [...groupBy(chosen, ({ finding }) => rootOwnerOfFinding(finding)).values()].flatMap(appliedTogether),
      unfixed,
      edits,
      builtInNodes: investigation.stages[0]?.plan.builtInNodes,
      notModelled: [...versionGaps(inputs), ...investigation.notModelled],
    };
  }
}
