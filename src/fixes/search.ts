import { minBy, sumOf, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { Observation } from '../drills/drill.ts';
import type { Found } from '../drills/examine.ts';
import type { Severity } from '../drills/rules.ts';
import { Stage } from '../drills/stage.ts';
import type { Edit } from '../kube/edits.ts';
import { templateOf } from '../kube/pods.ts';
import { whyPending } from '../simulator/diagnosis.ts';
import { costOf, rehearsal } from './cost.ts';
import type { Draft } from './draft.ts';
import { hasTwinSpreads } from './pod-rules.ts';
import { madeUpLabelSteps } from './pools.ts';
import { type ManualStep, PRICE, type Proposal } from './proposal.ts';
import { REMEDIES } from './remedies/index.ts';
import { rootOwnerOf, Symptom } from './symptom.ts';
import type { Failed, Passed, Verifier } from './verify.ts';

export interface Fix {
  /** Continues "Fix:", in lower case. */
  readonly title: string;
  /** What was measured, and what is given up. */
  readonly cost: string;
  /** False for one that passes only where the workload is not running yet. */
  readonly verified: boolean;
  /** Whether `fix` may pick it: its edits are the cure, and it gives up nothing that a person must weigh. */
  readonly writable: boolean;
  /** What must be done by hand, or waited for. */
  readonly steps: readonly string[];
  readonly edits: readonly Edit[];
}

/** A finding with the severity that it is reported with. */
export type Weighed = Found & { readonly severity: Severity };

export interface Limits {
  /** How many candidates are tried for one finding. */
  readonly attempts: number;
  /** How many verified fixes are enough. */
  readonly fixes: number;
}

const MOST_COMBINED = 3;

/** Proposals that are tried together, and the input with their edits. */
interface Combination {
  readonly proposals: readonly Proposal[];
  readonly draft: Draft;
  readonly price: number;
}

interface Ranked {
  readonly fix: Fix;
  readonly proposals: readonly Proposal[];
  readonly score: number;
  /** It is for a workload in the manifests, but also changes an object that only the cluster has. */
  readonly leavesManifests?: boolean;
}

function settingOf({ setting, title }: Proposal): string {
  return setting ?? title;
}

function manualStepsOf({ proposals, draft }: Combination): ManualStep[] {
  // Beside edits, what a title asks of a person must not go unseen.
  return proposals.flatMap(({ manual, title }) =>
    manual ? { ...manual, text: manual.text ?? (draft.edits.length > 0 ? `First ${title}.` : undefined) } : [],
  );
}

function titleOf({ proposals }: Combination): string {
  return listed(proposals.map(({ title }) => title));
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
  const symptom = new Symptom(observation, draft, stage.plan.builtInNodes !== undefined);
  return REMEDIES.flatMap((remedy) => [...remedy(symptom)])
    .filter(changesAnything)
    .filter((next) => proposals.every((taken) => settingOf(taken) !== settingOf(next)))
    .map((next) => ({ proposals: [...proposals, next], draft: draft.with(next.edits), price: price + next.price }))
    .filter((next) =>
      next.draft.revisions().every(({ after }) => !hasTwinSpreads(templateOf(after)?.spec ?? { containers: [] })),
    );
}

function dearestOf(proposals: readonly Proposal[]): number {
  return Math.max(...proposals.map(({ price }) => price));
}

function isDrastic(proposals: readonly Proposal[]): boolean {
  return dearestOf(proposals) >= PRICE.drastic;
}

function needsHands(proposals: readonly Proposal[]): boolean {
  return proposals.some(
    ({ edits, manual }) => edits.length === 0 || manual?.actions || madeUpLabelSteps(edits).length > 0,
  );
}

/** Lower is better: one step, then more steps, then what edits cannot do, then drastic, then unverified. */
function tierOf({ fix, proposals, leavesManifests }: Ranked): number {
  if (!fix.verified) return 4;
  if (isDrastic(proposals)) return 3;
  if (needsHands(proposals)) return 2;
  return fix.steps.length > 0 || leavesManifests ? 1 : 0;
}

function ranked(found: Weighed, combination: Combination, passed: Passed): Ranked {
  const { proposals, draft, price } = combination;
  const tradeOffs = proposals.flatMap(({ tradeOff }) => tradeOff ?? []);
  const cost = costOf(found.observation, passed, tradeOffs);
  const warnings = unique(passed.sideEffects.map(({ rule }) => rule));
  const harm = sumOf(warnings, (rule) => (rule.endsWith('-outage') ? 1 : 0.5)) + passed.transition.preempted.length;
  // An error is worth a drastic fix, if there is no other. A warning is not.
  const writable =
    !needsHands(proposals) && dearestOf(proposals) < (found.severity === 'error' ? PRICE.sacrifice : PRICE.drastic);
  const steps = [...madeUpLabelSteps(draft.edits), ...passed.steps];
  const fix = { title: titleOf(combination), cost, verified: true, writable, steps, edits: draft.edits };
  const author = rootOwnerOf(found.stage.world.view, found.observation.subject);
  const leavesManifests =
    !draft.isOnlyInCluster(author) && draft.revisions().some(({ onlyInCluster }) => onlyInCluster);
  return { fix, proposals, score: price + harm, leavesManifests };
}

/** How the running pods can be got past, if the cheapest thing more does it. */
function detour(found: Found, combination: Combination, hang: Observation, verifier: Verifier): string[] {
  const next = minBy(extensions(found, combination, hang), ({ price }) => price);
  const verdict = next && verifier.applyOver(found.stage, found, { draft: next.draft, manual: manualStepsOf(next) });
  if (!next || !verdict?.passed) return [];
  return [`If it is running, also ${next.proposals.at(-1)?.title} for that one rollout.`, ...verdict.steps];
}

/** A candidate that the running pods stand in the way of, if it passes without them. */
function forFirstDeploy(found: Found, combination: Combination, failed: Failed, verifier: Verifier): Ranked[] {
  const { proposals, draft, price } = combination;
  if (!verifier.isSmall || !failed.onTheWay || !failed.observation?.trouble?.pod) return [];
  const [{ trial }, { pod }] = [failed.observation, failed.observation.trouble];
  if (!proposals.every(({ suitsFirstDeploy }) => suitsFirstDeploy)) return [];
  const deployed = verifier.deployAfresh(found, draft);
  if (!(deployed instanceof Stage)) return [];
  const fix = {
    title: `${titleOf(combination)}, but only if it is not running yet`,
    cost: `${rehearsal(deployed, found.observation)} Applied over running pods it hangs. They keep the old rule: ${whyPending(trial.world, pod)}.`,
    verified: false,
    writable: false,
    steps: detour(found, combination, failed.observation, verifier),
    edits: draft.edits,
  };
  return [{ fix, proposals, score: price }];
}

/** Whether a combination can add nothing to the fixes that there are. */
function isNeedless({ proposals }: Combination, results: readonly Ranked[]): boolean {
  const cures = results.filter(({ fix }) => fix.verified);
  if (proposals.length > 1 && cures.some((cure) => tierOf(cure) === 0)) return true;
  if (isDrastic(proposals) && cures.some((cure) => tierOf(cure) < 2 || proposals.length > 1)) return true;
  if (proposals.length > 1 && needsHands(proposals) && cures.length > 0) return true;
  const settled = cures.flatMap((cure) => cure.proposals.map(settingOf));
  if (proposals.some((proposal) => proposal.isFallback && settled.includes(settingOf(proposal)))) return true;
  return cures.some((cure) => cure.proposals.every((part) => proposals.some(({ title }) => title === part.title)));
}

/** Best first: tries the cheapest candidate, and if it fails, adds what might cure that failure. */
export function search(found: Weighed, draft: Draft, verifier: Verifier, limits: Limits): Fix[] {
  const waiting = new Set(extensions(found, { proposals: [], draft, price: 0 }, found.observation));
  const tried = new Set<string>();
  const results: Ranked[] = [];
  const hasEnough = (): boolean =>
    results.some((result) => tierOf(result) === 0) && results.filter(({ fix }) => fix.verified).length >= limits.fixes;
  while (waiting.size > 0 && tried.size < limits.attempts && !hasEnough()) {
    const next = minBy(waiting, ({ price }) => price) as Combination;
    waiting.delete(next);
    const key = JSON.stringify(next.proposals.map(({ title }) => title).sort());
    if (tried.has(key) || isNeedless(next, results)) continue;
    tried.add(key);
    const verdict = verifier.verify(found, { draft: next.draft, manual: manualStepsOf(next) });
    if (verdict.passed) {
      results.push(ranked(found, next, verdict));
      continue;
    }
    results.push(...forFirstDeploy(found, next, verdict, verifier));
    if (verdict.observation && next.proposals.length < MOST_COMBINED)
      for (const extension of extensions(found, next, verdict.observation)) waiting.add(extension);
  }
  return results
    .sort((a, b) => tierOf(a) - tierOf(b) || a.score - b.score)
    .filter(({ fix }, rank) => rank < limits.fixes || !fix.verified)
    .map(({ fix }) => fix);
}
