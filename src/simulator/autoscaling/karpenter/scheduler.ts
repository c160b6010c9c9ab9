import { cache } from '../../../collections/cache.ts';
import { compareText, countOf, sumOf, unique } from '../../../collections/lists.ts';
import { HOSTNAME_LABEL, ZONE_LABEL, zoneOf } from '../../../kube/nodes.ts';
import { claimNamesOf, podOf } from '../../../kube/pods.ts';
import { amountOf } from '../../../kube/quantity.ts';
import { podRequests } from '../../../kube/requests.ts';
import { labelValue } from '../../../kube/selectors.ts';
import type { Node, Pod, PodSpec, Requirement } from '../../../kube/types/index.ts';
import { needsDevicesOfKnownNode } from '../../../scheduler/devices/claims.ts';
import { type InstanceType, TYPE_LABEL } from '../../node-groups/instance-types.ts';
import { nextNumber, nodesByGroup } from '../../node-groups/instances.ts';
import { knownType } from '../../node-groups/known-types.ts';
import { DEAD_ZONES } from '../../node-groups/nodes.ts';
import { equivalenceClass } from '../../scheduling-queue.ts';
import type { World } from '../../world.ts';
import type { ClusterSimulation } from '../cluster-simulation.ts';
import {
  domainNodes,
  type Launch,
  launchOf,
  type NodeClaim,
  narrowed,
  settled,
  typesHolding,
  unmetVariety,
} from './node-claim.ts';
import { demandOf, type Pool, sum } from './pool.ts';
import { type Relaxation, relaxationsOf } from './preferences.ts';
import { allows, canonicalKey, termsOf } from './requirements.ts';

/** A claim's types decide what fits on it, so the node that stands for it in the simulation has room for anything. */
const BOUNDLESS = '1Pi';

export interface SchedulerOptions {
  /** Whether a pod may be put on a node that is there or booting. By default it may. */
  isDestination?(node: string, pod: Pod): boolean;
  readonly ignoresLimits?: boolean;
}

/** The labels whose value on a node decides whether the pod's rules about other pods, or its volumes, let it be there. */
function topologyKeysOf(pod: Pod): string[] {
  const { affinity, topologySpreadConstraints = [] } = pod.spec;
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap(
    (side) => side?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
  );
  const hard = topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway');
  const keys = [...hard, ...terms].map(({ topologyKey }) => canonicalKey(topologyKey));
  return unique([...keys, ...(claimNamesOf(pod).length > 0 ? [ZONE_LABEL] : [])]).filter(
    (key) => key !== HOSTNAME_LABEL,
  );
}

function meetsAll(node: Node | undefined, rules: readonly Requirement[]): boolean {
  return rules.every((rule) => allows(rule, labelValue(node?.metadata.labels, rule.key)));
}

const emptyNodes = cache<Node, number, Node>();

function emptied(node: Node, name: string): Node {
  return { ...node, metadata: { name, labels: { ...node.metadata.labels, [HOSTNAME_LABEL]: name } }, status: {} };
}

function largestFirst(a: Pod, b: Pod): number {
  const [first, second] = [podRequests(a.spec), podRequests(b.spec)];
  const by = (name: string): number => (second.get(name) ?? 0) - (first.get(name) ?? 0);
  return by('cpu') || by('memory') || compareText(a.metadata.name, b.metadata.name);
}

/**
 * Karpenter's own packing of pods. Each goes to a node that is there, else to a claim of this batch, else to a new claim.
 * Labels and room are judged here, over all instance types at once. Rules about other pods, ports and volumes are left to
 * kube-scheduler's filters, on a node that stands for the claim in the simulation.
 */
export class Scheduler {
  readonly claims = new Map<string, NodeClaim>();
  /** The pods that found a node that is there or booting. */
  readonly housed = new Map<Pod, string>();
  private readonly pools: readonly Pool[];
  private readonly members: ReadonlyMap<string | undefined, readonly Node[]>;
  private readonly numbers = new Map<Pool, number>();
  private readonly living: readonly Requirement[];
  private emptyDomains: { readonly spec?: PodSpec; readonly nodes: readonly Node[] } = { nodes: [] };

  constructor(
    private readonly world: World,
    private readonly simulation: ClusterSimulation,
    pools: readonly Pool[],
    private readonly options: SchedulerOptions = {},
  ) {
    const weightOf = ({ object }: Pool): number => object.spec.weight ?? 0;
    // A pool with a fixed number of replicas never grows for pods.
    this.pools = pools
      .filter(({ object }) => object.spec.replicas === undefined)
      .sort((a, b) => weightOf(b) - weightOf(a) || compareText(b.name, a.name));
    this.members = nodesByGroup(world);
    const dead = world.memory(DEAD_ZONES).keys();
    this.living = dead.length > 0 ? [{ key: ZONE_LABEL, operator: 'NotIn', values: dead }] : [];
  }

