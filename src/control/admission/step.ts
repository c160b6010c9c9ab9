import { unique } from '../../collections/lists.ts';
import type { Labels, PodSpec } from '../../kube/types/index.ts';
import type { View } from '../view.ts';

/** One admission plugin. Returns the same spec for no change, or the reason why the pod is forbidden. */
export type Mutation = (spec: PodSpec, view: View, namespace: string, labels: Labels | undefined) => PodSpec | string;

/** Remembers the latest result for each object, which holds while the second argument stays the same reference. */
export function memoizeWith<T extends object, U, R>(compute: (object: T, other: U) => R): (object: T, other: U) => R {
  const results = new WeakMap<T, { other: U; result: R }>();
  return (object, other) => {
    const known = results.get(object);
    if (known && known.other === other) return known.result;
    const result = compute(object, other);
    results.set(object, { other, result });
    return result;
  };
}

/** Several errors as the API server prints them. */
export function aggregate(errors: readonly string[]): string | undefined {
  if (errors.length < 2) return errors[0];
  const distinct = unique(errors);
  return distinct.length > 1 ? `[${distinct.join(', ')}]` : distinct[0];
}
