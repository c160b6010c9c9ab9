import { counted } from '../../collections/words.ts';
import { isEqual } from '../../kube/json.ts';
import { namespaceOf } from '../../kube/objects.ts';
import { formatSelector, labelValue, selects } from '../../kube/selectors.ts';
import type { Node, Pod, SpreadConstraint } from '../../kube/types/index.ts';
import { ABSENT, type Column } from '../cache/columns.ts';
import type { NodeList } from '../cache/node-list.ts';
import { addTo } from '../cache/snapshot.ts';
import { NO_DOMAIN, type Topology } from '../cache/topology.ts';
import { nodeRelabelled, nodeRetainted, tolerationsChanged } from '../events.ts';
import {
  type ClusterEvent,
  type Cycle,
  type Filter,
  type Finding,
  type Plugin,
  type PodOverlay,
  type Reading,
  resolvable,
  type Status,
  shift,
  unresolvable,
} from '../framework.ts';
import { constraintsOf, nodesCounted, podsCounted } from './spread-constraints.ts';
import { spreadScorer } from './spread-score.ts';

const REASON = "node(s) didn't match pod topology spread constraints";
const UNLABELLED_REASON = `${REASON} (missing required label)`;
const SKEWED = resolvable(REASON);
const UNLABELLED = unresolvable(UNLABELLED_REASON);

const knownDomains = new WeakMap<Column, { position: number; slots: number[] }>();

/** One marked node from each domain that has any. */
function representatives(column: Column, { domainOf }: Topology): number[] {
  const known = knownDomains.get(column);
  if (known?.position === column.position) return known.slots;
  const byDomain = new Map<number, number>();
  column.values.forEach((mark, slot) => {
    if (mark !== ABSENT && !byDomain.has(domainOf[slot] as number)) byDomain.set(domainOf[slot] as number, slot);
  });
  const slots = [...byDomain.values()];
  knownDomains.set(column, { position: column.position, slots });
  return slots;
}

/** One hard constraint, with the matching pods counted by domain. */
class Spread {
  readonly reading: Reading;
  private readonly domainOf: Int32Array;
  private readonly counts: Int32Array;
  private readonly marks: Int32Array;
  private readonly domains: readonly number[];
  /** The most that a domain may hold, above the emptiest one, before the pod comes. */
  private readonly slack: number;
  private readonly emptiest: number | undefined;
  private readonly least: number;

  constructor(
    private readonly cycle: Cycle,
    private readonly constraint: SpreadConstraint,
    keys: readonly string[],
  ) {
    const topology = cycle.snapshot.topology(constraint.topologyKey);
    const column = nodesCounted(cycle, constraint, keys);
    this.domainOf = topology.domainOf;
    this.marks = column.values;
    this.domains = representatives(column, topology);
    this.counts = cycle.snapshot.borrowCounts(topology);
    this.reading = { topology, pods: podsCounted(cycle, constraint) };
    this.reading.pods.forEach((count, slot) => {
      if (this.marks[slot] !== ABSENT) addTo(this.counts, this.domainOf[slot] as number, count);
    });
    this.counts[NO_DOMAIN] = ABSENT;
    this.slack = constraint.maxSkew - Number(selects(constraint.labelSelector, cycle.info.labels));
    this.emptiest = this.emptiestBut(NO_DOMAIN);
    this.least = this.emptiest === undefined || this.hasTooFewDomains() ? 0 : this.countAt(this.emptiest);
  }

  narrow(nodes: NodeList): void {
    nodes.keepByDomain(this.domainOf, this.counts, 0, this.least + this.slack);
  }

  filter(slot: number, overlay: PodOverlay): Status | undefined {
    if (this.domainOf[slot] === NO_DOMAIN) return UNLABELLED;
    const change = this.changeIn(slot, overlay);
    const count = this.countAt(slot) + change;
    let { least } = this;
    if (change !== 0 && !this.hasTooFewDomains()) {
      const isEmptiest = this.domainOf[this.emptiest ?? slot] === this.domainOf[slot];
      const other = isEmptiest ? this.emptiestBut(this.domainOf[slot] as number) : this.emptiest;
      least = other === undefined ? count : Math.min(count, this.countAt(other));
    }
    return count - least > this.slack ? SKEWED : undefined;
  }

