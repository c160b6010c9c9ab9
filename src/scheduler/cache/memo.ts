/**
 * Remembers a function of a part of a pod. Pods of one template share the part; pods read from a file each have a
 * copy, but come in runs, so a part that is like the one before takes its result and adds no entry.
 */
export function memoizeRuns<T, R>(
  identify: (input: T) => object,
  isAlike: (a: T, b: T) => boolean,
  compute: (input: T) => R,
): (input: T) => R {
  const known = new WeakMap<object, { input: T; result: R }>();
  let latest: { input: T; result: R } | undefined;
  return (input) => {
    if (latest && isAlike(latest.input, input)) return latest.result;
    latest = known.get(identify(input));
    if (!latest || !isAlike(latest.input, input)) {
      latest = { input, result: compute(input) };
      known.set(identify(input), latest);
    }
    return latest.result;
  };
}

const MOST_INTERNED = 100_000;
const interned = new Map<string, string>();
let issued = 0;

/** A short name for a long key. Equal names mean equal keys; a key may get a new name, which costs only a cache miss. */
export function shortKey(key: string): string {
  let name = interned.get(key);
  if (name === undefined) {
    if (interned.size >= MOST_INTERNED) interned.clear();
    name = `#${(issued++).toString(36)}`;
    interned.set(key, name);
  }
  return name;
}
