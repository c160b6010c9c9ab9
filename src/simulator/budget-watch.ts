// A drain asks about a budget for each of its pods, every few seconds. Counting all the pods each time would make a
// drain's cost grow with the square of the replicas, so the counts follow the changes instead.
import { memoize } from '../collections/lists.ts';
import {
  type BudgetCounts,
  type BudgetStatus,
  isHealthy,
  type Scale,
  scaleOf,
  statusFrom,
} from '../control/budgets.ts';
import type { Change, View } from '../control/view.ts';
import { controllerOf, namespaceOf } from '../kube/objects.ts';
import { selects } from '../kube/selectors.ts';
import type { Pod, PodDisruptionBudget } from '../kube/types/index.ts';
import type { Observer, World } from './world.ts';

const MOST_WATCHED = 8;

class Tally implements BudgetCounts {
  pods = 0;
  healthy = 0;
  knownScale: Scale | undefined;
  private readonly byController = new Map<string | undefined, number>();

  constructor(
    private readonly view: View,
    private readonly budget: PodDisruptionBudget,
  ) {
    for (const pod of this.selected()) this.count(pod, 1);
  }

  scale(): Scale {
    this.knownScale ??= scaleOf(this.view, this.selected());
    return this.knownScale;
  }

  count(pod: Pod | undefined, step: 1 | -1): void {
    if (!pod || namespaceOf(pod) !== namespaceOf(this.budget)) return;
    if (!selects(this.budget.spec.selector, pod.metadata.labels)) return;
    this.pods += step;
    if (isHealthy(pod)) this.healthy += step;
    const owner = controllerOf(pod);
    const controller = owner && (owner.uid ?? `${owner.kind} ${owner.name}`);
    const before = this.byController.get(controller) ?? 0;
    this.byController.set(controller, before + step);
    if (before === 0 || before + step === 0 || this.knownScale?.isCounted) this.knownScale = undefined;
  }

  private selected(): Pod[] {
    return this.view.selectPods(namespaceOf(this.budget), this.budget.spec.selector);
  }
}

/** The status of each budget that was asked about, kept in step with one world. */
class BudgetWatch implements Observer {
  private readonly tallies = new Map<PodDisruptionBudget, Tally>();

  constructor(private readonly world: World) {
    world.observers.push(this);
  }

  statusOf(budget: PodDisruptionBudget): BudgetStatus {
    const tally = this.tallies.get(budget) ?? new Tally(this.world.view, budget);
    this.tallies.set(budget, tally);
    return statusFrom(budget, tally);
  }

  changed({ kind, before, after }: Change): void {
    // An upgrade of many nodes meets many budgets, and each write would have to go past them all.
    if (this.tallies.size > MOST_WATCHED) this.tallies.clear();
    const specOf = (object: object | undefined): unknown => (object as { spec?: unknown } | undefined)?.spec;
    const isStatusOnly =
      specOf(before) === specOf(after) && before?.metadata.ownerReferences === after?.metadata.ownerReferences;
    for (const tally of this.tallies.values()) {
      if (kind === 'Pod') {
        tally.count(after as Pod | undefined, 1);
        tally.count(before as Pod | undefined, -1);
      } else if (!isStatusOnly) tally.knownScale = undefined;
    }
  }
}

export const budgetWatch = memoize((world: World): BudgetWatch => new BudgetWatch(world));
