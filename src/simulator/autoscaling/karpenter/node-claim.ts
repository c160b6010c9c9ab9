import { cache } from '../../../collections/cache.ts';
import { memoize, minBy } from '../../../collections/lists.ts';
import { withFields } from '../../../kube/json.ts';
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
}

type Types = NodeClaim['types'];
type Rules = NodeClaim['requirements'];

// A pool may have a thousand types, and every trial packs much the same pods onto them. Each step below gives the very
// same list for the same question, so what follows from that list is known too.
const knownRules = cache<Rules, string, Rules>();
const knownTypes = cache<Types, Rules, Types>();
const knownRoom = cache<Types, string, Types>();
const knownBids = cache<Types, Rules, Bid[]>();
const knownLabels = cache<Offering, Rules, Labels>();
const knownValues = cache<Types, string, string[]>();
const knownDomains = cache<Pool, string, Node[]>();

/** The offerings that tie for the best. */
function bestBids({ pool, requirements, types }: NodeClaim): Bid[] {
  const offer = pool.offerer(requirements);
  let [best, firstKind, lowest]: [Bid[], number, number] = [[], CAPACITY_TYPES.length, 0];
  for (const type of types) {
    for (const offering of offer(type)) {
      const [kind, rank] = [CAPACITY_TYPES.indexOf(offering.capacityType), rankOf(type, offering)];
      const order = kind - firstKind || rank - lowest;
      if (order < 0) [best, firstKind, lowest] = [[], kind, rank];
      if (order <= 0) best.push({ type, offering });
    }
  }
  return best;
}

/** The values that a label could have on the claim's node. */
export function domainsOf({ pool, requirements, types }: NodeClaim, key: string): readonly string[] {
  return knownValues(types, `${key} ${textOf(requirements)}`, () => {
    const rules = byKey(requirements).get(key);
    const offer = pool.offerer(requirements);
    const values = new Set<string | undefined>();
    for (const type of types) {
      if (key === ZONE_LABEL) for (const { zone } of offer(type)) values.add(zone);
      else if (key === CAPACITY_TYPE_LABEL) for (const { capacityType } of offer(type)) values.add(capacityType);
      else for (const value of pool.valuesOf(type, key, rules)) values.add(value);
    }
    return [...values].filter((value) => value !== undefined);
  });
}

/** Those of the claim's types that have room for this much. A machine that is only assumed to exist is the last resort. */
export function typesHolding({ pool, types }: NodeClaim, demand: Amounts): Types {
  return knownRoom(types, [...demand].join(), () => {
    const roomy = types.filter((type) => pool.holds(type, demand));
    return roomy.some(({ assumed }) => !assumed) ? roomy.filter(({ assumed }) => !assumed) : roomy;
  });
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
  const requirements = knownRules(claim.requirements, textOf(rules), () => {
    const known = new Set(claim.requirements.map(textOfRule));
    const added = rules.filter((rule) => !known.has(textOfRule(rule)));
    return added.length === 0 ? claim.requirements : [...claim.requirements, ...added];
  });
  if (requirements === claim.requirements) return claim;
  const types = knownTypes(claim.types, requirements, () => {
    const allowed = claim.pool.typesMeeting(requirements);
    return claim.types.filter((type) => allowed.has(type));
  });
  return types.length > 0 ? { ...claim, requirements, types } : undefined;
}

/** The claim, once for each way to settle the values of these labels. `order` says which values to try first. */
export function* settled(
  claim: NodeClaim,
  [key, ...rest]: readonly string[],
  order: (key: string, values: readonly string[]) => readonly string[] = (_, values) => values,
): Iterable<NodeClaim> {
  if (key === undefined) return yield claim;
  for (const value of order(key, domainsOf(claim, key))) {
    const pinned = narrowed(claim, [isOneOf(key, value)]);
    if (pinned) yield* settled(pinned, rest, order);
  }
}

/** Those of a machine that has no name yet. */
function labelsOf({ pool, requirements }: NodeClaim, { type, offering }: Bid): Labels {
  const keyed = byKey(requirements);
  const seen = pool.group.status?.labelsByZone?.find(({ zone }) => zone === offering.zone)?.labels ?? {};
  const labels: Labels = Object.fromEntries(Object.entries(seen).filter(([key]) => key.startsWith('topology.')));
  for (const key of [ARCH_LABEL, ...keyed.keys()]) {
    const [value] = pool.valuesOf(type, key, keyed.get(key));
    if (value !== undefined) labels[key] = value;
  }
  Object.assign(labels, type.labels, { [CAPACITY_TYPE_LABEL]: offering.capacityType, [HOSTNAME_LABEL]: '' });
  if (offering.zone !== undefined) labels[ZONE_LABEL] = offering.zone;
  return withAliases(labels);
}

const statusOf = memoize(({ allocatable, capacity }: InstanceType): Node['status'] => ({
  allocatable: resourceListOf(allocatable),
  capacity: resourceListOf(capacity),
}));

/** The machine that the claim would be now. Among equal offerings, that of the zone with the lowest rank wins. */
export function launchOf(claim: NodeClaim, rankOfZone: (zone: string | undefined) => number): Launch {
  const { pool, name, requirements, types } = claim;
  const bids = knownBids(types, requirements, () => bestBids(claim));
  const bid = minBy(bids, ({ offering }) => rankOfZone(offering.zone)) as Bid;
  const unnamed = knownLabels(bid.offering, requirements, () => labelsOf(claim, bid));
  const labels = withFields(unnamed, { [HOSTNAME_LABEL]: name });
  const node: Node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels, annotations: pool.object.spec.template?.metadata?.annotations },
    spec: { taints: pool.taints.length > 0 ? [...pool.taints] : undefined },
    status: statusOf(bid.type),
  };
  return { node, type: bid.type, price: bid.offering.price };
}

/** One node for each way in which the pool could set these labels under the rules. */
export function domainNodes(pool: Pool, keys: readonly string[], rules: readonly Requirement[]): Node[] {
  return knownDomains(pool, `${keys} ${textOf(rules)}`, () => {
    const { name, requirements, types } = pool;
    const claim = types.length > 0 && narrowed({ pool, name, requirements, types, demand: new Map(), pods: [] }, rules);
    return claim ? Array.from(settled(claim, keys), (choice) => launchOf(choice, () => 0).node) : [];
  });
}
