// Makes up the nodes that a reasonable cluster for some manifests would have.
import { distance } from 'fastest-levenshtein';
import { compareText, groupBy, sumOf, unique } from '../../collections/lists.ts';
import { HOSTNAME_LABEL, REGION_LABEL, SPOT_LABELS, ZONE_LABEL } from '../../kube/nodes.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { labelValue, meetsRequirement } from '../../kube/selectors.ts';
import type { Labels, Requirement, ResourceList } from '../../kube/types/index.ts';
import { DEFAULT_ALLOCATABLE } from '../node-groups/nodes.ts';
import type { Demand } from './demands.ts';
import { DEFAULT_LABELS, DEFAULT_ZONES } from './nodes.ts';
import type { BuiltInCluster, Pool } from './schema.ts';

const MOST_POOLS = 24;
const MOST_ZONES = 12;
const OS_LABELS = ['kubernetes.io/os', 'beta.kubernetes.io/os'];
const WELL_KNOWN = [HOSTNAME_LABEL, ZONE_LABEL, REGION_LABEL, 'kubernetes.io/os', 'kubernetes.io/arch'];
/** The largest machines that clouds rent out. A pod that asks for more has no node on any reasonable cluster. */
const LARGEST: ResourceList = { cpu: '512', memory: '32Ti' };
/** Where the doubling starts for a resource that a plain node lacks. */
const USUAL = { devices: '8', hugepages: '16Gi' };
/** Every pod tolerates these, or may, without meaning to say anything about a pool. */
const NODE_STATE = /^node\.(cloudprovider\.)?kubernetes\.io\//;

/** The demands that share one set of like nodes. */
interface Tenancy {
  /** What keeps it apart from pools that could have the same labels. */
  readonly character: string;
  readonly taints: Pool['taints'];
  requirements: readonly Requirement[];
  readonly members: Demand[];
  readonly hostnames: string[];
}

function isZoneKey(key: string): boolean {
  return /(^|[/.])zone$/i.test(key);
}

/** A label that is nearly one of Kubernetes' own is a typing error, and making it up would hide that. */
export function isMistyped(key: string): boolean {
  return !WELL_KNOWN.includes(key) && WELL_KNOWN.some((known) => distance(key.toLowerCase(), known) <= 2);
}

function candidatesFor({ operator, values = [] }: Requirement): string[] {
  if (operator === 'Gt' || operator === 'Lt') return [String(Number(values[0]) + (operator === 'Gt' ? 1 : -1))];
  return operator === 'In' ? values : ['true'];
}

/** The labels, beyond a plain node's, that meet all the requirements. Undefined if they contradict each other. */
export function labelsMeeting(requirements: readonly Requirement[]): Labels | undefined {
  const entries: [string, string][] = [];
  for (const [key, wanted] of groupBy(requirements, (requirement) => requirement.key)) {
    const plain = labelValue(DEFAULT_LABELS, key);
    const meets = (value: string | undefined): boolean =>
      wanted.every((requirement) => meetsRequirement(requirement, value === undefined ? {} : { [key]: value }));
    if (meets(plain)) continue;
    const value = (OS_LABELS.includes(key) ? ['windows'] : wanted.flatMap(candidatesFor)).find(meets);
    if (value === undefined) return undefined;
    entries.push([key, value]);
  }
  return Object.fromEntries(entries);
}

/** Hostnames and zones differ from node to node, so they are not a pool's to meet. */
function poolRequirements(term: readonly Requirement[]): Requirement[] {
  return term.filter(({ key }) => key !== HOSTNAME_LABEL && !isZoneKey(key) && !isMistyped(key));
}

function valuesIn(term: readonly Requirement[], isWanted: (key: string) => boolean): string[] {
  return term.flatMap(({ key, operator, values = [] }) => (operator === 'In' && isWanted(key) ? values : []));
}

/**
 * An empty pool of the kind that the demand needs. Windows and spot nodes get pools of their own, since other workloads
 * did not ask for them. So does a workload that both selects and tolerates, which is how one claims a dedicated pool.
 */
function tenancyFor({ tolerations = [], daemonPorts }: Demand, labels: Labels): Tenancy {
  const selects = Object.keys(labels).some((key) => !Object.hasOwn(DEFAULT_LABELS, key));
  const named = selects && !daemonPorts ? tolerations.filter(({ key }) => key && !NODE_STATE.test(key)) : [];
  const taints = named
    .filter(({ effect = 'NoSchedule' }) => effect === 'NoSchedule')
    .filter(({ key = '', value }) => Object.hasOwn(labels, key) || (value && Object.values(labels).includes(value)))
    .map(({ key = '', value }) => ({ key, value: value || undefined, effect: 'NoSchedule' as const }));
  const marks = [
    OS_LABELS.some((key) => labels[key]) && 'windows',
    Object.entries(SPOT_LABELS).some(([key, value]) => labels[key] === value) && 'spot',
    ...named.map(({ key, value = '' }) => `${key}=${value}`).sort(),
  ];
  const character = marks.filter(Boolean).join();
  return { character, taints: taints.length > 0 ? taints : undefined, requirements: [], members: [], hostnames: [] };
}

/** Two daemons on one port that select different labels are meant for different nodes. */
function sharesPort({ members }: Tenancy, { daemonPorts = [], terms }: Demand): boolean {
  return members.some(
    (member) =>
      member.daemonPorts?.some((port) => daemonPorts.includes(port)) &&
      JSON.stringify(member.terms) !== JSON.stringify(terms),
  );
}

