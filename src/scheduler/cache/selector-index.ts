import { minBy } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { requirementsOf } from '../../kube/selectors.ts';
import type { Labelled, PodSelector } from './terms.ts';

const ANY = '*';

/** Finds the few selectors that could match a pod without trying them all. */
export class SelectorIndex<T> {
  /** By namespace, label key and label value. `ANY` stands for what a selector leaves open. */
  private readonly shelves = new Map<string, Map<string, Map<string, Set<T>>>>();
  private readonly filed = new Map<T, (readonly [namespace: string, key: string, value: string])[]>();

  private last: { readonly pod: Labelled; readonly items: readonly T[] } | undefined;

  constructor(private readonly selects: (item: T, pod: Labelled, view: View) => boolean) {}

  add(selector: PodSelector, item: T): void {
    this.forgetLast();
    const namespaces = selector.namespaceSelector ? [ANY] : [...new Set(selector.namespaces)];
    const anchors = requirementsOf(selector.labelSelector).filter(({ operator }) => operator === 'In');
    const shelf = this.shelves.get(namespaces[0] ?? ANY);
    const { key = ANY, values = [ANY] } =
      minBy(anchors, (anchor) => shelf?.get(anchor.key)?.get(anchor.values?.[0] ?? ANY)?.size ?? 0) ?? {};
    const places = namespaces.flatMap((namespace) => values.map((value) => [namespace, key, value] as const));
    this.filed.set(item, places);
    for (const [namespace, , value] of places) {
      const byKey = this.shelves.get(namespace) ?? new Map<string, Map<string, Set<T>>>();
      const byValue = byKey.get(key) ?? new Map<string, Set<T>>();
      this.shelves.set(namespace, byKey.set(key, byValue.set(value, (byValue.get(value) ?? new Set<T>()).add(item))));
    }
  }

  remove(item: T): void {
    this.forgetLast();
    for (const [namespace, key, value] of this.filed.get(item) ?? []) {
      const byKey = this.shelves.get(namespace);
      const byValue = byKey?.get(key);
      const items = byValue?.get(value);
      items?.delete(item);
      if (items?.size === 0) byValue?.delete(value);
      if (byValue?.size === 0) byKey?.delete(key);
      if (byKey?.size === 0) this.shelves.delete(namespace);
    }
    this.filed.delete(item);
  }

  /** The items that select the pod. Siblings come in runs, and get the answer of the one before. */
  matching(pod: Labelled, view: View): readonly T[] {
    const { last } = this;
    if (last && last.pod.labels === pod.labels && last.pod.namespace === pod.namespace) return last.items;
    const items = this.filed.size > 0 ? this.candidates(pod).filter((item) => this.selects(item, pod, view)) : [];
    this.last = { pod, items };
    return items;
  }

  /** To be called when the labels of a namespace change. */
  forgetLast(): void {
    this.last = undefined;
  }

  /** Every item whose selector matches the pod, once, among some whose selector does not. */
  private candidates({ namespace, labels }: Labelled): T[] {
    const found: T[] = [];
    for (const shelf of [this.shelves.get(namespace), this.shelves.get(ANY)]) {
      if (!shelf) continue;
      const open = shelf.get(ANY)?.get(ANY);
      if (open) for (const item of open) found.push(item);
      for (const key in labels) {
        const items = shelf.get(key)?.get(labels[key] ?? '');
        if (items) for (const item of items) found.push(item);
      }
    }
    return found;
  }
}
