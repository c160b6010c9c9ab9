import { cache } from '../collections/cache.ts';
import { unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { deployDrill } from '../drills/deploy.ts';
import type { Drill, Observation } from '../drills/drill.ts';
import { DRILLS } from '../drills/index.ts';
import { rolloutDrill, rolloutOutages } from '../drills/rollout.ts';
import { type Rule, ruleInfo, type Severity } from '../drills/rules.ts';
import { scaleDownDrill } from '../drills/scale-down.ts';
import { scaleUpDrill } from '../drills/scale-up.ts';
import { type Found, focusOf, keyOfObservation, severitiesIn } from '../drills/staging/examine.ts';
import { bearsOn } from '../drills/staging/reach.ts';
import { type Recorded, rootOwnerIn } from '../drills/staging/record.ts';
import { redeployRuns } from '../drills/staging/runs.ts';
import { Stage } from '../drills/staging/stage.ts';
import { isFirstDeploy } from '../drills/staging/trial.ts';
import { isCertain } from '../drills/weighing/weigh.ts';
import type { Edit } from '../kube/edits.ts';
import type { Identity } from '../kube/identity.ts';
import { podsNeeded } from '../simulator/availability.ts';
import { rootOwnerOf } from '../workloads/index.ts';
import type { Draft } from './draft.ts';
import type { ManualStep } from './proposal.ts';
import { currentSubject } from './symptom.ts';
import { arrivingLast, changesPods, type Transition, transition } from './transition.ts';

/** The drills that can give an error, and so can refute a fix for something else. */
const GRAVE_DRILLS = DRILLS.filter(({ rules }) => rules.some((rule) => ruleInfo(rule).worst === 'error'));

/** Each transition holds on to a few forks of the cluster. */
const MOST_REMEMBERED = 500;

const STRATEGY = ['strategy', 'updateStrategy'];
/** Fields of a `spec` that have no say in where the first deploy puts a pod. */
const PLACING_NOTHING = [...STRATEGY, 'minAvailable', 'maxUnavailable', 'maxReplicas'];

/** With every pod where it was, a change of only these fields, or an empty node, can spoil only these drills. */
const NARROW_SETTINGS = [
  { fields: STRATEGY, drills: [rolloutDrill] },
  { fields: ['maxReplicas'], drills: [scaleUpDrill, scaleDownDrill] },
];

export interface Candidate {
  readonly draft: Draft;
  readonly manual: readonly ManualStep[];
}

export interface Passed {
  readonly passed: true;
  /** In the run that showed the finding. */
  readonly transition: Transition;
  /** What must be done or waited for, in any run. */
  readonly steps: readonly string[];
  /** The warnings that the subject did not have before. */
  readonly sideEffects: readonly Observation[];
  /** In some run, the disturbance that the finding is about now takes an edited workload down for a while. */
  readonly interrupts: boolean;
}

export interface Failed {
  readonly passed: false;
  /** What went wrong; nothing if the cluster never came to rest. */
  readonly observation?: Observation;
  /** It went wrong while the edits were being applied over the running pods. */
  readonly onTheWay?: boolean;
}

type RuleTest = (rule: Rule) => boolean;

interface Examined {
  readonly fault?: Observation;
  /** The subject's new warnings. */
  readonly warnings: readonly Observation[];
  readonly interrupts: boolean;
}

function isEditOf(edit: Edit, fields: readonly string[]): boolean {
  return edit.action === 'set' && edit.path[0] === 'spec' && fields.includes(String(edit.path[1]));
}

/** Once a workload that did not run does, the drills give it the warnings that it would always have had. Those are no fix's doing. */
function isSideEffect(rule: Rule, cured: readonly Found[], { edits }: Draft): boolean {
  return (
    cured.every(({ observation }) => observation.rule !== 'unschedulable') ||
    ruleInfo(rule).disturbance === 'none' ||
    (rule === 'rollout-outage' && edits.some((edit) => isEditOf(edit, STRATEGY)))
  );
}

/** What is done by hand, such as adding a node, is in no manifest, and what only the cluster has is deployed already. */
function changesFirstDeploy({ drill, stage }: Found, { draft, manual }: Candidate): boolean {
  return (
    manual.every(({ actions }) => !actions) &&
    (stage.plan.coldStart || draft.revisions().some(({ onlyInCluster }) => !onlyInCluster)) &&
    draft.edits.some((edit) => drill === deployDrill || !isEditOf(edit, PLACING_NOTHING))
  );
}

/** An outage while a change rolled out is over by the time a fix is applied on top, so only a new deploy can show a cure. */
function isOverAlready({ observation }: Found): boolean {
  return isFirstDeploy(observation.script) && Boolean(ruleInfo(observation.rule).isOutage);
}

/** The same for a workload before and after a fix, even if Knative gives it a new Deployment. */
function lastingKey(observation: Observation | Recorded): string {
  return keyOfObservation({ rule: observation.rule, subject: rootOwnerIn(observation) });
}

/** The edited objects, and the workloads that an edited budget or autoscaler bears on. The rest concerns the subject alone. */
function touchedBy(draft: Draft, view: View): Identity[] {
  return draft
    .revisions()
    .flatMap(({ identity, after }) => [
      identity,
      ...(/^(PodDisruptionBudget|HorizontalPodAutoscaler)$/.test(after.kind) ? bearsOn(view, after) : []),
    ]);
}

/** A quorum that is lost may not come back by itself, so no fix may cost one, whatever faults it had before. */
function lostQuorum({ trials }: Transition): Observation | undefined {
  return trials
    .flatMap((trial) => rolloutOutages(trial, 'while the fix is applied', () => false))
    .find(({ trial, subject }) => podsNeeded(trial.before, subject) > 1);
}

const observationsOn = cache<Stage, string, Observation[]>();

function observed(stage: Stage, focus: readonly Identity[], drill: Drill): Observation[] {
  const key = JSON.stringify([drill.name, unique(focus).sort()]);
  return observationsOn(stage, key, () => [...drill.run(stage.focusedOn(focus))]);
}

/** Tries candidates on the runs of one investigation. */
export class Verifier {
  /** How bad each fault was without any fix, as far as that has been asked. */
  private readonly before: Map<string, Severity | undefined>;
  private readonly transitions = new Map<string, Transition>();

  constructor(
    private readonly runs: readonly Stage[],
    findings: readonly Found[],
  ) {
    this.before = new Map(findings.map(({ observation }) => [lastingKey(observation), observation.severity]));
  }

  /** Applies the candidate in every run, and deploys it from nothing. It stops at the first fault. */
  verify(found: Found, candidate: Candidate): Passed | Failed {
    if (isOverAlready(found) && candidate.draft.edits.length === 0) return { passed: false };
    const verdict = this.applyInEveryRun([found], candidate, found.stage);
    if (!verdict.passed || !(isOverAlready(found) || changesFirstDeploy(found, candidate))) return verdict;
    const fresh = this.deployAfresh(found, candidate.draft);
    return fresh instanceof Stage ? verdict : fresh;
  }

  /** `showing` is the run that showed the finding. It goes first, and the fix's cost is measured on it. */
  applyInEveryRun(cured: readonly Found[], candidate: Candidate, showing?: Stage): Passed | Failed {
    // The steered run is the last, and the likeliest to fail.
    const others = this.runs.toReversed().filter(({ arrival }) => arrival !== showing?.arrival);
    const [first, ...rest] = (showing ? [showing, ...others] : others) as [Stage, ...Stage[]];
    let verdict = this.applyOver(first, cured, candidate, showing !== undefined);
    for (const start of rest) {
      if (!verdict.passed) break;
      const next = this.applyOver(start, cured, candidate);
      if (!next.passed) return next;
      const steps: readonly string[] = next.steps.length > verdict.steps.length ? next.steps : verdict.steps;
      verdict = { ...verdict, steps, interrupts: verdict.interrupts || next.interrupts };
    }
    return verdict;
  }

  /** Applies the candidate over the workloads as they run in one run, and drills the result. */
  applyOver(start: Stage, cured: readonly Found[], candidate: Candidate, withWarnings = false): Passed | Failed {
    const { draft } = candidate;
    const way = this.transitionFor(start, candidate);
    if (start.arrival.settled && !way.stage.arrival.settled) return { passed: false };
    const lost = lostQuorum(way);
    if (lost) return { passed: false, observation: lost, onTheWay: true };
    const tells = (rule: Rule): boolean => withWarnings && isSideEffect(rule, cured, draft);
    const drills = this.drillsFor(cured, draft, way, start.effort.isDetailed ? tells : () => false);
    const { fault, warnings: sideEffects, interrupts } = this.drill(cured, draft, way, drills, tells);
    if (fault) return { passed: false, observation: fault, onTheWay: fault.trial === way.stage.arrival };
    return { passed: true, transition: way, steps: way.steps, sideEffects, interrupts };
  }

  /** Deploys the edited input from nothing, in the order of the run that showed the finding, and drills it. */
  deployAfresh(found: Found, draft: Draft): Stage | Failed {
    const last =
      found.stage.effort.redeploysAll || isOverAlready(found)
        ? undefined
        : arrivingLast(found.stage, draft.revisions());
    const stage = last ?? (redeployRuns([found.stage], draft.inputs())[0] as Stage);
    const { fault } = this.drill([found], draft, { stage, deleted: [] }, GRAVE_DRILLS, () => false);
    return fault ? { passed: false, observation: fault } : stage;
  }

  /** Findings of one workload mostly have the same candidates, and then share their transitions and trials. */
  private transitionFor(start: Stage, { draft, manual }: Candidate): Transition {
    const run = this.runs.findIndex(({ arrival }) => arrival === start.arrival);
    const key = JSON.stringify([run, draft.edits, manual]);
    const way = this.transitions.get(key) ?? transition(start, draft.revisions(), manual);
    if (this.transitions.size >= MOST_REMEMBERED) this.transitions.clear();
    this.transitions.set(key, way);
    return way;
  }

  /** Those that can refute the fix, or show a side effect that is to be told. */
  private drillsFor(
    cured: readonly Found[],
    { edits }: Draft,
    { trials }: Transition,
    tells: RuleTest,
  ): readonly Drill[] {
    const isUndisturbed = trials.every(({ log }) => log.touched().length === 0);
    const narrow = NARROW_SETTINGS.find(({ fields }) => edits.every((edit) => isEditOf(edit, fields)));
    if (isUndisturbed && narrow) return narrow.drills;
    const wouldBeNews = (rule: Rule): boolean =>
      tells(rule) &&
      cured.some(({ observation }) => !this.before.get(keyOfObservation({ rule, subject: observation.rootOwner })));
    return DRILLS.filter((drill) => GRAVE_DRILLS.includes(drill) || drill.rules.some(wouldBeNews));
  }

  /** Runs the findings' own drills and then these. It stops at one of the findings, or at an error that is new. */
  private drill(
    cured: readonly Found[],
    draft: Draft,
    { stage, deleted }: Pick<Transition, 'stage' | 'deleted'>,
    drills: readonly Drill[],
    tells: RuleTest,
  ): Examined {
    const { view } = stage.world;
    const targets = new Set(cured.map(({ observation }) => lastingKey(observation)));
    const disturbances = new Set(cured.map(({ observation }) => ruleInfo(observation.rule).disturbance));
    const subjects = cured.map(({ observation }) => currentSubject(view, observation));
    const edited = unique([...subjects, ...touchedBy(draft, view)]);
    const replaced = draft
      .revisions()
      .filter(changesPods)
      .map(({ identity }) => identity);
    const warnings: Observation[] = [];
    let interrupts = false;
    for (const drill of unique([deployDrill, ...cured.map((found) => found.drill), ...drills])) {
      // A bystander goes down only when the workload that disturbs it is drilled too.
      const disturbers = cured.filter((found) => found.drill === drill).flatMap(focusOf);
      for (const observation of observed(stage, [...edited, ...disturbers], drill)) {
        const { rule, subject, severity, trouble, trial } = observation;
        // A stuck pod of a Knative revision that the fix has replaced is nobody's concern.
        if (trouble?.pod && currentSubject(view, observation) !== subject) continue;
        const { isOutage, disturbance } = ruleInfo(rule);
        interrupts ||= Boolean(isOutage) && disturbances.has(disturbance) && edited.includes(subject);
        // Deleting a pod by hand is a stated step, and the fix's cost says what it does to the workload.
        const isByHand = trial === stage.arrival && trial.spec.steps?.at(-1)?.delete && deleted.includes(subject);
        if (rule === 'rollout-outage' && isByHand) continue;
        const neverSettles = trouble && trial === stage.arrival && replaced.includes(rootOwnerOf(view, subject));
        const isNewError = (): boolean =>
          severity === 'error' && isCertain(observation, stage) && this.severityBefore(observation) !== 'error';
        if (neverSettles || targets.has(lastingKey(observation)) || isNewError())
          return { fault: observation, warnings, interrupts };
        const isWorthTelling = severity !== 'note' || (isOutage && disturbances.has(disturbance));
        if (tells(rule) && isWorthTelling && subjects.includes(subject) && !this.severityBefore(observation))
          warnings.push(observation);
      }
    }
    return { warnings, interrupts };
  }

  /** A fault may have been there without being reported: it is ignored, skipped or out of scope. */
  private severityBefore(observation: Observation): Severity | undefined {
    const key = lastingKey(observation);
    if (!this.before.has(key)) {
      // A warning only colours a fix's cost, and one run is enough for that.
      const runs = observation.severity === 'error' ? this.runs : this.runs.slice(0, 1);
      const focused = runs.map((stage) => stage.focusedOn([currentSubject(stage.world.view, observation)]));
      this.before.set(key, severitiesIn(focused, new Set([observation.rule]), lastingKey).get(key));
    }
    return this.before.get(key);
  }
}
