// Turns a candidate that has passed into what the user is offered: its words, its rank, and whether it may be written.
import { sumOf, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { ruleInfo } from '../drills/rules.ts';
import type { Weighed } from '../drills/weighing/weigh.ts';
import type { Edit } from '../kube/edits.ts';
import { rootOwnerOf } from '../workloads/index.ts';
import { costOf } from './cost.ts';
import type { Draft } from './draft.ts';
import { madeUpLabelSteps } from './pools.ts';
import { type ManualStep, PRICE, type Proposal } from './proposal.ts';
import type { Passed } from './verify.ts';

export interface Fix {
  /** Continues "Fix:", in lower case. */
  readonly title: string;
  /** What was measured, and what is given up. */
  readonly cost: string;
  /** False for one that passes only where the workload is not running yet, or only apart from the other fixes. */
  readonly verified: boolean;
  /** Whether `fix --write` may make it: its edits are the cure, and they are safe. */
  readonly writable: boolean;
  /** Its edits are the cure, but a person must weigh what they give up. Only `fix --write --unsafe` makes it. */
  readonly unsafe: boolean;
  /** What must be done by hand, or waited for. */
  readonly steps: readonly string[];
  readonly edits: readonly Edit[];
  /** For a chart, the values that make the edits. */
  readonly values?: Readonly<Record<string, unknown>>;
  /** For what was rendered, the user's files that take the fix. */
  readonly files?: readonly string[];
}

/** Proposals that are tried together, and the input with their edits. */
export interface Combination {
  readonly proposals: readonly Proposal[];
  readonly draft: Draft;
  readonly price: number;
}

export interface Offer {
  readonly fix: Fix;
  readonly proposals: readonly Proposal[];
  readonly manual: readonly ManualStep[];
  /** Whether plain `fix --write` can put all of it into the files. */
  readonly isReady: boolean;
  /** Lower is better, and counts before `score`. */
  readonly tier: number;
  readonly score: number;
}

export const TIER = { editsAlone: 0, withSteps: 1, byHand: 2, drastic: 3, unverified: 4 } as const;

/** Two nodes and then one more are told as three. */
function titleAmong(proposals: readonly Proposal[], { title, tally }: Proposal): string {
  if (!tally) return title;
  const alike = proposals
    .flatMap((other) => other.tally ?? [])
    .filter((other) => other.titleFor(1) === tally.titleFor(1));
  return tally.titleFor(sumOf(alike, ({ count }) => count));
}

export function manualStepsOf({ proposals, draft }: Combination): ManualStep[] {
  return proposals.flatMap((proposal) => {
    // Beside edits, what a title asks of a person must not go unseen.
    const asked = draft.edits.length > 0 ? `First ${titleAmong(proposals, proposal)}.` : undefined;
    return proposal.manual ? { ...proposal.manual, text: proposal.manual.text ?? asked } : [];
  });
}

export function titleOf({ proposals }: Combination): string {
  return listed(unique(proposals.map((proposal) => titleAmong(proposals, proposal))));
}

function dearestOf(proposals: readonly Proposal[]): number {
  return Math.max(...proposals.map(({ price }) => price));
}

export function isDrastic(proposals: readonly Proposal[]): boolean {
  return dearestOf(proposals) >= PRICE.drastic;
}

export function needsHands(proposals: readonly Proposal[]): boolean {
  return proposals.some(
    ({ edits, manual }) => edits.length === 0 || manual?.actions || madeUpLabelSteps(edits).length > 0,
  );
}

export function mayBeSafe(proposals: readonly Proposal[]): boolean {
  return !needsHands(proposals) && proposals.every(({ safety }) => safety !== undefined);
}

function isSafe(proposals: readonly Proposal[], { interrupts, transition }: Passed): boolean {
  const mustKeepServing = proposals.some(({ safety }) => safety === 'if it keeps serving');
  return mayBeSafe(proposals) && transition.preempted.length === 0 && !(mustKeepServing && interrupts);
}

export function offerOf(found: Weighed, combination: Combination, passed: Passed): Offer {
  const { proposals, draft, price } = combination;
  const cost = costOf(
    found.observation,
    passed,
    proposals.flatMap(({ tradeOff }) => tradeOff ?? []),
  );
  const warnings = unique(passed.sideEffects.map(({ rule }) => rule));
  const harm = sumOf(warnings, (rule) => (ruleInfo(rule).isOutage ? 1 : 0.5)) + passed.transition.preempted.length;
  // An error is worth a drastic fix, if there is no other. A warning is not.
  const isWorthIt = dearestOf(proposals) < (found.severity === 'error' ? PRICE.sacrifice : PRICE.drastic);
  // The real cluster may not have the fault at all.
  const isCertain = !found.isOfSmallCluster && found.guess === undefined;
  const [isCure, safe] = [isCertain && isWorthIt && !needsHands(proposals), isSafe(proposals, passed)];
  const steps = [...madeUpLabelSteps(draft.edits), ...passed.steps];
  const owner = rootOwnerOf(found.stage.world.view, found.observation.subject);
  const leavesManifests = !draft.isOnlyInCluster(owner) && draft.revisions().some(({ onlyInCluster }) => onlyInCluster);
  let tier: number = steps.length > 0 || leavesManifests ? TIER.withSteps : TIER.editsAlone;
  if (needsHands(proposals)) tier = TIER.byHand;
  if (isDrastic(proposals)) tier = TIER.drastic;
  const title = titleOf(combination);
  return {
    fix: { title, cost, verified: true, writable: isCure && safe, unsafe: isCure && !safe, steps, edits: draft.edits },
    proposals,
    manual: manualStepsOf(combination),
    isReady: isCure && safe && !leavesManifests,
    tier,
    score: price + harm,
  };
}

/** A safe fix within the manifests comes before any other. */
export function bestFirst(a: Offer, b: Offer): number {
  return Number(b.isReady) - Number(a.isReady) || a.tier - b.tier || a.score - b.score;
}
