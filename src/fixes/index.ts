import type { Found } from '../drills/examine.ts';
import type { Stage } from '../drills/stage.ts';
import { nameOf } from '../drills/subjects.ts';
import type { Inputs } from '../kube/inputs.ts';
import { Draft } from './draft.ts';
import { type Fix, type Limits, search } from './search.ts';
import { Verifier } from './verify.ts';

export type { Fix };

const THOROUGH: Limits = { attempts: 40, fixes: 3 };
/** For large clusters, and for all but the first few findings of a long list. */
const BRIEF: Limits = { attempts: 8, fixes: 1 };
const THOROUGH_SEARCHES = 10;

export interface Evidence {
  readonly stages: readonly Stage[];
  readonly findings: readonly Found[];
}

/** Gives a function that searches the fixes for one of the findings, best first. */
export function fixFinder(
  inputs: Inputs,
  { stages, findings }: Evidence,
  progress?: (text: string) => void,
): (found: Found) => Fix[] {
  const [draft, verifier] = [new Draft(inputs), new Verifier(stages, findings)];
  let searches = 0;
  return (found) => {
    progress?.(`searching fixes for ${nameOf(found.observation.subject)}`);
    const limits = verifier.isSmall && searches++ < THOROUGH_SEARCHES ? THOROUGH : BRIEF;
    return search(found, draft, verifier, limits);
  };
}
