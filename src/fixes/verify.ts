import { memoize, unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { deployDrill } from '../drills/deploy.ts';
import type { Drill, Observation } from '../drills/drill.ts';
import { examine, type Found, keyOfObservation, SMALL_CLUSTER } from '../drills/examine.ts';
import { DRILLS } from '../drills/index.ts';
import { bearsOn } from '../drills/reach.ts';
import { rolloutDrill } from '../drills/rollout.ts';
import type { Rule, Severity } from '../drills/rules.ts';
import { Stage } from '../drills/stage.ts';
import type { Edit } from '../kube/edits.ts';
import { planOf } from '../simulator/loading/plan.ts';
import type { Draft } from './draft.ts';
import type { ManualStep } from './proposal.ts';
import { rootOwnerOf, successorOf } from './symptom.ts';
import { changesPods, type Transition, transition } from './transition.ts';

/** The rules that can be errors, and so can refute a fix for something else. */
const GRAVE: ReadonlySet<Rule> = new Set([
  'unschedulable',
  'rollout-stuck',
  'drain-blocked',
  'scale-up-stuck',
  'upgrade-stuck',
  'rollout-outage',
  'drain-outage',
  'node-loss-outage',
  'scale-down-outage',
]);

/** Once a workload runs, it has the warnings that it always had coming. These, though, are a fix's own doing. */
const SELF_MADE: ReadonlySet<Rule> = new Set(['ineffective-constraint', 'placement-leak']);

const GRAVE_DRILLS = DRILLS.filter(({ rules }) => rules.some((rule) => GRAVE.has(rule)));

/** Each transition holds on to a few forks of the cluster. */
const MOST_REMEMBERED = 500;

const STRATEGY = ['strategy', 'updateStrategy'];
/** Fields of a `spec` that have no say in where the first deploy puts a pod. */
const PLACING_NOTHING = [...STRATEGY, 'minAvailable', 'maxUnavailable', 'maxReplicas'];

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
  /** The cluster is too large to deploy the edited input once more. */
  readonly freshDeploySkipped?: boolean;
}

export interface Failed {
  readonly passed: false;
  /** What went wrong; nothing if the cluster never came to rest. */
  readonly observation?: Observation;
  /** It went wrong while the edits were being applied over the running pods. */
  readonly onTheWay?: boolean;
}

interface Examined {
  readonly fault?: Observation;
  /** The subject's new warnings. */
  readonly warnings: readonly Observation[];
}

function isEditOf(edit: Edit, fields: readonly string[]): boolean {
  return edit.action === 'set' && edit.path[0] === 'spec' && fields.includes(String(edit.path[1]));
}

/** What is done by hand, such as adding a node, is in no manifest, so there is then nothing to deploy. */
function changesFirstDeploy({ drill }: Found, { draft, manual }: Candidate): boolean {
  return (
    manual.every(({ actions }) => !actions) &&
    draft.edits.some((edit) => drill === deployDrill || !isEditOf(edit, PLACING_NOTHING))
  );
}

/** The same for a workload before and after a fix, even if Knative gives it a new Deployment. */
function lastingKey({ rule, subject, trial }: Observation): string {
  const { view } = trial.world.view.find(subject) ? trial.world : trial.before;
  return keyOfObservation({ rule, subject: rootOwnerOf(view, subject) });
}

/** The edited objects, and the workloads that an edited budget or autoscaler bears on. The rest concerns the subject alone. */
function touchedBy(draft: Draft, view: View): string[] {
  return draft
    .revisions()
    .flatMap(({ identity, after }) => [
      identity,
      ...(/^(PodDisruptionBudget|HorizontalPodAutoscaler)$/.test(after.kind) ? bearsOn(view, after) : []),
    ]);
}

const observationsOn = memoize((_: Stage): Map<string, Observation[]> => new Map());

function observed(stage: Stage, focus: readonly string[], drill: Drill): Observation[] {
  const key = JSON.stringify([drill.name, unique(focus).sort()]);
  const observations = observationsOn(stage).get(key) ?? [...drill.run(stage.focusedOn(focus))];
  observationsOn(stage).set(key, observations);
  return observations;
}

/** Tries candidates on the runs of one investigation. */
export class Verifier {
  readonly isSmall: boolean;
  /** How bad each fault was without any fix, as far as that has been asked. */
  private readonly before: Map<string, Severity | undefined>;
  private readonly transitions = new Map<string, Transition>();

  constructor(
    private readonly stages: readonly Stage[],
    findings: readonly Found[],
  ) {
    this.isSmall = stages.every(({ world }) => world.view.count('Pod') <= SMALL_CLUSTER);
    this.before = new Map(findings.map(({ observation }) => [lastingKey(observation), observation.severity]));
  }

  /** Applies the candidate in every run, the one that showed the finding first, and stops at the first fault. */
  verify(found: Found, candidate: Candidate): Passed | Failed {
    const first = this.applyOver(found.stage, found, candidate, true);
    if (!first.passed) return first;
    let { steps } = first;
    // The steered run is the last, and the likeliest to fail.
    for (const start of this.stages.toReversed().filter(({ arrival }) => arrival !== found.stage.arrival)) {
      const next = this.applyOver(start, found, candidate);
      if (!next.passed) return next;
      if (next.steps.length > steps.length) steps = next.steps;
    }
    if (!changesFirstDeploy(found, candidate)) return { ...first, steps };
    if (!this.isSmall) return { ...first, steps, freshDeploySkipped: true };
    const fresh = this.deployAfresh(found, candidate.draft);
    return fresh instanceof Stage ? { ...first, steps } : fresh;
  }

