import { isEqual } from '../kube/json.ts';
import type { NodeAffinity, NodeSelectorTerm, Pod, PodSpec, Requirement } from '../kube/types/index.ts';

/** The one field of a node that affinity can ask for. */
export const NODE_NAME = 'metadata.name';

type Preferences = NonNullable<NodeAffinity['preferredDuringSchedulingIgnoredDuringExecution']>;

export function withSpec(pod: Pod, changes: Partial<PodSpec>): Pod {
  return { ...pod, spec: { ...pod.spec, ...changes } };
}

/** The list with those of `added` that it lacks; the same list if it lacks none. */
export function including<T>(
  list: T[] | undefined,
  added: readonly T[] | undefined,
  same: (a: T, b: T) => boolean = isEqual,
): T[] | undefined {
  return (added ?? []).reduce<T[] | undefined>(
    (all, item) => (all?.some((other) => same(other, item)) ? all : [...(all ?? []), item]),
    list,
  );
}

function withNodeAffinity(pod: Pod, changes: NodeAffinity): Pod {
  const { affinity } = pod.spec;
  return withSpec(pod, { affinity: { ...affinity, nodeAffinity: { ...affinity?.nodeAffinity, ...changes } } });
}

function both(own: NodeSelectorTerm, added: NodeSelectorTerm): NodeSelectorTerm {
  return {
    matchExpressions: including(own.matchExpressions, added.matchExpressions),
    matchFields: including(own.matchFields, added.matchFields),
  };
}

/** Terms are ORed, so each of the pod's own is paired with each of `terms`. Doing it twice changes nothing more. */
export function requiring(pod: Pod, terms: readonly NodeSelectorTerm[]): Pod {
  if (terms.length === 0) return pod;
  const own = requiredTerms(pod.spec);
  const nodeSelectorTerms = (own.length > 0 ? own : [{}]).flatMap((term) => {
    const pairs = terms.map((added) => both(term, added));
    return pairs.some((pair) => isEqual(pair, term)) ? [term] : pairs;
  });
  return withNodeAffinity(pod, { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } });
}

export function preferring(pod: Pod, preferences: Preferences): Pod {
  if (preferences.length === 0) return pod;
  const own = pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  return withNodeAffinity(pod, { preferredDuringSchedulingIgnoredDuringExecution: including(own, preferences) });
}

/** The hostname label may differ from the name, and a requirement on the name takes one value. */
export function nodeName(operator: 'In' | 'NotIn', name: string): Requirement {
  return { key: NODE_NAME, operator, values: [name] };
}

export function requiredTerms({ affinity }: Pick<PodSpec, 'affinity'>): NodeSelectorTerm[] {
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
}

export function requirementsIn({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): Requirement[] {
  return [...matchExpressions, ...matchFields];
}

/** The pod without some of its requirements on nodes; the same pod if it has none of them. */
export function withoutRequirements(pod: Pod, isDropped: (requirement: Requirement) => boolean): Pod {
  if (!requiredTerms(pod.spec).flatMap(requirementsIn).some(isDropped)) return pod;
  const nodeSelectorTerms = requiredTerms(pod.spec).map(({ matchExpressions, matchFields }) => ({
    matchExpressions: matchExpressions?.filter((requirement) => !isDropped(requirement)),
    matchFields: matchFields?.filter((requirement) => !isDropped(requirement)),
  }));
  // Kubernetes takes an empty term to match no node, whereas a term with nothing left to require matches all.
  const isOpen = nodeSelectorTerms.some((term) => requirementsIn(term).length === 0);
  return withNodeAffinity(pod, {
    requiredDuringSchedulingIgnoredDuringExecution: isOpen ? undefined : { nodeSelectorTerms },
  });
}
