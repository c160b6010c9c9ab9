import type { NodeList } from '../cache/node-list.ts';
import { type Demand, demandOf } from '../cache/pod-info.ts';
import { addTo, type Ledger } from '../cache/snapshot.ts';
import type { ScoringStrategy, WeightedResource } from '../configuration.ts';
import type { Cycle, Scorer } from '../framework.ts';
import { MAX_SCORE } from './shared.ts';

/** One resource that counts towards a score, and how much of it the pod adds. */
export interface Share extends Ledger {
  readonly amount: number;
  readonly weight: number;
}

const CPU_AND_MEMORY: readonly WeightedResource[] = [{ name: 'cpu' }, { name: 'memory' }];
const ALWAYS_SCORED = ['cpu', 'memory', 'ephemeral-storage'];

/** With `assumed`, a container that asks for no CPU or memory counts as asking for a little. */
export function sharesOf(
  { snapshot }: Cycle,
  resources: readonly WeightedResource[] | undefined,
  demand: Demand,
  assumed: boolean,
): Share[] {
  const shares: Share[] = [];
  for (const { name, weight } of resources?.length ? resources : CPU_AND_MEMORY) {
    let { allocatable, requested } = snapshot.ledger(name);
    let amount = demand.requests.get(name) ?? 0;
    if (assumed && name === 'cpu') [amount, requested] = [demand.scoredCpu, snapshot.scoredCpu];
    if (assumed && name === 'memory') [amount, requested] = [demand.scoredMemory, snapshot.scoredMemory];
    if (amount > 0 || ALWAYS_SCORED.includes(name))
      shares.push({ allocatable, requested, amount, weight: weight || 1 });
  }
  return shares;
}

function linearScore({ type }: ScoringStrategy, shares: Share[], slot: number): number {
  let sum = 0;
  let weights = 0;
  for (const { allocatable, requested, amount, weight } of shares) {
    const capacity = allocatable[slot] as number;
    if (capacity === 0) continue;
    const used = Math.min(capacity, (requested[slot] as number) + amount);
    sum += weight * Math.floor(((type === 'MostAllocated' ? used : capacity - used) * MAX_SCORE) / capacity);
    weights += weight;
  }
  return weights > 0 ? Math.floor(sum / weights) : 0;
}

/** The default strategy, on two resources of equal weight. */
function addLeastOfPair({ slots, length }: NodeList, totals: Int32Array, weight: number, a: Share, b: Share): void {
  const { allocatable: allocatableA, requested: requestedA, amount: amountA } = a;
  const { allocatable: allocatableB, requested: requestedB, amount: amountB } = b;
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    const capacityA = allocatableA[slot] as number;
    const capacityB = allocatableB[slot] as number;
    const freeA = capacityA - (requestedA[slot] as number) - amountA;
    const freeB = capacityB - (requestedB[slot] as number) - amountB;
    const sum = (freeA > 0 ? ((freeA * 100) / capacityA) | 0 : 0) + (freeB > 0 ? ((freeB * 100) / capacityB) | 0 : 0);
    totals[slot] = (totals[slot] as number) + weight * (capacityA > 0 && capacityB > 0 ? sum >> 1 : sum);
  }
}

/** The broken line through the shape's points, whose scores run from 0 to 10. */
function shapeAt({ requestedToCapacityRatio }: ScoringStrategy, utilization: number): number {
  const shape = requestedToCapacityRatio?.shape ?? [];
  const next = shape.findIndex((point) => utilization <= point.utilization);
  const from = shape[next - 1];
  const to = shape.at(next);
  if (!from || !to) return 10 * (to?.score ?? 0);
  const rise = 10 * (to.score - from.score) * (utilization - from.utilization);
  return 10 * from.score + Math.trunc(rise / (to.utilization - from.utilization));
}

function ratioScore(strategy: ScoringStrategy, shares: Share[], slot: number): number {
  let sum = 0;
  let weights = 0;
  for (const { allocatable, requested, amount, weight } of shares) {
    const capacity = allocatable[slot] as number;
    const used = Math.min(capacity, (requested[slot] as number) + amount);
    const score = capacity > 0 ? shapeAt(strategy, Math.floor((used * 100) / capacity)) : 0;
    sum += score * weight;
    if (score > 0) weights += weight;
  }
  return weights > 0 ? Math.round(sum / weights) : 0;
}

/** The NodeResourcesFit score: LeastAllocated, MostAllocated or RequestedToCapacityRatio. */
export function allocationScorer(cycle: Cycle): Scorer {
  const strategy = cycle.args.NodeResourcesFit?.scoringStrategy;
  const { spec, demand } = cycle.info;
  // This score, alone, overlooks the incoming pod's pod-level resources.
  const own = spec.resources ? demandOf({ ...spec, resources: undefined }) : demand;
  const shares = sharesOf(cycle, strategy?.resources, own, true);
  const score = strategy?.type === 'RequestedToCapacityRatio' ? ratioScore : linearScore;
  return {
    loadKey: own.key,
    add(nodes, totals, weight): void {
      if (!strategy) addLeastOfPair(nodes, totals, weight, shares[0] as Share, shares[1] as Share);
      else
        nodes.forEach((slot) => {
          addTo(totals, slot, weight * score(strategy, shares, slot));
        });
    },
  };
}
