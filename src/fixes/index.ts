import { memoize } from '../collections/lists.ts';
import { nameOf } from '../drills/observing/subjects.ts';
import type { Found } from '../drills/staging/examine.ts';
import type { Stage } from '../drills/staging/stage.ts';
import type { Weighed } from '../drills/weighing/weigh.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { Progress } from '../simulator/progress.ts';
import { Draft } from './draft.ts';
import type { Fix, Offer } from './offer.ts';
import { search } from './search.ts';
import { Verifier } from './verify.ts';

export type { Fix, Offer };

/** A short report has room for alternatives. In a long one each finding gets its best fix alone. */
const FEW_FINDINGS = 10;
const MOST_KEPT = 3;

/** Finds fixes for the findings of one investigation. */
export class FixFinder {
  private readonly draft: Draft;
  private readonly verifierFor: (runs: readonly Stage[]) => Verifier;

  /** `searches` is for how many of the findings fixes will be asked. */
  constructor(
    inputs: Inputs,
    findings: readonly Found[],
    private readonly searches: number,
    private readonly progress?: Progress,
  ) {
    this.draft = new Draft(inputs);
    this.verifierFor = memoize(
      (runs) =>
        new Verifier(
          runs,
          findings.filter((found) => found.runs === runs),
        ),
    );
  }

  /** Best first. */
  offersFor(found: Weighed): Offer[] {
    this.progress?.(`searching fixes for ${nameOf(found.observation.subject)}`);
    const { attempts, isDetailed } = found.stage.effort;
    const fixes = isDetailed && this.searches <= FEW_FINDINGS ? MOST_KEPT : 1;
    return search(found, this.draft, this.verifierFor(found.runs), { attempts, fixes });
  }

  /** Whether these edits end the finding, in the run that showed it. */
  ends(found: Found, edits: readonly Edit[]): boolean {
    const candidate = { draft: this.draft.with(edits), manual: [] };
    return this.verifierFor(found.runs).applyOver(found.stage, [found], candidate).passed;
  }

  /** Applies the offers at once over these runs. Gives what must be done or waited for, or nothing if that is no cure. */
  stepsTogether(
    runs: readonly Stage[],
    cured: readonly Found[],
    offers: readonly Offer[],
  ): readonly string[] | undefined {
    this.progress?.('applying the fixes together');
    const draft = this.draft.with(offers.flatMap(({ fix }) => fix.edits));
    const verdict = this.verifierFor(runs).applyInEveryRun(cured, {
      draft,
      manual: offers.flatMap(({ manual }) => manual),
    });
    return verdict.passed ? verdict.steps : undefined;
  }
}