  explain(slot: number, overlay: PodOverlay): Finding {
    const { topologyKey, maxSkew, minDomains, labelSelector } = this.constraint;
    if (this.domainOf[slot] === NO_DOMAIN) {
      const cause = `lacks the label ${topologyKey}, which the pod spreads over`;
      return { reason: UNLABELLED_REASON, cause, detail: '', topologyKey };
    }
    const here = `${this.valueAt(slot)} has ${counted(this.countAt(slot) + this.changeIn(slot, overlay), 'pod')}`;
    const floor =
      this.emptiest === undefined || this.hasTooFewDomains()
        ? `with ${counted(this.domains.length, 'domain')} and minDomains ${minDomains ?? 1} the minimum counts as 0`
        : `${this.valueAt(this.emptiest)} has ${this.least}`;
    const cause = `would skew ${formatSelector(labelSelector) || 'the pods'} over ${topologyKey} by more than ${maxSkew}`;
    return { reason: REASON, cause, detail: `${here}, and ${floor}`, topologyKey };
  }

  private hasTooFewDomains(): boolean {
    return this.domains.length < (this.constraint.minDomains ?? 1);
  }

  private countAt(slot: number): number {
    return this.counts[this.domainOf[slot] as number] as number;
  }

  private valueAt(slot: number): string | undefined {
    return this.cycle.snapshot.info(slot).node.metadata.labels?.[this.constraint.topologyKey];
  }

  private emptiestBut(domain: number): number | undefined {
    let emptiest: number | undefined;
    let least = Number.POSITIVE_INFINITY;
    for (const slot of this.domains) {
      if (this.domainOf[slot] === domain || this.countAt(slot) >= least) continue;
      emptiest = slot;
      least = this.countAt(slot);
      if (least === 0) break;
    }
    return emptiest;
  }

  /** As in kube-scheduler, a victim is taken off the count even if, terminating, it was never on it. */
  private changeIn(slot: number, overlay: PodOverlay): number {
    if (this.marks[slot] === ABSENT) return 0;
    const { labelSelector } = this.constraint;
    return shift(overlay, (pod) => pod.namespace === this.cycle.info.namespace && selects(labelSelector, pod.labels));
  }
}

function nodeMayHelp(constraints: readonly SpreadConstraint[], event: ClusterEvent): boolean {
  const { before, after } = event.node ?? {};
  if (before && after && !nodeRelabelled(event) && !nodeRetainted(event)) return false;
  const valuesOf = (node: Node | undefined): (string | undefined)[] =>
    constraints.map(({ topologyKey }) => labelValue(node?.metadata.labels, topologyKey));
  const [had, has] = [before, after].map((node) => node !== undefined && !valuesOf(node).includes(undefined));
  if (had !== has) return true;
  return (
    Boolean(has) && (!isEqual(valuesOf(before), valuesOf(after)) || !isEqual(before?.spec?.taints, after?.spec?.taints))
  );
}

function queueingHint(pod: Pod, event: ClusterEvent): boolean {
  const own = pod.spec.topologySpreadConstraints;
  const constraints = own?.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule') ?? [];
  if (event.node) return nodeMayHelp(constraints, event);
  if (tolerationsChanged(event)) return constraints.some(({ nodeTaintsPolicy }) => nodeTaintsPolicy === 'Honor');
  const { before, after } = event.pod ?? event.self ?? {};
  const other = after ?? before;
  if (!other || namespaceOf(other) !== namespaceOf(pod)) return false;
  // The profile's default constraints are not at hand here; they select pods that share a label with this one.
  if (!own?.length) return !before || !after;
  const isCounted = (each: Pod | undefined, { labelSelector }: SpreadConstraint): boolean =>
    each !== undefined && selects(labelSelector, each.metadata.labels);
  return constraints.some((constraint) => isCounted(before, constraint) !== isCounted(after, constraint));
}

export const podTopologySpread: Plugin = {
  name: 'PodTopologySpread',
  weight: 2,
  preFilter(cycle): Filter | undefined {
    const constraints = constraintsOf(cycle, 'DoNotSchedule');
    if (constraints.length === 0) return undefined;
    const keys = constraints.map(({ topologyKey }) => topologyKey);
    const spreads = constraints.map((constraint) => new Spread(cycle, constraint, keys));
    return {
      readings: spreads.map(({ reading }) => reading),
      onlyStatus: spreads.every(({ reading }) => reading.topology.isEverywhere(cycle.snapshot.nodeCount))
        ? SKEWED
        : undefined,
      narrow(nodes): void {
        for (const spread of spreads) spread.narrow(nodes);
      },
      filter(slot, overlay): Status | undefined {
        for (const spread of spreads) {
          const status = spread.filter(slot, overlay);
          if (status) return status;
        }
        return undefined;
      },
      explain: (slot, overlay) =>
        spreads.flatMap((spread) => (spread.filter(slot, overlay) ? spread.explain(slot, overlay) : [])),
    };
  },
  preScore: spreadScorer,
  queueingHint,
};
