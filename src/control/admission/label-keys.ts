import { isEqual } from '../../kube/json.ts';
import { mapItems } from '../../kube/rewrite.ts';
import { labelValue, requirementsOf } from '../../kube/selectors.ts';
import type {
  Affinity,
  Labels,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  Requirement,
  SpreadConstraint,
} from '../../kube/types/index.ts';
import { type Mutation, memoizeWith } from './step.ts';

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

type Merge = <T extends Keyed>(term: T, labels: Labels | undefined) => T;

/** Writes the pod's own values of a term's label keys into its selector. */
function merging(skipPresent: boolean): Merge {
  return (term, labels) => {
    if (!term.labelSelector || !hasKeys(term)) return term;
    const present = term.labelSelector.matchExpressions ?? [];
    const added = [
      ...requirementsFor(term.matchLabelKeys, 'In', labels),
      ...requirementsFor(term.mismatchLabelKeys, 'NotIn', labels),
    ].filter((requirement) => !(skipPresent && present.some((other) => isEqual(other, requirement))));
    if (added.length === 0) return term;
    return { ...term, labelSelector: { ...term.labelSelector, matchExpressions: [...present, ...added] } };
  };
}

/** Changes nothing in a term that has been merged before. */
export const mergeLabelKeys: Merge = merging(true);

function rulesHaveKeys(rules: PodAffinity | undefined): boolean {
  return Boolean(
    rules?.requiredDuringSchedulingIgnoredDuringExecution?.some(hasKeys) ||
      rules?.preferredDuringSchedulingIgnoredDuringExecution?.some(({ podAffinityTerm }) => hasKeys(podAffinityTerm)),
  );
}

function mergeRules(rules: PodAffinity, labels: Labels | undefined, merge: Merge): PodAffinity {
  const required = rules.requiredDuringSchedulingIgnoredDuringExecution?.map((term) => merge(term, labels));
  const preferred = rules.preferredDuringSchedulingIgnoredDuringExecution?.map(({ weight, podAffinityTerm }) => ({
    weight,
    podAffinityTerm: merge(podAffinityTerm, labels),
  }));
  return {
    ...(required && { requiredDuringSchedulingIgnoredDuringExecution: required }),
    ...(preferred && { preferredDuringSchedulingIgnoredDuringExecution: preferred }),
  };
}

function affinityHasKeys({ podAffinity, podAntiAffinity }: Affinity): boolean {
  return rulesHaveKeys(podAffinity) || rulesHaveKeys(podAntiAffinity);
}

function specMerger(merge: Merge): (spec: PodSpec, labels: Labels | undefined) => PodSpec {
  const mergeAffinity = memoizeWith((affinity: Affinity, labels: Labels | undefined): Affinity => {
    const merged = { ...affinity };
    if (affinity.podAffinity) merged.podAffinity = mergeRules(affinity.podAffinity, labels, merge);
    if (affinity.podAntiAffinity) merged.podAntiAffinity = mergeRules(affinity.podAntiAffinity, labels, merge);
    return isEqual(merged, affinity) ? affinity : merged;
  });
  const mergeConstraints = memoizeWith((constraints: SpreadConstraint[], labels: Labels | undefined) =>
    mapItems(constraints, (constraint) => merge(constraint, labels)),
  );
  return (spec, labels) => {
    let { affinity, topologySpreadConstraints: constraints } = spec;
    if (affinity && affinityHasKeys(affinity)) affinity = mergeAffinity(affinity, labels);
    if (constraints?.some(hasKeys)) constraints = mergeConstraints(constraints, labels);
    if (affinity === spec.affinity && constraints === spec.topologySpreadConstraints) return spec;
    return { ...spec, ...(affinity && { affinity }), ...(constraints && { topologySpreadConstraints: constraints }) };
  };
}

const mergeFirst = specMerger(merging(false));
const mergeAgain = specMerger(mergeLabelKeys);

/** In a pod with no priority, which has never been admitted, a requirement that is there already is the user's own. */
export const withLabelKeysMerged: Mutation = (spec, view, _namespace, labels): PodSpec => {
  const merged = (spec.priority === undefined ? mergeFirst : mergeAgain)(spec, labels);
  const { topologySpreadConstraints } = spec;
  const keepsSpreads =
    merged.topologySpreadConstraints === topologySpreadConstraints || view.platform.features.mergesSpreadLabelKeys;
  return keepsSpreads ? merged : merged.affinity === spec.affinity ? spec : { ...merged, topologySpreadConstraints };
};

function repeatedIn({ labelSelector, matchLabelKeys = [] }: Keyed, path: string): string[] {
  const keys = requirementsOf(labelSelector).map(({ key }) => key);
  return matchLabelKeys.flatMap((key, i) =>
    keys.indexOf(key) === keys.lastIndexOf(key)
      ? []
      : `${path}[${i}]: Invalid value: "${key}": exists in both matchLabelKeys and labelSelector`,
  );
}

function repeatedInRules(rules: PodAffinity | undefined, path: string): string[] {
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const preferred = 'preferredDuringSchedulingIgnoredDuringExecution';
  return [
    ...(rules?.[required] ?? []).flatMap((term, i) => repeatedIn(term, `${path}.${required}[${i}]`)),
    ...(rules?.[preferred] ?? []).flatMap(({ podAffinityTerm }, i) =>
      repeatedIn(podAffinityTerm, `${path}.${preferred}[${i}].podAffinityTerm`),
    ),
  ];
}

/** A template may name a key both in `matchLabelKeys` and in the selector, but its pods, once merged, are invalid. */
export function repeatedLabelKeys({ affinity, topologySpreadConstraints: constraints }: PodSpec): string[] {
  if (!(affinity && affinityHasKeys(affinity)) && !constraints?.some(hasKeys)) return [];
  return [
    ...repeatedInRules(affinity?.podAffinity, 'spec.affinity.podAffinity'),
    ...repeatedInRules(affinity?.podAntiAffinity, 'spec.affinity.podAntiAffinity'),
    ...(constraints ?? []).flatMap((each, i) => repeatedIn(each, `spec.topologySpreadConstraints[${i}]`)),
  ];
}
