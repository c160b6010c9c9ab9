import { listed } from '../../collections/words.ts';
import { isEqual } from '../../kube/json.ts';
import type { Node } from '../../kube/types/index.ts';
import { memoizeRuns, shortKey } from '../cache/memo.ts';
import type { PodInfo } from '../cache/pod-info.ts';
import type { Cycle, Scorer } from '../framework.ts';

export const MAX_SCORE = 100;

const serialised = memoizeRuns(
  (part: object) => part,
  isEqual,
  (part) => shortKey(JSON.stringify(part)),
);

/** A cache key for a part of a pod's spec. */
export function keyOfPart(part: object | undefined): string {
  return part ? serialised(part) : '';
}

export function podNames(pods: readonly PodInfo[]): string {
  return listed(pods.map(({ key, spec }) => (spec.nodeName ? key : `${key} (nominated)`)));
}

/** Scores each node by its share of the highest figure among the feasible ones; reversed, the highest scores 0. */
export function relativeScorer(
  { snapshot }: Cycle,
  key: string,
  figure: (node: Node) => number,
  reversed: boolean,
): Scorer {
  return {
    add({ slots, length }, totals, weight): void {
      const { values } = snapshot.nodeColumns.read(key, (stale, figures) =>
        stale.forEach((slot) => {
          figures[slot] = figure(snapshot.info(slot).node);
        }),
      );
      let highest = 1;
      for (let i = 0; i < length; i++) highest = Math.max(highest, values[slots[i] as number] as number);
      for (let i = 0; i < length; i++) {
        const slot = slots[i] as number;
        const share = Math.floor((MAX_SCORE * (values[slot] as number)) / highest);
        totals[slot] = (totals[slot] as number) + weight * (reversed ? MAX_SCORE - share : share);
      }
    },
  };
}

/** Gives every node the same score. */
export function flatScorer(score: number): Scorer {
  return {
    isFlat: true,
    add({ slots, length }, totals, weight): void {
      for (let i = 0; i < length; i++) {
        const slot = slots[i] as number;
        totals[slot] = (totals[slot] as number) + weight * score;
      }
    },
  };
}
