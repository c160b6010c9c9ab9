import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import type { SpreadConstraint } from '../../kube/types/index.ts';
import { ABSENT } from '../cache/columns.ts';
import type { NodeList } from '../cache/node-list.ts';
import { addTo } from '../cache/snapshot.ts';
import { NO_DOMAIN, type Topology } from '../cache/topology.ts';
import type { Cycle, Reading, Scorer } from '../framework.ts';
import { MAX_SCORE } from './shared.ts';
import { constraintsOf, nodesCounted, podsCounted, usesSystemDefaults } from './spread-constraints.ts';

interface SoftSpread extends Reading {
  readonly constraint: SpreadConstraint;
}

function countDomains({ snapshot }: Cycle, topology: Topology, { slots, length }: NodeList): number {
  const seen = snapshot.borrowCounts(topology);
  const { domainOf, end } = topology;
  const most = topology.isEverywhere(snapshot.nodeCount) ? end - 1 : end;
  let domains = 0;
  for (let i = 0; i < length && domains < most; i++) {
    const domain = domainOf[slots[i] as number] as number;
    if (seen[domain] === 0) domains++;
    seen[domain] = 1;
  }
  return domains;
}

/** Adds to each node's sum how crowded its domain is, weighing a pod more where there are more domains. */
function addCrowding(
  cycle: Cycle,
  { constraint, topology, pods }: SoftSpread,
  keys: readonly string[],
  nodes: NodeList,
): void {
  const { snapshot } = cycle;
  const { sums } = snapshot;
  const { slots, length } = nodes;
  const { domainOf } = topology;
  const byNode = constraint.topologyKey === HOSTNAME_LABEL;
  const counts = snapshot.borrowCounts(byNode ? { end: snapshot.infos.length } : topology);
  const counted = byNode || pods.size === 0 ? undefined : nodesCounted(cycle, constraint, keys).values;
  pods.forEach((count, slot) => {
    if (byNode) counts[slot] = count;
    else if (counted?.[slot] !== ABSENT) addTo(counts, domainOf[slot] as number, count);
  });
  const perPod = Math.log((byNode ? nodes.population() : countDomains(cycle, topology, nodes)) + 2);
  const base = constraint.maxSkew - 1;
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    const domain = domainOf[slot] as number;
    if (domain !== NO_DOMAIN)
      sums[i] = (sums[i] as number) + ((counts[byNode ? slot : domain] as number) * perPod + base);
  }
}

function addNormalised(sums: Float64Array, { slots, length }: NodeList, totals: Int32Array, weight: number): void {
  let least = Number.POSITIVE_INFINITY;
  let most = 0;
  for (let i = 0; i < length; i++) {
    const sum = sums[i] as number;
    if (sum < least) least = sum;
    if (sum > most) most = sum;
  }
  least = Math.round(least);
  most = Math.round(most);
  for (let i = 0; i < length; i++) {
    const slot = slots[i] as number;
    const sum = Math.floor((sums[i] as number) + 0.5);
    const score = most === 0 ? MAX_SCORE : Math.floor((MAX_SCORE * (most + least - sum)) / most);
    totals[slot] = (totals[slot] as number) + weight * score;
  }
}

export function spreadScorer(cycle: Cycle): Scorer | undefined {
  const constraints = constraintsOf(cycle, 'ScheduleAnyway');
  if (constraints.length === 0) return undefined;
  const { snapshot } = cycle;
  // A node that lacks one of these labels scores 0. The system's defaults ask for none.
  const keys = usesSystemDefaults(cycle) ? [] : constraints.map(({ topologyKey }) => topologyKey);
  const spreads = constraints.map((constraint) => ({
    constraint,
    topology: snapshot.topology(constraint.topologyKey),
    pods: podsCounted(cycle, constraint),
  }));
  return {
    readings: spreads,
    add(feasible, totals, weight): void {
      let nodes = feasible;
      if (!keys.every((key) => snapshot.topology(key).isEverywhere(snapshot.nodeCount))) {
        nodes = snapshot.spareList.copy(feasible);
        nodes.keepMarked(nodesCounted(cycle, { nodeAffinityPolicy: 'Ignore' }, keys).values);
      }
      snapshot.sums.fill(0, 0, nodes.length);
      for (const spread of spreads) addCrowding(cycle, spread, keys, nodes);
      addNormalised(snapshot.sums, nodes, totals, weight);
    },
  };
}
