import type { View } from '../../control/view.ts';
import { selects } from '../../kube/selectors.ts';
import type { Affinity, LabelSelector, Labels, PodAffinity, PodAffinityTerm } from '../../kube/types/index.ts';

/** Selects pods by namespace and labels. Equal keys mean equal selectors. */
export interface PodSelector {
  readonly key: string;
  readonly labelSelector: LabelSelector | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: LabelSelector | undefined;
}

export interface Labelled {
  readonly namespace: string;
  readonly labels: Labels | undefined;
}

export interface AffinityTerm {
  readonly key: string;
  /** What the term selects once its pod is bound. */
  readonly selector: PodSelector;
  /** What it selects while its own pod is being scheduled. */
  readonly sought: PodSelector;
  readonly topologyKey: string;
  readonly anti: boolean;
  /** Absent from a required term. */
  readonly weight: number | undefined;
}

export function podSelector(
  { labelSelector, namespaces: named, namespaceSelector }: Omit<PodAffinityTerm, 'topologyKey'>,
  namespace: string,
): PodSelector {
  const namespaces = named?.length || namespaceSelector ? (named ?? []) : [namespace];
  return {
    key: JSON.stringify([namespaces, namespaceSelector, labelSelector]),
    labelSelector,
    namespaces,
    namespaceSelector,
  };
}

export function affinityTerms(
  { podAffinity, podAntiAffinity }: Affinity,
  namespace: string,
  overmatches: boolean,
): AffinityTerm[] {
  const terms: AffinityTerm[] = [];
  const add = (term: PodAffinityTerm, anti: boolean, weight?: number): void => {
    const selector = podSelector(term, namespace);
    const { topologyKey, namespaceSelector } = term;
    const sought =
      overmatches && selects(namespaceSelector, {})
        ? podSelector({ ...term, namespaceSelector: {} }, namespace)
        : selector;
    terms.push({
      key: `${anti} ${weight} ${topologyKey} ${selector.key}`,
      selector,
      sought,
      topologyKey,
      anti,
      weight,
    });
  };
  const addAll = (rules: PodAffinity | undefined, anti: boolean): void => {
    for (const term of rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []) add(term, anti);
    for (const { weight, podAffinityTerm } of rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []) {
      add(podAffinityTerm, anti, weight);
    }
  };
  addAll(podAffinity, false);
  addAll(podAntiAffinity, true);
  return terms;
}

export function selectsNamespace(
  { namespaces, namespaceSelector }: PodSelector,
  namespace: string,
  view: View,
): boolean {
  if (namespaces.includes(namespace)) return true;
  if (!namespaceSelector) return false;
  const labels = view.get('Namespace', namespace)?.metadata.labels;
  return selects(namespaceSelector, { ...labels, 'kubernetes.io/metadata.name': namespace });
}

export function selectsPod(selector: PodSelector, pod: Labelled, view: View): boolean {
  return selects(selector.labelSelector, pod.labels) && selectsNamespace(selector, pod.namespace, view);
}