  /** Returns the pods that find no place. Those that failed are tried again for as long as others make progress. */
  solve(pods: readonly Pod[]): Pod[] {
    let left = pods.toSorted(largestFirst);
    for (let before = left.length + 1; left.length > 0 && left.length < before; ) {
      before = left.length;
      const hopeless = new Set<string>();
      left = left.filter((pod) => {
        if (!hopeless.has(equivalenceClass(pod)) && this.stepsOf(pod).some((step) => this.add(pod, step))) return false;
        hopeless.add(equivalenceClass(pod));
        return true;
      });
    }
    this.showEmptyDomains(undefined);
    return left;
  }

  /** The machine that the claim comes to. It stays in the zone in which the other pods were told that it would be. */
  launch(claim: NodeClaim): Launch {
    const present = this.standIn(claim.name);
    const crowd = this.nodesOf(claim.pool);
    const ranks = new Map<string | undefined, number>(present ? [[zoneOf(present), -1]] : []);
    return launchOf(claim, (zone) => {
      if (!ranks.has(zone))
        ranks.set(
          zone,
          countOf(crowd, (node) => zoneOf(node) === zone),
        );
      return ranks.get(zone) ?? 0;
    });
  }

  /** The nodes that all the claims come to. */
  nodes(): Node[] {
    return [...this.claims.values()].map((claim) => this.launch(claim).node);
  }

  /** Returns a function that gives the first of the pool's limits that leaves no room for a machine of the type. */
  limitTest(pool: Pool): (type: InstanceType) => string | undefined {
    const { view } = this.simulation.cluster;
    const nodes = this.nodesOf(pool);
    const capacityOf = ({ metadata, status }: Node, name: string): number => {
      // A claim is charged as the largest machine that it may yet become.
      const types = this.claims.get(metadata.name)?.types;
      if (types) return types.reduce((most, { capacity }) => Math.max(most, capacity.get(name) ?? 0), 0);
      const listed = knownType(view, metadata.labels?.[TYPE_LABEL] ?? '')?.capacity.get(name);
      return listed ?? amountOf(name, status?.capacity?.[name] ?? status?.allocatable?.[name] ?? 0);
    };
    const { nodes: most = pool.group.spec.autoscale?.max ?? 0, ...limits } = pool.object.spec.limits ?? {};
    if (nodes.length >= Math.min(Number(most), pool.group.spec.autoscale?.max ?? 0)) return () => 'nodes';
    const left = Object.entries(limits).map(
      ([name, limit]) => [name, amountOf(name, limit) - sumOf(nodes, (node) => capacityOf(node, name))] as const,
    );
    return ({ capacity }) => left.find(([name, amount]) => (capacity.get(name) ?? 0) > amount)?.[0];
  }

  /** The last step gives up only the dislike of PreferNoSchedule taints, which changes nothing where no pool has one. */
  private stepsOf({ spec }: Pod): Relaxation[] {
    const hasSoftTaint = this.pools.some(({ taints }) => taints.some(({ effect }) => effect === 'PreferNoSchedule'));
    return relaxationsOf(spec).filter(({ avoidsSoftTaints }) => avoidsSoftTaints || hasSoftTaint);
  }

  private standIn(name: string): Node | undefined {
    return this.simulation.cluster.view.get('Node', name);
  }

  /** The pool's nodes that are still in the simulation, and its claims. */
  private nodesOf(pool: Pool): Node[] {
    const claimed = [...this.claims.values()].filter((claim) => claim.pool === pool).map(({ name }) => name);
    const names = [...(this.members.get(pool.name) ?? []).map(({ metadata }) => metadata.name), ...claimed];
    return names.flatMap((name) => this.standIn(name) ?? []);
  }

  private add(pod: Pod, step: Relaxation): boolean {
    const strict = step.spec === pod.spec ? pod : podOf(pod.metadata, step.spec, pod.status);
    this.showEmptyDomains(step.spec);
    const feasible = new Set(this.simulation.cluster.feasibleNodes(strict));
    const { isDestination = () => true } = this.options;
    for (const name of feasible) {
      if (this.claims.has(name) || !isDestination(name, pod) || !meetsAll(this.standIn(name), step.preferred)) continue;
      this.simulation.bind(pod, name);
      this.housed.set(pod, name);
      return true;
    }
    if (needsDevicesOfKnownNode(this.world.view, pod)) return false;
    const emptiestFirst = [...this.claims.values()].sort((a, b) => a.pods.length - b.pods.length);
    return (
      emptiestFirst.some((claim) => this.addTo(claim, pod, strict, step, feasible.has(claim.name))) ||
      this.pools.some((pool) => pool.couldHold(step) && this.addTo(this.newClaim(pool), pod, strict, step, false))
    );
  }

