import { isEqual, type Path, valueAt } from '../../kube/json.ts';
import { namespaceOf } from '../../kube/objects.ts';
import {
  formatRequirement,
  formatSelector,
  labelValue,
  meetsRequirement,
  requirementsOf,
  selects,
} from '../../kube/selectors.ts';
import type { LabelSelector, Labels, NodeSelectorTerm, Requirement } from '../../kube/types/index.ts';
import { likelyMeant } from '../../scheduler/near-misses/nodes.ts';
import { possibleNodes } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** The selector with each requirement mended, in the form in which it was written. */
export function mended(selector: LabelSelector, mend: (requirement: Requirement) => Requirement): LabelSelector {
  const exact = requirementsOf({ matchLabels: selector.matchLabels }).map(mend);
  return {
    matchLabels: selector.matchLabels && Object.fromEntries(exact.map(({ key, values }) => [key, values?.[0] ?? ''])),
    matchExpressions: selector.matchExpressions?.map(mend),
  };
}

/** Corrects a requirement that none of the label sets meets, if it is a slip for one that they do. */
export function slipMender(sets: readonly (Labels | undefined)[]): (requirement: Requirement) => Requirement {
  return (wanted) =>
    sets.some((labels) => meetsRequirement(wanted, labels)) ? wanted : (likelyMeant(wanted, sets) ?? wanted);
}

function* podSelector(symptom: Symptom, path: Path): Iterable<Proposal> {
  const { pod, view, written } = symptom;
  const current = valueAt(symptom.spec, [...path, 'labelSelector']) as LabelSelector | undefined;
  const sets = pod ? view.list('Pod', namespaceOf(pod)).map(({ metadata }) => metadata.labels) : [];
  if (current && requirementsOf(current).length > 0 && sets.some((labels) => selects(current, labels))) return;
  const setting = `selector of ${path.join('.')}`;
  const retarget = (selector: LabelSelector | undefined, price: number): Proposal[] => {
    if (!selector || isEqual(selector, current) || !sets.some((labels) => selects(selector, labels))) return [];
    const edits = symptom.setOnPods(['spec', ...path, 'labelSelector'], selector);
    return [
      {
        title: `have the rule select ${formatSelector(selector)}`,
        price,
        safety: price < PRICE.addition ? 'slip' : undefined,
        edits,
        setting,
      },
    ];
  };
  if (current) yield* retarget(mended(current, slipMender(sets)), PRICE.slip);
  // A rule that draws pods together is about others, and one that keeps them apart mostly about their own kind.
  if (path.includes('podAffinity')) return;
  const ownValue = (wanted: Requirement): Requirement => {
    const value = labelValue(pod?.metadata.labels, wanted.key);
    return value !== undefined && wanted.operator === 'In' ? { ...wanted, values: [value] } : wanted;
  };
  if (current) yield* retarget(mended(current, ownValue), PRICE.slip + 0.5);
  if (current?.matchLabels && selects(current, written?.metadata.labels)) {
    const labels = Object.entries(current.matchLabels).filter(
      ([key]) => labelValue(pod?.metadata.labels, key) === undefined,
    );
    const edits = labels.flatMap(([key, value]) => symptom.setOnPods(['metadata', 'labels', key], value));
    yield {
      title: `put ${formatSelector(current)} on the pods too`,
      price: PRICE.tuning,
      safety: 'slip',
      edits,
      setting,
    };
  }
  yield* retarget(symptom.selector, PRICE.addition);
}

function* nodePreference(symptom: Symptom, path: Path): Iterable<Proposal> {
  const field = [...path, 'preference', 'matchExpressions'];
  const wanted = (valueAt(symptom.spec, field) as NodeSelectorTerm['matchExpressions']) ?? [];
  const meant = wanted.map(slipMender(possibleNodes(symptom).map(({ metadata }) => metadata.labels)));
  const title = `prefer nodes with ${meant.map(formatRequirement).join(',')}`;
  yield { title, price: PRICE.slip, safety: 'slip', edits: symptom.setOnPods(['spec', ...field], meant) };
}

/** Points a rule that selects nothing at what it was meant for. */
export function* ruleSelector(symptom: Symptom): Iterable<Proposal> {
  const path = symptom.fieldInSpec;
  if (!symptom.is('ineffective-constraint') || !path) return;
  yield* path.includes('nodeAffinity') ? nodePreference(symptom, path) : podSelector(symptom, path);
}
