import { distance } from 'fastest-levenshtein';
import { minBy } from './lists.ts';

/** As long as a Kubernetes name may be. */
const LONGEST_WORD = 253;

/** The candidate that `word` could be a slip of the fingers for. */
export function nearMiss(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_WORD) return undefined;
  const edits = (candidate: string): number => distance(word.toLowerCase(), candidate.toLowerCase());
  const best = minBy(candidates, edits);
  return best !== undefined && edits(best) <= (best.length < 5 ? 1 : best.length < 20 ? 2 : 5) ? best : undefined;
}
