/** Enough for the largest cluster, and a bound on what a long-running process keeps. */
const MOST_KEPT = 250_000;

/**
 * Joins two strings, and gives the very same result for the same two. A Map finds a string that it has seen ten times
 * sooner than an equal new one, which must be flattened, hashed and compared letter by letter.
 */
export function joiner(separator: string): (head: string, tail: string) => string {
  const byHead = new Map<string, Map<string, string>>();
  let kept = 0;
  let lastHead: string | undefined;
  let byTail = new Map<string, string>();
  return (head, tail) => {
    if (head !== lastHead) {
      byTail = byHead.get(head) ?? new Map();
      if (byTail.size === 0) byHead.set(head, byTail);
      lastHead = head;
    }
    let joined = byTail.get(tail);
    if (joined === undefined) {
      joined = [head, tail].join(separator);
      byTail.set(tail, joined);
      if (++kept === MOST_KEPT) {
        byHead.clear();
        kept = 0;
        lastHead = undefined;
      }
    }
    return joined;
  };
}
