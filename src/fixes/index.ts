import type { Found } from '../drills/examine.ts';
import type { Stage } from '../drills/stage.ts';
import { nameOf } from '../drills/subjects.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { Progress } from '../simulator/progress.ts';
import { Draft } from './draft.ts';
import { type Fix, type Limits, search, type Weighed } from './search.ts';
import { Verifier } from './verify.ts';

export type { Fix };

const THOROUGH: Limits = { attempts: 40, fixes: 3 };
/** For large clusters, and for all but the first few findings of a long list. */
const BRIEF: Limits = { attempts: 10, fixes: 1 };
const THOROUGH_SEARCHES = 10;

export interface Evidence {
  readonly stages: readonly Stage[];
  readonly findings: readonly Found[];
}

/** Finds fixes for the findings of one investigation. */
export class FixFinder {
  private readonly draft: Draft;
  private readonly verifier: Verifier;
  private searches = 0;

  constructor(
    inputs: Inputs,
    { stages, findings }: Evidence,
    private readonly progress?: Progress,
  ) {
    this.draft = new Draft(inputs);
    this.verifier = new Verifier(stages, findings);
  }

  /** Best first. */
  fixesFor(found: Weighed): Fix[] {
    this.progress?.(`searching fixes for ${nameOf(found.observation.subject)}`);
    const limits = this.verifier.isSmall && this.searches++ < THOROUGH_SEARCHES ? THOROUGH : BRIEF;
    return search(found, this.draft, this.verifier, limits);
  }

  /** Whether these edits end the finding, in the run that showed it. */
  ends(found: Found, edits: readonly Edit[]): boolean {
    return this.verifier.applyOver(found.stage, found, { draft: this.draft.with(edits), manual: [] }).passed;
  }

  /** What must be done or waited for when these edits are applied at once; nothing if they are no verified fix. */
  stepsOf(found: Found, edits: readonly Edit[]): readonly string[] | undefined {
    const verdict = this.verifier.verify(found, { draft: this.draft.with(edits), manual: [] });
    return verdict.passed ? verdict.steps : undefined;
  }
}