  private newClaim(pool: Pool): NodeClaim {
    const number = nextNumber(this.world, pool.group, this.numbers.get(pool));
    const limitOf = this.options.ignoresLimits ? () => undefined : this.limitTest(pool);
    const types = pool.types.some(limitOf) ? pool.types.filter((type) => !limitOf(type)) : pool.types;
    return {
      pool,
      name: `${pool.name}-${number}`,
      requirements: pool.requirements,
      types,
      demand: new Map(),
      pods: [],
    };
  }

  private addTo(claim: NodeClaim, pod: Pod, strict: Pod, step: Relaxation, isFeasible: boolean): boolean {
    const { pool, name } = claim;
    const present = this.standIn(name);
    const rules = [...step.required, ...step.preferred];
    const keys = topologyKeysOf(strict);
    const suitsAsItIs = present !== undefined && meetsAll(present, rules);
    const isPinned = (key: string): boolean =>
      claim.requirements.some((rule) => rule.key === key && rule.values?.length === 1);
    if (pool.repellingTaint(pod.spec, step.avoidsSoftTaints) || (suitsAsItIs && !isFeasible && keys.every(isPinned)))
      return false;
    const demand = sum(claim.demand, demandOf(pod.spec));
    const allowed = narrowed(claim, [...rules, ...this.living]);
    const types = allowed ? typesHolding(allowed, demand) : [];
    if (!allowed || types.length === 0) return false;
    const grown = { ...allowed, types, demand, pods: [...claim.pods, pod] };
    if (unmetVariety(grown)) return false;
    for (const choice of this.choices(grown, keys)) {
      const undo = this.simulation.checkpoint();
      const isUnchanged =
        isFeasible && present && meetsAll(present, choice.requirements) && this.offersAll(present, demand);
      if (!isUnchanged) this.simulation.addNode(this.boundless(choice));
      if (isUnchanged || this.simulation.cluster.firstFit(strict, (node) => node === name)) {
        this.simulation.bind(pod, name);
        this.claims.set(name, choice);
        if (!present) this.numbers.set(pool, Number(name.slice(pool.name.length + 1)));
        return true;
      }
      undo();
    }
    return false;
  }

  /** The claim with each value of the pod's topology keys. Another pod's anti-affinity may rule out a zone as well. */
  private *choices(claim: NodeClaim, keys: readonly string[]): Iterable<NodeClaim> {
    const first = keys.length > 0 ? this.launch(claim).node.metadata.labels : undefined;
    const order = (key: string, values: readonly string[]): string[] =>
      values.toSorted((a, b) => Number(b === first?.[key]) - Number(a === first?.[key]));
    yield* settled(claim, keys, order);
    if (!keys.includes(ZONE_LABEL) && claim.pods.length === 1) yield* settled(claim, [...keys, ZONE_LABEL], order);
  }

  private offersAll({ status }: Node, demand: NodeClaim['demand']): boolean {
    return [...demand.keys()].every((name) => status?.allocatable?.[name] !== undefined);
  }

  private boundless(claim: NodeClaim): Node {
    const { node, type } = this.launch(claim);
    const names = [...type.allocatable.keys(), ...claim.demand.keys()];
    return { ...node, status: { allocatable: Object.fromEntries(names.map((name) => [name, BOUNDLESS])) } };
  }

  /**
   * Karpenter spreads over every domain that a pool could launch in, and kube-scheduler only over those that have a node.
   * So for a pod with a spread, each such domain gets a node on which nothing fits.
   */
  private showEmptyDomains(spec: PodSpec | undefined): void {
    if (spec === this.emptyDomains.spec) return;
    for (const node of this.emptyDomains.nodes) this.simulation.remove(node);
    const spreads =
      spec?.topologySpreadConstraints?.filter(({ whenUnsatisfiable }) => whenUnsatisfiable !== 'ScheduleAnyway') ?? [];
    const keys = unique(spreads.map(({ topologyKey }) => canonicalKey(topologyKey))).filter(
      (key) => key !== HOSTNAME_LABEL,
    );
    const isNarrowed = spec && spreads.every(({ nodeAffinityPolicy }) => nodeAffinityPolicy !== 'Ignore');
    const terms = spreads.length === 0 ? [] : isNarrowed ? termsOf(spec) : [[]];
    const nodes =
      terms.length === 0
        ? []
        : this.pools
            .flatMap((pool) => terms.flatMap((term) => domainNodes(pool, keys, term)))
            .map((node, i) => emptyNodes(node, i, () => emptied(node, `(empty domain ${i})`)));
    for (const node of nodes) this.simulation.put(node);
    this.emptyDomains = { spec, nodes };
  }
}
