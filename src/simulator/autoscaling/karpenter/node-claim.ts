import { memoize } from '../../../collections/lists.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../../kube/nodes.ts';
import type { Labels, Node, Pod, Requirement } from '../../../kube/types/index.ts';
import {
  type Amounts,
  ARCH_LABEL,
  CAPACITY_TYPE_LABEL,
  GIB,
  GPU,
  type InstanceType,
  type Offering,
  resourceListOf,
} from '../../node-groups/instance-types.ts';
import type { Pool } from './pool.ts';
import { byKey, canonicalKey, isOneOf, textOf, textOfRule, withAliases } from './requirements.ts';

/**
 * A node that Karpenter plans. It is not yet one machine but all those that would do, and each pod that is added narrows
 * them. The cheapest that is left in the end is launched.
 */
export interface NodeClaim {
  readonly pool: Pool;
  readonly name: string;
  readonly requirements: readonly Requirement[];
  readonly types: readonly InstanceType[];
  readonly demand: Amounts;
  readonly pods: readonly Pod[];
}

export interface Launch {
  readonly node: Node;
  readonly type: InstanceType;
  readonly price?: number;
}

/** The cloud is asked for the first of these that it has, whatever the prices of the others. */
const CAPACITY_TYPES = ['reserved', 'spot', 'on-demand'];

/** Puts a type that has no price after all that have one, and orders such types by their size. */
function rankOf({ capacity }: InstanceType, { price }: Offering): number {
  if (price !== undefined) return price;
  return (
    1e6 + (capacity.get('cpu') ?? 0) / 1000 + (capacity.get('memory') ?? 0) / GIB / 8 + (capacity.get(GPU) ?? 0) * 32
  );
}

interface Bid {
  readonly type: InstanceType;
  readonly offering: Offering;
  readonly capacityRank: number;
  readonly priceRank: number;
}

function compareBids(a: Bid, b: Bid): number {
  return a.capacityRank - b.capacityRank || a.priceRank - b.priceRank;
}

/** Each type's offerings, the best first. A claim is priced again for every pod that is added to it. */
const bidsUnder = memoize((offer: ReturnType<Pool['offerer']>) =>
  memoize((type: InstanceType): Bid[] =>
    offer(type)
      .map((offering) => {
        const capacityRank = CAPACITY_TYPES.indexOf(offering.capacityType);
        return { type, offering, capacityRank, priceRank: rankOf(type, offering) };
      })
      .sort(compareBids),
  ),
);

/** The values that a label could have on the claim's node. */
export function domainsOf({ pool, requirements, types }: NodeClaim, key: string): string[] {
  const rules = byKey(requirements).get(key);
  const offer = pool.offerer(requirements);
  const values = new Set<string | undefined>();
  for (const type of types) {
    if (key === ZONE_LABEL) for (const { zone } of offer(type)) values.add(zone);
    else if (key === CAPACITY_TYPE_LABEL) for (const { capacityType } of offer(type)) values.add(capacityType);
    else for (const value of pool.valuesOf(type, key, rules)) values.add(value);
  }
  return [...values].filter((value) => value !== undefined);
}

/** The first of the pool's `minValues` that the claim's types are too few for. */
export function unmetVariety(claim: NodeClaim): Requirement | undefined {
  return claim.pool.object.spec.template?.spec?.requirements?.find(
    ({ key, minValues = 0 }) =>
      minValues > 1 &&
      !claim.types.some(({ hasAnyLabels }) => hasAnyLabels) &&
      domainsOf(claim, canonicalKey(key)).length < minValues,
  );
}

/** The claim under further rules. Undefined if no machine is left. */
export function narrowed(claim: NodeClaim, rules: readonly Requirement[]): NodeClaim | undefined {
  const known = new Set(claim.requirements.map(textOfRule));
  const added = rules.filter((rule) => !known.has(textOfRule(rule)));
  if (added.length === 0) return claim;
  const requirements = [...claim.requirements, ...added];
  const allowed = claim.pool.typesMeeting(requirements);
  const types = claim.types.filter((type) => allowed.has(type));
  return types.length > 0 ? { ...claim, requirements, types } : undefined;
}

/** The claim, once for each way to settle the values of these labels. `order` says which values to try first. */
export function* settled(
  claim: NodeClaim,
  [key, ...rest]: readonly string[],
  order: (key: string, values: string[]) => string[] = (_, values) => values,
): Iterable<NodeClaim> {
  if (key === undefined) return yield claim;
  for (const value of order(key, domainsOf(claim, key))) {
    const pinned = narrowed(claim, [isOneOf(key, value)]);
    if (pinned) yield* settled(pinned, rest, order);
  }
}

/** The machine that the claim would be now. Among equal offerings, that of the zone with the lowest rank wins. */
export function launchOf(claim: NodeClaim, rankOfZone: (zone: string | undefined) => number): Launch {
  const { pool, name, requirements, types } = claim;
  const bidsOf = bidsUnder(pool.offerer(requirements));
  let best: Bid | undefined;
  for (const type of types) {
    for (const bid of bidsOf(type)) {
      const order = best ? compareBids(bid, best) : -1;
      if (order > 0) break;
      if (order < 0 || rankOfZone(bid.offering.zone) < rankOfZone(best?.offering.zone)) best = bid;
    }
  }
  const { type, offering } = best as Bid;
  const keyed = byKey(requirements);
  const seen = pool.group.status?.labelsByZone?.find(({ zone }) => zone === offering.zone)?.labels ?? {};
  const labels: Labels = Object.fromEntries(Object.entries(seen).filter(([key]) => key.startsWith('topology.')));
  for (const key of [ARCH_LABEL, ...keyed.keys()]) {
    const [value] = pool.valuesOf(type, key, keyed.get(key));
    if (value !== undefined) labels[key] = value;
  }
  Object.assign(labels, type.labels, { [CAPACITY_TYPE_LABEL]: offering.capacityType, [HOSTNAME_LABEL]: name });
  if (offering.zone !== undefined) labels[ZONE_LABEL] = offering.zone;
  const node: Node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: withAliases(labels), annotations: pool.object.spec.template?.metadata?.annotations },
    spec: { taints: pool.taints.length > 0 ? [...pool.taints] : undefined },
    status: { allocatable: resourceListOf(type.allocatable), capacity: resourceListOf(type.capacity) },
  };
  return { node, type, price: offering.price };
}

const knownDomains = memoize((_: Pool) => new Map<string, Node[]>());

/** One node for each way in which the pool could set these labels under the rules. */
export function domainNodes(pool: Pool, keys: readonly string[], rules: readonly Requirement[]): Node[] {
  const [known, question] = [knownDomains(pool), `${keys} ${textOf(rules)}`];
  if (!known.has(question)) {
    const { name, requirements, types } = pool;
    const claim = types.length > 0 && narrowed({ pool, name, requirements, types, demand: new Map(), pods: [] }, rules);
    known.set(question, claim ? Array.from(settled(claim, keys), (choice) => launchOf(choice, () => 0).node) : []);
  }
  return known.get(question) ?? [];
}
