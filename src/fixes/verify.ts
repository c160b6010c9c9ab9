import { unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { deployDrill } from '../drills/deploy.ts';
import type { Drill, Observation } from '../drills/drill.ts';
import { examine, type Found, keyOfObservation, SMALL_CLUSTER } from '../drills/examine.ts';
import { DRILLS } from '../drills/index.ts';
import { bearsOn } from '../drills/reach.ts';
import type { Rule, Severity } from '../drills/rules.ts';
import { Stage } from '../drills/stage.ts';
import { planOf } from '../simulator/loading/plan.ts';
import type { Draft } from './draft.ts';
import type { ManualStep } from './proposal.ts';
import { authorOf, successorOf } from './symptom.ts';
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

/** Once a workload runs, it has the warnings that it always had coming. Only these can be a fix's own doing. */
const SELF_MADE: ReadonlySet<Rule> = new Set(['ineffective-constraint', 'placement-leak', 'rollout-outage']);

/** Edits to these cannot move a pod of the first deploy. */
const PLACES_NOTHING = /^spec\.(strategy|updateStrategy|minAvailable|maxUnavailable|maxReplicas)\b/;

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
  /** False where the cluster is too large to deploy the edited input once more. */
  readonly freshDeployCovered: boolean;
}

export interface Failed {
  readonly passed: false;
  /** What went wrong; nothing if the cluster never came to rest. */
  readonly observation?: Observation;
  /** It went wrong while the edits were being applied over the running pods. */
  readonly onTheWay?: boolean;
}

/** The same for a workload before and after a fix, even if Knative gives it a new Deployment. */
function lastingKey({ rule, subject, trial }: Observation): string {
  const { view } = trial.world.view.find(subject) ? trial.world : trial.before;
  return keyOfObservation({ rule, subject: authorOf(view, subject) });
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

/** Tries candidates on the runs of one investigation. */
export class Verifier {
  readonly isSmall: boolean;
  /** How bad each fault was without any fix, as far as that has been asked. */
  private readonly before: Map<string, Severity | undefined>;

  constructor(
    private readonly stages: readonly Stage[],
    findings: readonly Found[],
  ) {
    this.isSmall = stages.every(({ world }) => world.view.count('Pod') <= SMALL_CLUSTER);
    this.before = new Map(findings.map(({ observation }) => [lastingKey(observation), observation.severity]));
  }

  /** Applies the candidate in every run, the one that showed the finding first, and stops at the first fault. */
  verify(found: Found, candidate: Candidate, runs = this.stages): Passed | Failed {
    const shown = this.stages.find(({ arrival }) => arrival === found.stage.arrival) ?? found.stage;
    const transitions: Transition[] = [];
    const warnings: Observation[] = [];
    for (const start of unique([shown, ...runs.toReversed()])) {
      const way = transition(start, candidate.draft.revisions(), candidate.manual);
      if (!way.stage.arrival.settled) return { passed: false };
      const observation = this.firstFault(found, candidate.draft, way.stage, start === shown ? warnings : undefined);
      if (observation) return { passed: false, observation, onTheWay: observation.trial === way.stage.arrival };
      transitions.push(way);
    }
    // What is done by hand, such as adding a node, is in no manifest.
    const matters =
      candidate.manual.every(({ actions }) => !actions) &&
      candidate.draft.edits.some(
        (edit) => found.drill === deployDrill || edit.action === 'add' || !PLACES_NOTHING.test(edit.path.join('.')),
      );
    const fresh = matters && this.isSmall ? this.deployAfresh(found, candidate.draft, [shown]) : undefined;
    if (fresh && !Array.isArray(fresh)) return fresh;
    const steps = transitions.map((way) => way.steps).reduce((most, next) => (next.length > most.length ? next : most));
    return {
      passed: true,
      transition: transitions[0] as Transition,
      steps,
      sideEffects: warnings.filter(({ rule }) => found.observation.rule !== 'unschedulable' || SELF_MADE.has(rule)),
      freshDeployCovered: this.isSmall || !matters,
    };
  }

  /** Deploys the edited input from nothing, in the order of each of these runs, and drills it. */
  deployAfresh(found: Found, draft: Draft, runs = this.stages): Stage[] | Failed {
    const plan = planOf(draft.inputs());
    const deployed: Stage[] = [];
    for (const { arrival } of runs) {
      const stage = Stage.deploy(plan, { seed: arrival.spec.seed, ties: arrival.spec.ties });
      const observation = this.firstFault(found, draft, stage);
      if (observation) return { passed: false, observation };
      deployed.push(stage);
    }
    return deployed;
  }

  /** The finding itself, or an error that is new. With `warnings`, also gathers the subject's new warnings. */
  private firstFault(found: Found, draft: Draft, whole: Stage, warnings?: Observation[]): Observation | undefined {
    const { view } = whole.world;
    const [target, subject] = [lastingKey(found.observation), successorOf(view, found.observation)];
    const stage = whole.focusedOn([subject, ...touchedBy(draft, view)]);
    const replaced = draft
      .revisions()
      .filter(changesPods)
      .map(({ identity }) => identity);
    for (const drill of this.drillsFor(found, warnings !== undefined)) {
      for (const observation of drill.run(stage)) {
        const { severity, trouble, trial } = observation;
        // A Knative revision that a fix has replaced is nobody's concern.
        if (severity === 'note' || (successorOf(view, observation) !== observation.subject && trouble?.pod)) continue;
        const neverSettles =
          trouble && trial === stage.arrival && replaced.includes(authorOf(view, observation.subject));
        if (neverSettles || lastingKey(observation) === target) return observation;
        if (severity === 'error' && this.severityBefore(observation) !== 'error') return observation;
        if (warnings && observation.subject === subject && !this.severityBefore(observation))
          warnings.push(observation);
      }
    }
    return undefined;
  }

  private drillsFor({ drill }: Found, withWarnings: boolean): Drill[] {
    const others = DRILLS.filter(
      ({ rules }) => (withWarnings && this.isSmall) || rules.some((rule) => GRAVE.has(rule)),
    );
    return unique([deployDrill, drill, ...others]);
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