  /** Applies the candidate over the workloads as they run in one run, and drills the result. */
  applyOver(start: Stage, found: Found, { draft, manual }: Candidate, withWarnings = false): Passed | Failed {
    const way = this.transitionFor(start, { draft, manual });
    if (start.arrival.settled && !way.stage.arrival.settled) return { passed: false };
    const drills = this.drillsFor(found, draft, way, withWarnings);
    const { fault, warnings } = this.drill(found, draft, way, drills, withWarnings);
    if (fault) return { passed: false, observation: fault, onTheWay: fault.trial === way.stage.arrival };
    const isSelfMade = (rule: Rule): boolean =>
      SELF_MADE.has(rule) || (rule === 'rollout-outage' && draft.edits.some((edit) => isEditOf(edit, STRATEGY)));
    const sideEffects = warnings.filter(({ rule }) => found.observation.rule !== 'unschedulable' || isSelfMade(rule));
    return { passed: true, transition: way, steps: way.steps, sideEffects };
  }

  /** Deploys the edited input from nothing, in the order of the run that showed the finding, and drills it. */
  deployAfresh(found: Found, draft: Draft): Stage | Failed {
    const { seed, ties } = found.stage.arrival.spec;
    const stage = Stage.deploy(planOf(draft.inputs()), { seed, ties });
    const { fault } = this.drill(found, draft, { stage, deleted: [] }, [found.drill, ...GRAVE_DRILLS], false);
    return fault ? { passed: false, observation: fault } : stage;
  }

  /** Findings of one workload mostly have the same candidates, and then share their transitions and trials. */
  private transitionFor(start: Stage, { draft, manual }: Candidate): Transition {
    const run = this.stages.findIndex(({ arrival }) => arrival === start.arrival);
    const key = JSON.stringify([run, draft.edits, manual]);
    const way = this.transitions.get(key) ?? transition(start, draft.revisions(), manual);
    if (this.transitions.size >= MOST_REMEMBERED) this.transitions.clear();
    this.transitions.set(key, way);
    return way;
  }

  private drillsFor({ drill }: Found, { edits }: Draft, { trials }: Transition, withWarnings: boolean): Drill[] {
    // With every pod where it was, a new strategy or an empty node can spoil nothing but a rollout.
    const onlyRolls =
      edits.every((edit) => isEditOf(edit, STRATEGY)) && trials.every(({ log }) => log.touched().length === 0);
    if (onlyRolls) return [drill, rolloutDrill];
    return [drill, ...(withWarnings && this.isSmall ? DRILLS : GRAVE_DRILLS)];
  }

  /** Stops at the finding itself, or at an error that is new. */
  private drill(
    found: Found,
    draft: Draft,
    { stage, deleted }: Pick<Transition, 'stage' | 'deleted'>,
    drills: readonly Drill[],
    withWarnings: boolean,
  ): Examined {
    const { view } = stage.world;
    const [target, subject] = [lastingKey(found.observation), successorOf(view, found.observation)];
    const focus = [subject, ...touchedBy(draft, view)];
    const replaced = draft
      .revisions()
      .filter(changesPods)
      .map(({ identity }) => identity);
    const warnings: Observation[] = [];
    for (const drill of unique([deployDrill, ...drills])) {
      for (const observation of observed(stage, focus, drill)) {
        const { severity, trouble, trial } = observation;
        // A stuck pod of a Knative revision that the fix has replaced is nobody's concern.
        if (severity === 'note' || (trouble?.pod && successorOf(view, observation) !== observation.subject)) continue;
        // Deleting a pod by hand is a stated step, and the fix's cost says what it does to the workload.
        const isByHand =
          trial === stage.arrival && trial.spec.steps?.at(-1)?.delete && deleted.includes(observation.subject);
        if (observation.rule === 'rollout-outage' && isByHand) continue;
        const neverSettles =
          trouble && trial === stage.arrival && replaced.includes(rootOwnerOf(view, observation.subject));
        const isNewError = (): boolean => severity === 'error' && this.severityBefore(observation) !== 'error';
        if (neverSettles || lastingKey(observation) === target || isNewError()) return { fault: observation, warnings };
        if (withWarnings && observation.subject === subject && !this.severityBefore(observation))
          warnings.push(observation);
      }
    }
    return { warnings };
  }

  /** A fault may have been there without being reported: it is ignored, skipped or out of scope. */
  private severityBefore(observation: Observation): Severity | undefined {
    const key = lastingKey(observation);
    if (!this.before.has(key)) {
      // A warning only colours a fix's cost, and one run is enough for that.
      const runs = observation.severity === 'error' ? this.stages : this.stages.slice(0, 1);
      const focused = runs.map((stage) => stage.focusedOn([successorOf(stage.world.view, observation)]));
      const old = examine(focused, { rules: new Set([observation.rule]) }).find(
        (each) => lastingKey(each.observation) === key,
      );
      this.before.set(key, old?.observation.severity);
    }
    return this.before.get(key);
  }
}
