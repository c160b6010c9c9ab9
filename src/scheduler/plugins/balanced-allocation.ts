import { sumOf } from '../../collections/lists.ts';
import type { NodeList } from '../cache/node-list.ts';
import type { Plugin, Scorer } from '../framework.ts';
import { type Share, sharesOf } from './allocation-score.ts';
import { MAX_SCORE } from './shared.ts';

/** The standard deviation of how full the node's resources would be. */
function imbalance(shares: readonly Share[], slot: number): number {
  const fractions = shares
    .filter(({ allocatable }) => allocatable[slot])
    .map(({ allocatable, requested, amount }) =>
      Math.min(1, ((requested[slot] as number) + amount) / (allocatable[slot] as number)),
    );
  const [first = 0, second = first] = fractions;
  if (fractions.length <= 2) return Math.abs((first - second) / 2);
  const mean = sumOf(fractions, (fraction) => fraction) / fractions.length;
  return Math.sqrt(sumOf(fractions, (fraction) => (fraction - mean) * (fraction - mean)) / fractions.length);
}

function balance(shares: readonly Share[], slot: number): number {
  return Math.floor((1 - imbalance(shares, slot)) * MAX_SCORE);
}

/** The usual case of two resources, without a list for each node. */
function addForPair({ slots, length }: NodeList, totals: Int32Array, weight: number, a: Share, b: Share): void {
  const { allocatable: allocatableA, requested: requestedA, amount: amountA } = a;
  const { allocatable: allocatableB, requested: requestedB, amount: amountB } = b;
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    const capacityA = allocatableA[slot] as number;
    const capacityB = allocatableB[slot] as number;
    const fractionA = ((requestedA[slot] as number) + amountA) / capacityA;
    const fractionB = ((requestedB[slot] as number) + amountB) / capacityB;
    const gap = Math.min(fractionA, 1) - Math.min(fractionB, 1);
    const deviation = capacityA > 0 && capacityB > 0 ? Math.abs(gap) * 0.5 : 0;
    totals[slot] = (totals[slot] as number) + weight * (((1 - deviation) * 100) | 0);
  }
}

export const balancedAllocation: Plugin = {
  name: 'NodeResourcesBalancedAllocation',
  weight: 1,
  bySpec: { preScore: true },
  preScore(cycle): Scorer | undefined {
    const resources = cycle.args.NodeResourcesBalancedAllocation?.resources;
    const { demand } = cycle.info;
    const shares = sharesOf(cycle, resources, demand, false);
    const { balanceSkipsBestEffort, scoresChangeInBalance } = cycle.view.platform.features;
    if (balanceSkipsBestEffort && shares.every(({ amount }) => amount === 0)) return undefined;
    const before = scoresChangeInBalance && shares.map((share) => ({ ...share, amount: 0 }));
    const [a, b] = shares;
    return {
      loadKey: demand.key,
      add(nodes, totals, weight): void {
        if (a && b && shares.length === 2 && !before) {
          addForPair(nodes, totals, weight, a, b);
          return;
        }
        nodes.forEach((slot) => {
          const after = balance(shares, slot);
          // A pod that changes nothing gets 75, in a range from 50 to 100.
          const score = before
            ? MAX_SCORE / 2 + Math.floor((MAX_SCORE / 2 + after - balance(before, slot)) / 2)
            : after;
          totals[slot] = (totals[slot] as number) + weight * score;
        });
      },
    };
  },
};
