import { memoize, unique } from '../../collections/lists.ts';
import { podsOfWorkload } from '../../control/workloads.ts';
import { type Identity, kindIn } from '../../kube/identity.ts';
import type { Kind, Kinds } from '../../kube/kinds.ts';
import { formatDuration, MINUTE, nextTick } from '../../kube/time.ts';
import type { KubeObject, Node } from '../../kube/types/index.ts';
import { AT_REST, worldAtStart } from '../../simulator/deploy.ts';
import { applyPlan } from '../../simulator/loading/load.ts';
import type { Plan } from '../../simulator/loading/plan.ts';
import { type Progress, reportProgress } from '../../simulator/progress.ts';
import type { ScenarioSpec } from '../../simulator/scenario/schema.ts';
import { settingsOf } from '../../simulator/scenario/settings.ts';
import { type Operation, takeStep } from '../../simulator/scenario/steps.ts';
import type { Order } from '../../simulator/settings.ts';
import type { World } from '../../simulator/world.ts';
import { controlsPods, workloadsIn } from '../../workloads/index.ts';
import { type Effort, FULL_EFFORT } from './effort.ts';
import { Outcomes } from './outcomes.ts';
import type { Premise, SharedPlay } from './shared.ts';
import {
  type Action,
  type Move,
  type Outcome,
  type PlayOptions,
  playOut,
  type Script,
  type Trial,
  trialOf,
} from './trial.ts';

export { type Action, scenarioOf, scriptOf, type Trial } from './trial.ts';

/** How a stage is to be drilled. */
interface Terms {
  readonly order: Order;
  readonly effort: Effort;
  readonly focus?: ReadonlySet<Identity>;
  readonly shared?: SharedPlay;
  readonly outcomes?: Outcomes;
  readonly onTrial?: (world: World) => void;
}

/** Plays, unless another run has played the same. */
function once<T extends { world: World }>({ order, shared }: Terms, premise: Premise, play: () => T): T {
  return shared ? shared.of(order, premise, play) : play();
}

function onTheMinute(terms: Terms, arrival: Trial): World {
  return once(terms, { start: arrival.world, what: 'wait' }, () => {
    const world = arrival.world.fork(settingsOf(arrival.spec));
    world.runUntil(world.start + nextTick(world.now - world.start, MINUTE));
    world.spareRetries();
    return { world };
  }).world;
}

/** Many trials may follow one move, such as that of every HPA to its minimum. */
const stagesAfter = memoize((stage: Stage) => memoize((move: Move): Stage => stage.after(move.actions, [], move)));

/** A cluster at rest in one run, from which the drills fork. */
export class Stage {
  private constructor(
    readonly plan: Plan,
    /** How the cluster came to be as it is: the first deploy, or a later change. */
    readonly arrival: Trial,
    /** What that changed. */
    readonly changed: readonly KubeObject[],
    /** Runs that have come to the very same state have one world, whose settings are those of the first. */
    readonly world: World,
    private readonly terms: Terms,
  ) {}

  static deploy(plan: Plan, order: Order, progress?: Progress, shared?: SharedPlay): Stage {
    const spec: ScenarioSpec = {
      ...order,
      builtInCluster: plan.builtIn?.cluster,
      cluster: { ...AT_REST, wakeIdleRevisions: true },
      steps: [],
    };
    let changed: readonly KubeObject[] = [];
    const apply = (world: World): Operation[] => {
      changed = applyPlan(world, plan);
      return [];
    };
    const observe = (world: World): void => reportProgress(world, progress, 'deploying');
    progress?.('loading the cluster');
    const terms = { order, shared, effort: FULL_EFFORT };
    const deployed = once(terms, { start: plan, what: 'deploy' }, () => {
      const before = worldAtStart(plan, { ...settingsOf(spec), orders: shared?.orders });
      return { before, ...playOut(before, spec, apply, { observe }), changed };
    });
    const arrival = trialOf(deployed.before, { spec, moves: [] }, apply, deployed);
    const world = onTheMinute(terms, arrival);
    return new Stage(plan, arrival, deployed.changed, world, { ...terms, outcomes: new Outcomes(world) });
  }

  get order(): Order {
    return this.terms.order;
  }

  get steered(): boolean {
    return this.order.ties !== undefined;
  }

  get effort(): Effort {
    return this.terms.effort;
  }

