import { memoize } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { isDeleting, namespaceOf } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import { requirementsOf } from '../../kube/selectors.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { NodeTable } from './node-table.ts';
import type { PodInfo } from './pod-info.ts';
import { SelectorIndex } from './selector-index.ts';
import { type AffinityTerm, type Labelled, type PodSelector, selectsNamespace, selectsPod } from './terms.ts';

/** A node's slot to a number of pods above zero. Its order depends on other forks, so nothing may rest on it. */
export type CountBySlot = ReadonlyMap<number, number>;

interface Query {
  readonly selectors: readonly PodSelector[];
  readonly withTerminating: boolean;
  readonly counts: Map<number, number>;
}

/** The bound pods that carry one term. */
export interface Holders {
  readonly term: AffinityTerm;
  readonly counts: Map<number, number>;
}

const MOST_QUERIES = 20_000;

/** Kept, since a new string would have to be hashed. */
const withoutTerminating = memoize(({ key }: PodSelector) => `-${key}`);

export function adjust<K>(counts: Map<K, number>, key: K, delta: number): void {
  const count = (counts.get(key) ?? 0) + delta;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

function matches(query: Query, pod: Labelled, view: View): boolean {
  return query.selectors.every((each) => selectsPod(each, pod, view));
}

/** A superset of the pods that the selector matches in one namespace, from the view's label index. */
function candidatesIn(view: View, namespace: string, selector: PodSelector): Pod[] {
  if (!selector.labelSelector) return [];
  const anchors = requirementsOf(selector.labelSelector).filter(({ operator }) => operator === 'In');
  const exact = anchors.flatMap(({ key, values = [] }) => (values.length === 1 ? [[key, values[0]]] : []));
  const [first] = anchors;
  if (exact.length > 0 || !first) return view.selectPods(namespace, { matchLabels: Object.fromEntries(exact) });
  return [...new Set(first.values)].flatMap((value) =>
    view.selectPods(namespace, { matchLabels: { [first.key]: value } }),
  );
}

/** Where the pods are that a selector matches, and those that carry an affinity term, kept up as pods come and go. */
export class PodCounts {
  private readonly queries = new Map<string, Query>();
  private readonly queryIndex = new SelectorIndex<Query>(matches);
  private readonly holders = new Map<string, Holders>();
  private readonly holderIndex = new SelectorIndex<Holders>(({ term }, pod, view) =>
    selectsPod(term.selector, pod, view),
  );
  private readonly namespaces = new Map<string, number>();

  count(pod: PodInfo, slot: number, delta: number, view: View): void {
    adjust(this.namespaces, pod.namespace, delta);
    for (const query of this.queryIndex.matching(pod, view)) {
      if (query.withTerminating || !pod.terminating) adjust(query.counts, slot, delta);
    }
    for (const term of pod.terms) this.countTerm(term, slot, delta);
  }

  /** The pods that match all the selectors. The view and the table must be those last counted. */
  matching(selectors: readonly PodSelector[], withTerminating: boolean, view: View, table: NodeTable): CountBySlot {
    const first = selectors[0];
    if (!first) return new Map();
    let key = withTerminating ? first.key : withoutTerminating(first);
    for (let i = 1; i < selectors.length; i++) key += selectors[i]?.key;
    const known = this.queries.get(key);
    if (known) return known.counts;
    const query: Query = { selectors, withTerminating, counts: new Map() };
    for (const pod of this.candidates(first, view)) {
      const slot = pod.spec.nodeName && !isFinished(pod) ? table.slotOf(pod.spec.nodeName) : undefined;
      const labelled = { namespace: namespaceOf(pod), labels: pod.metadata.labels };
      if (slot !== undefined && (withTerminating || !isDeleting(pod)) && matches(query, labelled, view))
        adjust(query.counts, slot, 1);
    }
    if (this.queries.size >= MOST_QUERIES) this.forget(() => true);
    this.queries.set(key, query);
    this.queryIndex.add(first, query);
    return query.counts;
  }

  /** The terms of bound pods that select this pod. */
  selecting(pod: Labelled, view: View): readonly Holders[] {
    return this.holderIndex.matching(pod, view);
  }

  /** Drops the counts that rest on the labels of namespaces. */
  forgetNamespaceLabels(): void {
    this.queryIndex.forgetLast();
    this.holderIndex.forgetLast();
    this.forget(({ selectors }) => selectors.some(({ namespaceSelector }) => namespaceSelector));
  }

  private forget(test: (query: Query) => boolean): void {
    for (const [key, query] of this.queries) {
      if (!test(query)) continue;
      this.queries.delete(key);
      this.queryIndex.remove(query);
    }
  }

  private candidates(selector: PodSelector, view: View): Pod[] {
    const namespaces = selector.namespaceSelector
      ? [...this.namespaces.keys()].filter((namespace) => selectsNamespace(selector, namespace, view))
      : [...new Set(selector.namespaces)];
    return namespaces.flatMap((namespace) => candidatesIn(view, namespace, selector));
  }

  private countTerm(term: AffinityTerm, slot: number, delta: number): void {
    let holders = this.holders.get(term.key);
    if (!holders) {
      holders = { term, counts: new Map() };
      this.holders.set(term.key, holders);
      this.holderIndex.add(term.selector, holders);
    }
    adjust(holders.counts, slot, delta);
    if (holders.counts.size > 0) return;
    this.holders.delete(term.key);
    this.holderIndex.remove(holders);
  }
}
