import { countOf } from '../../collections/lists.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { isActive } from '../../kube/pods.ts';
import type { BuiltInCluster } from '../../simulator/built-in/schema.ts';
import { planOf } from '../../simulator/loading/plan.ts';
import type { Progress } from '../../simulator/progress.ts';
import { type Order, RACES } from '../../simulator/settings.ts';
import { type EffortOptions, effortFor, FULL_EFFORT } from './effort.ts';
import { deployFitted } from './fitted.ts';
import { SharedPlay } from './shared.ts';
import { Stage } from './stage.ts';

export interface RunOptions extends EffortOptions {
  readonly seed: number;
  readonly progress?: Progress;
}

/** The runs take turns at the ways in which pods can reach the scheduler. */
function orderOf(seed: number, run: number): Order {
  return { seed: (seed + run) % 2 ** 31, races: RACES[run % RACES.length] };
}

/** The input at rest in each run, on its own nodes or else on built-in ones that are fitted to it. The steered run is last. */
export function deployRuns(inputs: Inputs, options: RunOptions): Stage[] {
  const { seed, progress } = options;
  // Only the first deploy tells the size, and so how many of these are needed.
  const plain = Array.from({ length: options.runs ?? FULL_EFFORT.runs }, (_, run) => orderOf(seed, run));
  const steered = { ...orderOf(seed, 0), ties: { together: true } };
  const shared = new SharedPlay([...plain, steered]);
  const first = deployFitted(inputs, plain[0] as Order, progress, shared);
  const effort = effortFor(countOf(first.world.view.list('Pod'), isActive), options);
  const others = [...plain.slice(1, effort.runs), ...(effort.steers ? [steered] : [])];
  return [first, ...others.map((order) => Stage.deploy(first.plan, order, progress, shared))].map((stage) =>
    stage.with({ effort, shared: effort.shares ? shared : undefined }),
  );
}

/** The same runs of other inputs, or on another built-in cluster. */
export function redeployRuns(runs: readonly Stage[], inputs: Inputs, cluster?: BuiltInCluster): Stage[] {
  const [{ plan: original, order }] = runs as [Stage];
  const plan = planOf(inputs, { races: order.races, builtInCluster: cluster ?? original.builtIn?.cluster });
  return runs.map((run) => run.redeploy(plan));
}
