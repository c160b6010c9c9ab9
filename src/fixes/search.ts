import { minBy } from '../collections/lists.ts';
import { deployDrill } from '../drills/deploy.ts';
import type { Observation } from '../drills/drill.ts';
import { troublesOf } from '../drills/observing/trouble.ts';
import type { Found } from '../drills/staging/examine.ts';
import { replayed } from '../drills/staging/record.ts';
import { Stage } from '../drills/staging/stage.ts';
import { isFirstDeploy } from '../drills/staging/trial.ts';
import type { Weighed } from '../drills/weighing/weigh.ts';
import { whyPending } from '../simulator/diagnosis.ts';
import { podTemplateOf } from '../workloads/index.ts';
import { rehearsal } from './cost.ts';
import type { Draft } from './draft.ts';
import {
  bestFirst,
  type Combination,
  isDrastic,
  manualStepsOf,
  mayBeSafe,
  needsHands,
  type Offer,
  offerOf,
  TIER,
  titleOf,
} from './offer.ts';
import { hasTwinSpreads } from './pod-rules.ts';
import type { Proposal } from './proposal.ts';
import { REMEDIES } from './remedies/index.ts';
import { Symptom } from './symptom.ts';
import type { Failed, Verifier } from './verify.ts';

export interface Limits {
  /** How many candidates are tried for one finding. */
  readonly attempts: number;
  /** How many verified fixes are enough. */
  readonly fixes: number;
}

const MOST_COMBINED = 3;

function settingOf({ setting, title }: Proposal): string {
  return setting ?? title;
}

/** A step with a text of its own only goes with edits or actions; one without is the whole proposal. */
function changesAnything({ edits, manual }: Proposal): boolean {
  return edits.length > 0 || (manual !== undefined && (manual.text === undefined || Boolean(manual.actions?.length)));
}

/** The combination with each proposal more that answers what went wrong with it. */
function extensions(
  { stage }: Found,
  { proposals, draft, price }: Combination,
  observation: Observation,
): Combination[] {
  const symptom = new Symptom(observation, draft, stage.plan.builtIn?.cluster);
  return REMEDIES.flatMap((remedy) => [...remedy(symptom)])
    .filter(changesAnything)
    .filter((next) => proposals.every((taken) => settingOf(taken) !== settingOf(next)))
    .map((next) => ({ proposals: [...proposals, next], draft: draft.with(next.edits), price: price + next.price }))
    .filter((next) => proposals.every(({ edits }) => !next.draft.hasUndone(edits)))
    .filter((next) =>
      next.draft.revisions().every(({ after }) => !hasTwinSpreads(podTemplateOf(after)?.spec ?? { containers: [] })),
    );
}

/** How the running pods can be got past, if the cheapest thing more does it. */
function detour(found: Found, combination: Combination, hang: Observation, verifier: Verifier): string[] {
  const next = minBy(extensions(found, combination, hang), ({ price }) => price);
  const verdict = next && verifier.applyOver(found.stage, [found], { draft: next.draft, manual: manualStepsOf(next) });
  if (!next || !verdict?.passed) return [];
  return [`If it is running, also ${next.proposals.at(-1)?.title} for that one rollout.`, ...verdict.steps];
}

/** A candidate that the running pods stand in the way of, if it passes without them. */
function forFirstDeploy(found: Found, combination: Combination, failed: Failed, verifier: Verifier): Offer[] {
  const { proposals, draft, price } = combination;
  if (!found.stage.effort.isDetailed || !failed.onTheWay || !failed.observation?.trouble?.pod) return [];
  const [{ trial }, { pod }] = [failed.observation, failed.observation.trouble];
  if (!proposals.every(({ suitsFirstDeploy }) => suitsFirstDeploy)) return [];
  const deployed = verifier.deployAfresh(found, draft);
  if (!(deployed instanceof Stage)) return [];
  const fix = {
    title: `${titleOf(combination)}, but only if it is not running yet`,
    cost: `${rehearsal(deployed, found.observation)} Applied over running pods it hangs. They keep the old rule: ${whyPending(trial.world, pod)}.`,
    verified: false,
    writable: false,
    unsafe: false,
    steps: detour(found, combination, failed.observation, verifier),
    edits: draft.edits,
  };
  return [{ fix, proposals, manual: [], isReady: false, tier: TIER.unverified, score: price }];
}

/** Whether a combination can add nothing to the fixes that there are. */
function isNeedless({ proposals }: Combination, results: readonly Offer[]): boolean {
  const cures = results.filter(({ fix }) => fix.verified);
  const mayBeFirstSafe = mayBeSafe(proposals) && !cures.some(({ fix }) => fix.writable);
  if (proposals.length > 1 && !mayBeFirstSafe && cures.some(({ tier }) => tier === TIER.editsAlone)) return true;
  if (isDrastic(proposals) && cures.some(({ tier }) => tier < TIER.byHand || proposals.length > 1)) return true;
  if (proposals.length > 1 && needsHands(proposals) && cures.length > 0) return true;
  const settled = cures.flatMap((cure) => cure.proposals.map(settingOf));
  if (proposals.some((proposal) => proposal.isFallback && settled.includes(settingOf(proposal)))) return true;
  return cures.some((cure) => cure.proposals.every((part) => proposals.some(({ title }) => title === part.title)));
}

/** A workload that had a stuck pod before the drill began may fail the drill for no other reason. */
function stuckBefore({ observation, stage }: Found): Observation[] {
  const { subject, script } = observation;
  if (isFirstDeploy(script) || troublesOf(stage.arrival.world, subject).length === 0) return [];
  return [...deployDrill.run(stage.focusedOn([subject]))].filter((each) => each.subject === subject && each.trouble);
}

/** Best first: tries the cheapest candidate, and if it fails, adds what might cure that failure. */
export function search(found: Weighed, draft: Draft, verifier: Verifier, limits: Limits): Offer[] {
  const symptoms = [replayed(found.observation, found.stage), ...stuckBefore(found)];
  const waiting = new Set(symptoms.flatMap((each) => extensions(found, { proposals: [], draft, price: 0 }, each)));
  const tried = new Set<string>();
  const results: Offer[] = [];
  const hasEnough = (): boolean =>
    results.some(({ tier }) => tier === TIER.editsAlone) &&
    results.filter(({ fix }) => fix.verified).length >= limits.fixes;
  // Once there are enough, only a safe fix is still worth looking for, and only if there is none.
  const worthTrying = (): Combination[] =>
    [...waiting].filter(
      ({ proposals }) => !hasEnough() || (mayBeSafe(proposals) && !results.some(({ fix }) => fix.writable)),
    );
  while (tried.size < limits.attempts) {
    const next = minBy(worthTrying(), ({ price }) => price);
    if (!next) break;
    waiting.delete(next);
    const key = JSON.stringify(next.proposals.map(({ title }) => title).sort());
    if (tried.has(key) || isNeedless(next, results)) continue;
    tried.add(key);
    const verdict = verifier.verify(found, { draft: next.draft, manual: manualStepsOf(next) });
    if (verdict.passed) {
      results.push(offerOf(found, next, verdict));
      continue;
    }
    results.push(...forFirstDeploy(found, next, verdict, verifier));
    if (verdict.observation && next.proposals.length < MOST_COMBINED)
      for (const extension of extensions(found, next, verdict.observation)) waiting.add(extension);
  }
  return results.sort(bestFirst).filter(({ fix }, rank) => rank < limits.fixes || !fix.verified);
}