/** Gives the demand to the first pool whose labels can stretch to it, or to a new one. Returns the term that is met. */
function accommodate(pools: Tenancy[], demand: Demand): readonly Requirement[] {
  for (const term of demand.terms) {
    const wanted = poolRequirements(term);
    const labels = labelsMeeting(wanted);
    if (!labels) continue;
    const hostnames = valuesIn(term, (key) => key === HOSTNAME_LABEL);
    const empty = tenancyFor(demand, labels);
    const takes = (pool: Tenancy): boolean => labelsMeeting([...pool.requirements, ...wanted]) !== undefined;
    const home = pools.find((pool) => hostnames.some((name) => pool.hostnames.includes(name)));
    const pool =
      home ?? pools.find((each) => each.character === empty.character && takes(each) && !sharesPort(each, demand));
    if (pool ? !takes(pool) : pools.length >= MOST_POOLS) continue;
    if (!pool) pools.push(empty);
    const chosen = pool ?? empty;
    const known = new Set(chosen.requirements.map((requirement) => JSON.stringify(requirement)));
    chosen.requirements = [...chosen.requirements, ...wanted.filter((each) => !known.has(JSON.stringify(each)))];
    chosen.members.push(demand);
    chosen.hostnames.push(...hostnames.filter((name) => !pools.some((each) => each.hostnames.includes(name))));
    return term;
  }
  return [];
}

/** A plain node, doubled in each resource until the pool's largest pod fits beside all the daemons. */
function allocatableOf({ members }: Tenancy, daemons: readonly Demand[]): ResourceList | undefined {
  const plain: ResourceList = DEFAULT_ALLOCATABLE;
  const resources = unique([...members, ...daemons].flatMap(({ requests }) => [...(requests?.keys() ?? [])])).sort();
  const entries = resources.flatMap((resource): [string, string][] => {
    const limit = amountOf(resource, LARGEST[resource] ?? Number.MAX_SAFE_INTEGER);
    const asked = ({ requests }: Demand): number => {
      const amount = requests?.get(resource) ?? 0;
      return amount > limit ? 0 : amount;
    };
    const largest = members.reduce((most, member) => (member.daemonPorts ? most : Math.max(most, asked(member))), 0);
    const needed = largest + sumOf(daemons, asked);
    let size = amountOf(
      resource,
      plain[resource] ?? USUAL[resource.startsWith('hugepages-') ? 'hugepages' : 'devices'],
    );
    if (needed === 0 || (plain[resource] !== undefined && size >= needed)) return [];
    while (size < needed) size *= 2;
    return [[resource, formatAmount(resource, size)]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function zonesFor(named: readonly string[], demands: readonly Demand[]): string[] | undefined {
  const minimums = demands.flatMap(({ topologyKeys = [] }) => topologyKeys.filter(({ key }) => isZoneKey(key)));
  const count = Math.max(DEFAULT_ZONES.length, named.length, ...unique(minimums.map((each) => each.minDomains ?? 0)));
  if (named.length === 0 && count === DEFAULT_ZONES.length) return undefined;
  const madeUp = [...'abcdefghijkl'].map((letter) => `zone-${letter}`);
  return unique([...named, ...madeUp]).slice(0, Math.min(count, MOST_ZONES));
}

function orNothing<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** The same demands give the same cluster, in whatever order they come. Those that ask least choose first. */
function inFixedOrder(demands: readonly Demand[]): Demand[] {
  const keyOf = ({ requests = new Map(), ...rest }: Demand): string => JSON.stringify([rest, [...requests]]);
  const daemonsAndDistinct = [...groupBy(demands, keyOf)].flatMap(([key, alike]) =>
    alike.slice(0, alike[0]?.daemonPorts ? undefined : 1).map((demand) => ({ key, demand })),
  );
  const weight = ({ terms }: Demand): number => poolRequirements(terms[0] ?? []).length;
  return daemonsAndDistinct
    .sort((a, b) => Math.min(1, weight(a.demand)) - Math.min(1, weight(b.demand)) || compareText(a.key, b.key))
    .map(({ demand }) => demand);
}

/** The fewest pools that have the labels, devices and pod sizes that are asked for. It says nothing yet of room. */
export function fitCluster(given: readonly Demand[]): Omit<BuiltInCluster, 'nodes'> {
  const demands = inFixedOrder(given);
  const tenancies: Tenancy[] = [];
  const met = demands.flatMap((demand) => accommodate(tenancies, demand));
  const daemons = demands.filter(({ daemonPorts }) => daemonPorts);
  const pools = tenancies.map((tenancy): Pool => {
    const labels = labelsMeeting(tenancy.requirements) ?? {};
    return {
      labels: Object.keys(labels).length > 0 ? labels : undefined,
      taints: tenancy.taints,
      allocatable: allocatableOf(tenancy, daemons),
      hostnames: orNothing(unique(tenancy.hostnames)),
    };
  });
  const topologyKeys = demands.flatMap((demand) => demand.topologyKeys ?? []).map(({ key }) => key);
  const isNew = (key: string): boolean =>
    key !== ZONE_LABEL && key !== HOSTNAME_LABEL && !Object.hasOwn(DEFAULT_LABELS, key) && !isMistyped(key);
  const selectedKeys = met.flatMap(({ key, operator }) => (operator === 'In' || operator === 'Exists' ? key : []));
  return {
    zones: zonesFor(unique(valuesIn(met, isZoneKey)).filter(Boolean).sort(), demands),
    zoneLabels: orNothing(unique([...topologyKeys, ...selectedKeys]).filter((key) => isZoneKey(key) && isNew(key))),
    // Nothing tells how large a rack is. With one node in each, a rule over racks is as easy to meet as it can be.
    hostLabels: orNothing(unique(topologyKeys).filter((key) => !isZoneKey(key) && isNew(key))),
    pools: pools.length > 1 || Object.values(pools[0] ?? {}).some(Boolean) ? pools : undefined,
  };
}
