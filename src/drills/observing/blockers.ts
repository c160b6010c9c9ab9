import { counted, listed } from '../../collections/words.ts';
import { budgetStatus } from '../../control/budgets.ts';
import { identityOf, isDeleting } from '../../kube/objects.ts';
import type { Pod, PodDisruptionBudget } from '../../kube/types/index.ts';
import { budgetRefusal } from '../../simulator/eviction.ts';
import { hasUnknownController } from '../../simulator/loading/gaps.ts';
import { drainOf, podOf } from '../../simulator/operations/drain.ts';
import type { World } from '../../simulator/world.ts';
import type { Observation } from '../drill.ts';
import type { Trial } from '../staging/stage.ts';
import { nameOf, subjectOf } from './subjects.ts';
import { describeTrouble, podTrouble, type Trouble, troublesOf } from './trouble.ts';

function demandOf({ spec }: PodDisruptionBudget, expected: number, desired: number): string {
  if (spec.maxUnavailable !== undefined) return `maxUnavailable is ${spec.maxUnavailable} of ${expected}`;
  if (typeof spec.minAvailable !== 'string') return `minAvailable is ${spec.minAvailable}`;
  return `minAvailable is ${spec.minAvailable} of ${expected}, which ${(Number.parseInt(spec.minAvailable, 10) * expected) % 100 === 0 ? 'is' : 'rounds up to'} ${desired}`;
}

function whyHeld(
  world: World,
  pod: Pod,
  budgets: readonly PodDisruptionBudget[],
  trouble: Trouble | undefined,
  refusal: string,
): string {
  const [budget] = budgets;
  const { name } = pod.metadata;
  if (budgets.length > 1) {
    return `The budgets ${listed(budgets.map(({ metadata }) => metadata.name))} all select ${name}, and the eviction API refuses a pod that has more than one.`;
  }
  if (!budget || !budgetRefusal(world.view, pod)) return `The eviction of ${name} is held: ${refusal}`;
  const { expectedPods, desiredHealthy, currentHealthy, unscalable } = budgetStatus(world.view, budget);
  const opening = `The budget ${budget.metadata.name} allows no eviction`;
  if (unscalable) return `${opening}: it counts by replicas, and ${nameOf(unscalable)} has none to count.`;
  if (expectedPods === 0)
    return `${opening}: it sets no minAvailable as a number, and there are no replicas for it to count.`;
  const state = `${opening}: ${demandOf(budget, expectedPods, desiredHealthy)}, and ${counted(currentHealthy, 'pod is', 'pods are')} healthy.`;
  return trouble
    ? `${state} ${trouble.pod?.metadata.name ?? 'A replacement'} ${describeTrouble(world, trouble)}`
    : `${state} A budget starts no extra pod, so that never changes.`;
}

/** Whether the drain waits only because a controller that we do not run has not replaced a pod. */
function waitsForStranger({ before, world }: Trial, pod: Pod): boolean {
  const original = before.view.find(identityOf(pod)) as Pod | undefined;
  return hasUnknownController(world, pod) && original !== undefined && !budgetRefusal(before.view, original);
}

/** A pod whose eviction is refused, with the API server's words. */
export interface Held {
  readonly pod: Pod;
  readonly refusal: string;
}

type Holder = Pick<Observation, 'subject' | 'trouble' | 'related' | 'explain'>;

/** The workloads whose pods keep a drain from finishing, and none of their neighbours. */
export function blockersOf(trial: Trial, drainId: string): Holder[] {
  const { world } = trial;
  const held = (drainOf(world, drainId)?.remaining ?? []).flatMap((evictee) => {
    const pod = podOf(world, evictee);
    return pod && evictee.refused && !isDeleting(pod) ? { pod, refusal: evictee.refused.message } : [];
  });
  return holdersAmong(trial, held);
}

export function holdersAmong(trial: Trial, held: readonly Held[]): Holder[] {
  const { world } = trial;
  return held
    .filter(({ pod }) => !waitsForStranger(trial, pod))
    .map(({ pod, refusal }) => {
      const subject = subjectOf(world.view, pod);
      const budgets = world.view.selecting('PodDisruptionBudget', pod);
      const guarded = budgets.flatMap(({ metadata, spec }) =>
        world.view.selectPods(metadata.namespace ?? '', spec.selector),
      );
      const [trouble] = [...troublesOf(world, subject), ...guarded.flatMap((other) => podTrouble(world, other) ?? [])];
      return {
        subject,
        trouble,
        related: budgets.map(identityOf),
        explain: () => whyHeld(world, pod, budgets, trouble, refusal),
      };
    });
}
