import type { Kind } from '../kube/kinds.ts';
import type { View } from './view.ts';

/** What is known once the lists of the first few kinds are given. */
interface Branch<R> {
  readonly next: WeakMap<object, Branch<R>>;
  known?: { readonly result: R };
}

function follow<R>({ next }: Branch<R>, key: object): Branch<R> {
  let branch = next.get(key);
  if (!branch) {
    branch = { next: new WeakMap() };
    next.set(key, branch);
  }
  return branch;
}

/**
 * Remembers what follows from the objects of a few kinds that seldom change, such as the webhooks that guard a cluster.
 * All the forks in which those kinds are the same share one result. `compute` sees no other kind, so it cannot come to
 * rest on something that would leave the result stale.
 */
export function derivedFrom<R>(kinds: readonly Kind[], compute: (view: View) => R): (view: View) => R {
  const root: Branch<R> = { next: new WeakMap() };
  return (view) => {
    let branch = follow(root, view.platform);
    for (const kind of kinds) branch = follow(branch, view.list(kind));
    branch.known ??= { result: compute(view.only(kinds)) };
    return branch.known.result;
  };
}