  /** The identities of the workloads that the drills are to touch; without it, all. */
  get focus(): ReadonlySet<Identity> | undefined {
    return this.terms.focus;
  }

  /** The same run of another plan. */
  redeploy(plan: Plan): Stage {
    const { order, shared, effort, focus } = this.terms;
    return Stage.deploy(plan, order, undefined, shared).under({ effort, focus });
  }

  with(terms: Pick<Terms, 'effort' | 'shared'>): Stage {
    return this.under(terms);
  }

  focusedOn(workloads: Iterable<Identity>): Stage {
    return this.under({ focus: new Set(workloads) });
  }

  /** The same stage, calling `onTrial` with each trial's fork. */
  reporting(onTrial: (world: World) => void): Stage {
    return this.under({ onTrial });
  }

  private under(terms: Partial<Terms>): Stage {
    return new Stage(this.plan, this.arrival, this.changed, this.world, { ...this.terms, ...terms });
  }

  /** The stage that follows when the actions, which change `changed`, are taken on this one. */
  after(actions: readonly Action[], changed: readonly KubeObject[], options: PlayOptions = {}): Stage {
    const arrival = this.play(actions, options);
    // A search for fixes holds hundreds of these stages, so they keep no outcomes.
    const terms = { ...this.terms, outcomes: undefined, onTrial: undefined };
    return new Stage(this.plan, arrival, changed, onTheMinute(terms, arrival), terms);
  }

  /** Takes the actions at one instant on a fork, and lets it come to rest. */
  play(actions: readonly Action[], options: PlayOptions = {}): Trial {
    const at = formatDuration(this.world.now - this.world.start);
    const steps = actions.map((action) => ({ at, ...action }));
    const earlier = this.arrival.spec;
    const spec = {
      ...earlier,
      ...(options.pods && { pods: options.pods }),
      steps: [...(earlier.steps ?? []), ...steps],
    };
    const act = (world: World): Operation[] =>
      steps.flatMap((step, i) => {
        // As in a Scenario, each step's instant results come before the next step.
        if (i > 0) world.runUntil(world.now);
        return takeStep(world, step);
      });
    const observe = (world: World): void => {
      this.terms.onTrial?.(world);
      options.observe?.(world);
    };
    const premise = { start: this.world, what: [actions, options.limit, options.pods], observe: options.observe };
    const playNow = (): Outcome =>
      once(this.terms, premise, () => playOut(this.world, spec, act, { ...options, observe }));
    const moves = [...this.arrival.moves, { actions, limit: options.limit, pods: options.pods }];
    return trialOf(this.world, { spec, moves }, act, this.terms.outcomes?.of(actions, options, playNow) ?? playNow());
  }

  /** Plays again a trial that began on this stage. Chance decides as it did, so it ends the same. */
  replay({ moves }: Script, observe?: (world: World) => void): Trial {
    const own = moves.slice(this.arrival.moves.length);
    const last = own.pop();
    if (!last) return observe ? this.arrival.replay(observe) : this.arrival;
    const start = own.reduce<Stage>((stage, move) => stagesAfter(stage)(move), this);
    return start.play(last.actions, { ...last, observe });
  }

  concerns(identity: Identity): boolean {
    return this.focus?.has(identity) ?? true;
  }

  /** The objects of one kind that the drills are to touch. */
  objects<K extends Kind>(kind: K): readonly Kinds[K][] {
    const { view } = this.world;
    if (!this.focus) return view.list(kind);
    return [...this.focus].flatMap(
      (identity) => (kindIn(identity) === kind && (view.find(identity) as Kinds[K])) || [],
    );
  }

  /** The workloads that the drills are to touch, but for bare pods. */
  workloads(): KubeObject[] {
    const { view } = this.world;
    if (!this.focus) return workloadsIn(view);
    return [...this.focus].flatMap((identity) => view.find(identity) ?? []).filter(controlsPods);
  }

  /** The nodes that the drills are to touch: those that hold a workload in focus. */
  nodes(): readonly Node[] {
    const { view } = this.world;
    if (!this.focus) return view.list('Node');
    const names = unique(
      [...this.focus].flatMap((identity) => podsOfWorkload(view, identity).map(({ spec }) => spec.nodeName ?? '')),
    );
    return names.flatMap((name) => view.get('Node', name) ?? []);
  }
}
