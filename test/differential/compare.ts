import { serverVersion } from '../control-plane/install.ts';
import { randomCluster } from './generator/index.ts';
import type { Judge } from './judge.ts';
import { type Outcome, ourOutcome } from './outcome.ts';

export const CASES_PER_CLUSTER = 12;

export interface Comparison {
  id: string;
  themes: string[];
  objects: any[];
  pod: any;
  real: Outcome;
  ours: Outcome;
}

/** Puts each probe of one random cluster to the real scheduler and to ours. */
export async function compareCluster(judge: Judge, seed: number, index: number) {
  const cluster = randomCluster(seed, index, CASES_PER_CLUSTER);
  const objects = await judge.load(cluster);
  const comparisons: Comparison[] = [];
  for (const [i, pod] of cluster.probes.entries()) {
    const real = await judge.ask(pod);
    await judge.dismiss(pod);
    comparisons.push({
      id: `${seed}-${index}-${i}`,
      themes: cluster.themes,
      objects,
      pod,
      real,
      ours: ourOutcome(objects, pod, serverVersion),
    });
  }
  return comparisons;
}

export function kindOfOutcome({ message, preemption }: Outcome) {
  return preemption ? 'preempts' : message ? 'unschedulable' : 'schedulable';
}
