import { budgetStatus } from '../../control/budgets.ts';
import { kindIn } from '../../kube/identity.ts';
import { identityOf } from '../../kube/objects.ts';
import type { PodDisruptionBudget } from '../../kube/types/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type Limit = Pick<PodDisruptionBudget['spec'], 'minAvailable' | 'maxUnavailable'>;

/** The budgets that refuse the eviction. */
export function blockingBudgets({ observation, view }: Symptom): PodDisruptionBudget[] {
  const related = (observation.related ?? []).filter((identity) => kindIn(identity) === 'PodDisruptionBudget');
  return related.flatMap((identity) => (view.find(identity) as PodDisruptionBudget | undefined) ?? []);
}

function limited(symptom: Symptom, budget: PodDisruptionBudget, limit: Limit): Pick<Proposal, 'edits' | 'setting'> {
  const fields = (['minAvailable', 'maxUnavailable'] as const).map((field) => [['spec', field], limit[field]] as const);
  return { edits: symptom.setOn(budget, ...fields), setting: `limit of ${identityOf(budget)}` };
}

function* relax(symptom: Symptom, budget: PodDisruptionBudget): Iterable<Proposal> {
  const { name } = budget.metadata;
  const { view } = symptom.observation.trial.before;
  const { unscalable, expectedPods, desiredHealthy, currentHealthy } = budgetStatus(view, budget);
  if (unscalable || expectedPods === 0) {
    // Without replicas to count, only a plain minAvailable works.
    const minAvailable = Math.max(0, currentHealthy - 1);
    const title = `give the budget ${name} a plain minAvailable of ${minAvailable}`;
    yield { title, price: PRICE.tuning, safety: 'if it keeps serving', ...limited(symptom, budget, { minAvailable }) };
    return;
  }
  const maxUnavailable = Math.max(1, expectedPods - desiredHealthy + 1);
  const pods = maxUnavailable === 1 ? 'one pod' : `${maxUnavailable} pods`;
  yield {
    title: `let the budget ${name} allow ${pods} to be away`,
    price: maxUnavailable === 1 ? PRICE.tuning : PRICE.outlay + 1,
    // Whoever writes a budget means some pod to be able to go. That several may go at once is for them to say.
    safety: maxUnavailable === 1 ? 'if it keeps serving' : undefined,
    ...limited(symptom, budget, { maxUnavailable }),
  };
  if (typeof budget.spec.minAvailable === 'number') {
    // maxUnavailable counts replicas, which a pod without a controller does not have.
    const minAvailable = Math.max(0, expectedPods - maxUnavailable);
    const title = `lower the budget ${name} to a minAvailable of ${minAvailable}`;
    yield { title, price: PRICE.outlay + 1, isFallback: true, ...limited(symptom, budget, { minAvailable }) };
  }
  if (currentHealthy < expectedPods) {
    yield {
      title: `let the budget ${name} release pods that are not Ready`,
      price: PRICE.slip,
      safety: 'if it keeps serving',
      edits: symptom.setOn(budget, [['spec', 'unhealthyPodEvictionPolicy'], 'AlwaysAllow']),
    };
  }
}

/** Relaxes a budget that allows no eviction, or tightens one that allows them all. */
export function* budgetLimits(symptom: Symptom): Iterable<Proposal> {
  const [budget, ...others] = symptom.is('drain-blocked', 'upgrade-stuck', 'scale-down-blocked')
    ? blockingBudgets(symptom)
    : [];
  if (budget && others.length === 0) yield* relax(symptom, budget);
  const { workload, observation, pod, view } = symptom;
  const isOwnLimit = workload?.kind === 'PodDisruptionBudget' && observation.field?.at(-1) !== 'selector';
  const guarding = pod && symptom.is('drain-outage', 'scale-down-outage') && symptom.replicas > 1;
  for (const lax of isOwnLimit
    ? [workload as PodDisruptionBudget]
    : guarding
      ? view.selecting('PodDisruptionBudget', pod)
      : []) {
    const title = `let the budget ${lax.metadata.name} allow only one pod to be away`;
    yield { title, price: PRICE.tuning, ...limited(symptom, lax, { maxUnavailable: 1 }) };
  }
}
