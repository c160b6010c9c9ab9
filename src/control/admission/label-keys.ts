import { isEqual } from '../../kube/json.ts';
import { labelValue } from '../../kube/selectors.ts';
import type {
  Affinity,
  Labels,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  Requirement,
  SpreadConstraint,
} from '../../kube/types/index.ts';
import { type Mutation, mapShared, memoizeWith } from './step.ts';

type Keyed = Pick<PodAffinityTerm, 'labelSelector' | 'matchLabelKeys' | 'mismatchLabelKeys'>;

function requirementsFor(keys: string[] | undefined, operator: string, labels: Labels | undefined): Requirement[] {
  return (keys ?? []).flatMap((key) => {
    const value = labelValue(labels, key);
    return value === undefined ? [] : [{ key, operator, values: [value] }];
  });
}

function hasKeys(term: Keyed): boolean {
  return term.matchLabelKeys !== undefined || term.mismatchLabelKeys !== undefined;
}

/** Writes the pod's own values of the term's label keys into its selector. */
export function mergeLabelKeys<T extends Keyed>(term: T, labels: Labels | undefined): T {
  if (!term.labelSelector || !hasKeys(term)) return term;
  const present = term.labelSelector.matchExpressions ?? [];
  const added = [
    ...requirementsFor(term.matchLabelKeys, 'In', labels),
    ...requirementsFor(term.mismatchLabelKeys, 'NotIn', labels),
  ].filter((requirement) => !present.some((other) => isEqual(other, requirement)));
  if (added.length === 0) return term;
  return { ...term, labelSelector: { ...term.labelSelector, matchExpressions: [...present, ...added] } };
}

function rulesHaveKeys(rules: PodAffinity | undefined): boolean {
  return Boolean(
    rules?.requiredDuringSchedulingIgnoredDuringExecution?.some(hasKeys) ||
      rules?.preferredDuringSchedulingIgnoredDuringExecution?.some(({ podAffinityTerm }) => hasKeys(podAffinityTerm)),
  );
}

function mergeRules(rules: PodAffinity, labels: Labels | undefined): PodAffinity {
  const required = rules.requiredDuringSchedulingIgnoredDuringExecution?.map((term) => mergeLabelKeys(term, labels));
  const preferred = rules.preferredDuringSchedulingIgnoredDuringExecution?.map(({ weight, podAffinityTerm }) => ({
    weight,
    podAffinityTerm: mergeLabelKeys(podAffinityTerm, labels),
  }));
  return {
    ...(required && { requiredDuringSchedulingIgnoredDuringExecution: required }),
    ...(preferred && { preferredDuringSchedulingIgnoredDuringExecution: preferred }),
  };
}

const mergeAffinity = memoizeWith((affinity: Affinity, labels: Labels | undefined): Affinity => {
  const merged = { ...affinity };
  if (affinity.podAffinity) merged.podAffinity = mergeRules(affinity.podAffinity, labels);
  if (affinity.podAntiAffinity) merged.podAntiAffinity = mergeRules(affinity.podAntiAffinity, labels);
  return isEqual(merged, affinity) ? affinity : merged;
});

const mergeConstraints = memoizeWith((constraints: SpreadConstraint[], labels: Labels | undefined) =>
  mapShared(constraints, (constraint) => mergeLabelKeys(constraint, labels)),
);

export const withLabelKeysMerged: Mutation = (spec, _view, _namespace, labels): PodSpec => {
  let { affinity, topologySpreadConstraints: constraints } = spec;
  if (affinity && (rulesHaveKeys(affinity.podAffinity) || rulesHaveKeys(affinity.podAntiAffinity))) {
    affinity = mergeAffinity(affinity, labels);
  }
  if (constraints?.some(hasKeys)) constraints = mergeConstraints(constraints, labels);
  if (affinity === spec.affinity && constraints === spec.topologySpreadConstraints) return spec;
  return { ...spec, ...(affinity && { affinity }), ...(constraints && { topologySpreadConstraints: constraints }) };
};
