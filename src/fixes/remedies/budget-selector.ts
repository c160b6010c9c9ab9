import { minBy } from '../../collections/lists.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf, namespaceOf, referenceTo } from '../../kube/objects.ts';
import { formatSelector, requirementsOf, selects } from '../../kube/selectors.ts';
import type { KubeObject, Labels, PodDisruptionBudget, Requirement } from '../../kube/types/index.ts';
import { isReplicated, podTemplateOf, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { blockingBudgets } from './budget-limits.ts';
import { mended, slipMender } from './rule-selector.ts';

const SELECTOR = ['spec', 'selector'];

function labelsOf(workload: KubeObject): Labels | undefined {
  return podTemplateOf(workload)?.metadata?.labels;
}

/** How strongly names and labels suggest that the budget was written for this workload. */
function affinityOf({ metadata, spec }: PodDisruptionBudget, workload: KubeObject): number {
  const { name } = workload.metadata;
  const words = [name, ...Object.values(labelsOf(workload) ?? {})];
  const signs = [
    metadata.name.replace(/[-.]?(pdb|budget)[-.]?/, '') === name,
    selects(spec.selector, workload.metadata.labels),
    requirementsOf(spec.selector).some(({ values }) => values?.some((value) => words.includes(value))),
    metadata.name.includes(name),
  ];
  return signs.filter(Boolean).length;
}

function* retarget(symptom: Symptom, budget: PodDisruptionBudget): Iterable<Proposal> {
  const { view } = symptom;
  const namespace = namespaceOf(budget);
  const budgets = view.list('PodDisruptionBudget', namespace);
  const unguarded = workloadsIn(view, namespace).filter(
    (workload) => isReplicated(workload) && !budgets.some(({ spec }) => selects(spec.selector, labelsOf(workload))),
  );
  const sets = unguarded.map(labelsOf);
  const meant = budget.spec.selector && mended(budget.spec.selector, slipMender(sets));
  const setting = `selector of ${identityOf(budget)}`;
  if (sets.some((labels) => selects(meant, labels))) {
    const edits = symptom.setOn(budget, [SELECTOR, meant]);
    yield { title: `have it select ${formatSelector(meant)}`, price: PRICE.slip, safety: 'slip', edits, setting };
    return;
  }
  const likeliest = minBy(unguarded, (workload) => -affinityOf(budget, workload));
  if (!likeliest || (affinityOf(budget, likeliest) === 0 && unguarded.length > 1)) return;
  const edits = symptom.setOn(budget, [SELECTOR, workloadKind(likeliest)?.selector(likeliest)]);
  yield { title: `point it at the pods of ${referenceTo(likeliest)}`, price: PRICE.tuning, edits, setting };
}

/** The eviction API refuses a pod that two budgets select, so all but the narrowest let go of it. */
function* disentangle(symptom: Symptom, budgets: readonly PodDisruptionBudget[]): Iterable<Proposal> {
  const { view, selector } = symptom;
  const reach = ({ metadata, spec }: PodDisruptionBudget): number =>
    view.selectPods(metadata.namespace ?? '', spec.selector).length;
  const narrowest = minBy(budgets, reach);
  const own = view.selectPods(namespaceOf(symptom.pod ?? (narrowest as PodDisruptionBudget)), selector).length;
  const others = budgets.filter((budget) => budget !== narrowest);
  const marks = requirementsOf(selector).filter(({ operator }) => operator === 'In');
  const mark = minBy(
    marks,
    (each) => view.selectPods(namespaceOf(others[0] as PodDisruptionBudget), { matchExpressions: [each] }).length,
  );
  if (!mark || !narrowest) return;
  const exclusion: Requirement = { ...mark, operator: 'NotIn' };
  const isDuplicate = others.some((budget) => reach(budget) <= own);
  yield {
    title: `leave its pods to the budget ${narrowest.metadata.name} alone`,
    price: isDuplicate ? PRICE.loosening : PRICE.tuning,
    safety: isDuplicate ? undefined : 'if it keeps serving',
    edits: others.flatMap((budget) =>
      symptom.setOn(budget, [
        [...SELECTOR, 'matchExpressions'],
        [...(budget.spec.selector?.matchExpressions ?? []), exclusion],
      ]),
    ),
    tradeOff: isDuplicate ? 'A budget that is left with no pod can then be deleted.' : undefined,
  };
}

export function* budgetSelector(symptom: Symptom): Iterable<Proposal> {
  const { workload, observation } = symptom;
  if (workload && isKind(workload, 'PodDisruptionBudget') && observation.field?.at(-1) === 'selector')
    yield* retarget(symptom, workload);
  const budgets = blockingBudgets(symptom);
  if (budgets.length > 1) yield* disentangle(symptom, budgets);
}
