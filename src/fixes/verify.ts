import { unique } from '../collections/lists.ts';
import { deployDrill } from '../drills/deploy.ts';
import type { Drill, Observation } from '../drills/drill.ts';
import { examine, type Found, keyOfObservation, SMALL_CLUSTER } from '../drills/examine.ts';
import { DRILLS } from '../drills/index.ts';
import { bearsOn } from '../drills/reach.ts';
import type { Rule } from '../drills/rules.ts';
import { Stage } from '../drills/stage.ts';
import { planOf } from '../simulator/loading/plan.ts';
import type { Draft } from './draft.ts';
import type { ManualStep } from './proposal.ts';
import { authorOf } from './symptom.ts';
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

/** Tries candidates on the runs of one investigation. */
export class Verifier {
  readonly isSmall: boolean;
  private readonly knownErrors: ReadonlySet<string>;
  private readonly reported: ReadonlySet<string>;
  private readonly unreported = new Map<string, boolean>();

  constructor(
    private readonly stages: readonly Stage[],
    findings: readonly Found[],
  ) {
    const observations = findings.map(({ observation }) => observation);
    this.isSmall = stages.every(({ world }) => world.view.count('Pod') <= SMALL_CLUSTER);
    this.reported = new Set(observations.map(lastingKey));
    this.knownErrors = new Set(observations.filter(({ severity }) => severity === 'error').map(lastingKey));
  }

  /** Applies the candidate in every run, the one that showed the finding first, and stops at the first fault. */
  verify(found: Found, candidate: Candidate): Passed | Failed {
    const shown = this.stages.find(({ arrival }) => arrival === found.stage.arrival) ?? found.stage;
    const transitions: Transition[] = [];
    const warnings: Observation[] = [];
    for (const start of unique([shown, ...this.stages.toReversed()])) {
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
      sideEffects: warnings,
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
    const revisions = draft.revisions();
    const author = authorOf(found.stage.world.view, found.observation.subject);
    const edited = revisions.flatMap(({ identity, after }) => [
      identity,
      // What the remedies add to a cluster, or raise, concerns the subject alone.
      ...(after.metadata.namespace && after.kind !== 'ResourceQuota' ? bearsOn(view, after) : []),
    ]);
    const written = view.find(author);
    const subjects = written?.kind === 'Service' ? bearsOn(view, written) : [found.observation.subject];
    const stage = whole.focusedOn([...subjects, ...edited]);
    const target = lastingKey(found.observation);
    const replaced = [author, ...revisions.filter(changesPods).map(({ identity }) => identity)];
    for (const drill of this.drillsFor(found, warnings !== undefined)) {
      for (const observation of drill.run(stage)) {
        const key = lastingKey(observation);
        if (key === target && observation.severity !== 'note') return observation;
        const owner = authorOf(view, observation.subject);
        const neverSettles =
          observation.trial === stage.arrival &&
          observation.trouble &&
          revisions.some(changesPods) &&
          replaced.includes(owner);
        if (neverSettles || (observation.severity === 'error' && !this.wasError(observation))) return observation;
        if (observation.severity === 'warning' && owner === author && !this.reported.has(key))
          warnings?.push(observation);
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

  /** An error may have been there without being reported: it is ignored, skipped or out of scope. */
  private wasError(observation: Observation): boolean {
    const { rule, subject } = observation;
    const key = lastingKey(observation);
    if (this.reported.has(key)) return this.knownErrors.has(key);
    const known =
      this.unreported.get(key) ??
      examine(
        this.stages.map((stage) => stage.focusedOn([subject])),
        { rules: new Set([rule]) },
      ).some((old) => old.observation.severity === 'error' && lastingKey(old.observation) === key);
    this.unreported.set(key, known);
    return known;
  }
}
