import { addTo } from '../cache/snapshot.ts';
import type { Plugin, Scorer } from '../framework.ts';
import { flatScorer, MAX_SCORE } from './shared.ts';

const MEBIBYTE = 1024 * 1024;
const LEAST = 23 * MEBIBYTE;
const MOST_PER_CONTAINER = 1000 * MEBIBYTE;
const NOWHERE = flatScorer(0);

function withTag(image: string): string {
  return image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`;
}

export const imageLocality: Plugin = {
  name: 'ImageLocality',
  weight: 1,
  preScore({ pod: { spec }, snapshot, table }): Scorer {
    if (snapshot.images.size === 0) return NOWHERE;
    const containers = [...(spec.initContainers ?? []), ...spec.containers];
    const images = containers.flatMap(({ image = '' }) => snapshot.images.get(withTag(image)) ?? []);
    if (images.length === 0) return NOWHERE;
    const most = MOST_PER_CONTAINER * containers.length;
    return {
      add({ slots, length }, totals, weight): void {
        const sums = snapshot.sums.fill(0);
        for (const sizes of images) {
          // kube-scheduler keeps one size for a name, from the first node. An image that few nodes have counts for less.
          let first = snapshot.capacity;
          for (const slot of sizes.keys()) first = Math.min(first, slot);
          const worth = Math.floor((sizes.get(first) ?? 0) * (sizes.size / table.size));
          for (const slot of sizes.keys()) addTo(sums, slot, worth);
        }
        for (let i = 0; i < length; i++) {
          const slot = slots[i] as number;
          const sum = Math.min(most, sums[slot] as number);
          if (sum > LEAST)
            totals[slot] = (totals[slot] as number) + weight * Math.floor((MAX_SCORE * (sum - LEAST)) / (most - LEAST));
        }
      },
    };
  },
};
