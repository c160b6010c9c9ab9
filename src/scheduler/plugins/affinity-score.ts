import type { NodeList } from '../cache/node-list.ts';
import type { CountBySlot } from '../cache/pod-counts.ts';
import { addTo } from '../cache/snapshot.ts';
import type { AffinityTerm } from '../cache/terms.ts';
import { NO_DOMAIN } from '../cache/topology.ts';
import type { Cycle, Reading, Scorer } from '../framework.ts';
import { MAX_SCORE } from './shared.ts';

/** By topology key, what each domain gains or loses from the pods in it. */
type Pulls = Map<string, Int32Array>;

function addPull({ snapshot }: Cycle, pulls: Pulls, { topology, pods }: Reading, weight: number): void {
  let byDomain = pulls.get(topology.key);
  pods.forEach((count, slot) => {
    const domain = topology.domainOf[slot] as number;
    if (domain === NO_DOMAIN) return;
    byDomain ??= snapshot.borrowCounts(topology);
    addTo(byDomain, domain, weight * count);
  });
  if (byDomain) pulls.set(topology.key, byDomain);
}

function addNormalised(
  { snapshot }: Cycle,
  pulls: Pulls,
  { slots, length }: NodeList,
  totals: Int32Array,
  weight: number,
): void {
  const sums = snapshot.sums.fill(0, 0, length);
  let least = 0;
  let most = 0;
  for (const [key, byDomain] of pulls) {
    const { domainOf } = snapshot.topology(key);
    least = Number.POSITIVE_INFINITY;
    most = Number.NEGATIVE_INFINITY;
    for (let i = 0; i < length; i++) {
      const sum = (sums[i] as number) + (byDomain[domainOf[slots[i] as number] as number] as number);
      sums[i] = sum;
      if (sum < least) least = sum;
      if (sum > most) most = sum;
    }
  }
  if (most <= least) return;
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    const sum = sums[i] as number;
    const score = sum === most ? MAX_SCORE : Math.floor(MAX_SCORE * ((sum - least) / (most - least)));
    totals[slot] = (totals[slot] as number) + weight * score;
  }
}

/** The pod's own preferences, and those of bound pods about it; their required affinity pulls a little too. */
export function affinityScorer(cycle: Cycle): Scorer | undefined {
  const { info, snapshot, view, table } = cycle;
  const holders = snapshot.podCounts.selecting(info, view);
  if (holders.length + info.terms.length === 0) return undefined;
  const { hardPodAffinityWeight = 1, ignorePreferredTermsOfExistingPods } = cycle.args.InterPodAffinity ?? {};
  const preferred = info.terms.filter(({ weight }) => weight !== undefined);
  if (ignorePreferredTermsOfExistingPods && preferred.length === 0) return undefined;
  const pulls: Pulls = new Map();
  const readings: Reading[] = [];
  const pull = (term: AffinityTerm, weight: number, pods: CountBySlot): void => {
    const reading = { topology: snapshot.topology(term.topologyKey), pods };
    if (weight === 0 || pods.size === 0) return;
    readings.push(reading);
    addPull(cycle, pulls, reading, term.anti ? -weight : weight);
  };
  for (const term of preferred)
    pull(term, term.weight ?? 0, snapshot.podCounts.matching([term.sought], true, view, table));
  for (const { term, counts } of holders) {
    pull(term, term.weight ?? (term.anti ? 0 : hardPodAffinityWeight), counts);
  }
  if (pulls.size === 0) return undefined;
  return { readings, add: (nodes, totals, weight) => addNormalised(cycle, pulls, nodes, totals, weight) };
}
