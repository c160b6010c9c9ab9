import { priorityOf } from '../control/admission/priority.ts';
import type { Pod } from '../kube/types/index.ts';
import { ABSENT, type Column } from './cache/columns.ts';
import type { NodeList } from './cache/node-list.ts';
import { type PodInfo, podInfo } from './cache/pod-info.ts';
import { contenders } from './contenders.ts';
import {
  AS_IT_IS,
  type Cycle,
  type Filter,
  type Obstacle,
  type PodOverlay,
  type Reading,
  type Scorer,
  type Status,
} from './framework.ts';
import type { NamedFilter, Preparation, WeightedScorer } from './preparation.ts';
import type { Profile } from './profiles.ts';

export interface Rejection {
  readonly plugin: string;
  readonly status: Status;
}

export function narrow(filter: Filter, nodes: NodeList): void {
  if (filter.narrow) filter.narrow(nodes);
  else nodes.keep((slot) => !filter.filter(slot, AS_IT_IS));
}

function isUncachedFilter({ nodeKey, loadKey }: Filter): boolean {
  return nodeKey === undefined && loadKey === undefined;
}

function isUncachedScorer({ loadKey, isFlat }: Scorer): boolean {
  return loadKey === undefined && !isFlat;
}

function joined(keys: readonly (string | undefined)[]): string {
  let text = '';
  for (const key of keys) if (key !== undefined) text += `|${key}`;
  return text;
}

function firstRefusal(filters: readonly NamedFilter[], slot: number, overlay: PodOverlay): Rejection | undefined {
  for (const { plugin, filter } of filters) {
    const status = filter.filter(slot, overlay);
    if (status) return { plugin, status };
  }
  return undefined;
}

/** Runs one profile's filters and scorers for one pod. */
export class Attempt {
  readonly filters: NamedFilter[] = [];
  readonly profile: Profile;
  readonly vetoes: Obstacle[] = [];
  /** The filter that names the only nodes worth trying. */
  readonly shortlist: NamedFilter | undefined;
  /** By slot, the waiting pods whose claim on a node this pod must respect. */
  private nominated: Map<number, PodInfo[]> | undefined;
  private preparedScorers: WeightedScorer[] | undefined;

  constructor(
    readonly cycle: Cycle,
    private readonly preparation: Preparation,
    nominees: readonly Pod[],
  ) {
    this.profile = preparation.profile;
    preparation.prepareFilters(cycle, this.filters, this.vetoes);
    this.shortlist = this.filters.find(({ filter }) => filter.nodeNames);
    for (const nominee of nominees) this.respect(nominee);
  }

  /** Prepared late, since to ask where a pod fits takes none. */
  get scorers(): readonly WeightedScorer[] {
    this.preparedScorers ??= this.preparation.prepareScorers(this.cycle);
    return this.preparedScorers;
  }

  /** The nodes that pass every filter. The list is valid until the next call. */
  feasible(): NodeList {
    const { snapshot, table } = this.cycle;
    if (this.vetoes.length > 0) return snapshot.list.assign([]);
    const names = this.shortlist?.filter.nodeNames;
    if (!names) return this.passing(snapshot.list.gather(this.cachedFits(), table.infos.length), isUncachedFilter);
    return this.passing(snapshot.list.assign([...names].flatMap((name) => table.slotOf(name) ?? [])), () => true);
  }

  /** The feasible nodes with the top total. */
  best(): NodeList {
    const { snapshot, table } = this.cycle;
    const { totals } = snapshot;
    if (this.shortlist || this.vetoes.length > 0) {
      const nodes = this.feasible();
      nodes.zero(totals);
      return this.winners(nodes, () => true);
    }
    const cached = this.cachedTotals();
    const readings = this.readings();
    let nodes = readings && contenders(snapshot, cached, readings);
    if (!nodes) {
      nodes = snapshot.list.gather(cached.values, table.infos.length);
      totals.set(cached.values);
    }
    return this.winners(this.passing(nodes, isUncachedFilter), isUncachedScorer);
  }

  /** Whether every node, or this one, refuses the pod for what that node is or has, whatever pods come and go. */
  isHopeless(node?: string): boolean {
    const { snapshot, table, info } = this.cycle;
    // What a claim rules out changes with the volumes.
    if (this.vetoes.length > 0 || info.claims.length > 0) return false;
    const judges = this.filters.filter(({ filter }) => filter.judgesEquipment);
    const admitting = this.admittingNodes();
    const isUnfit = (slot: number): boolean =>
      admitting[slot] === ABSENT || judges.some(({ filter }) => filter.filter(slot, AS_IT_IS)?.resolvable === false);
    if (node !== undefined) return isUnfit(table.slotOf(node) as number);
    return snapshot.infos.every((_, slot) => isUnfit(slot));
  }

  get hasNominees(): boolean {
    return this.nominated !== undefined;
  }

  /** The states in which a node must pass: with the pods nominated to it, and without, since they may never come. */
  overlaysOf(slot: number, removed: readonly PodInfo[] = AS_IT_IS.removed): PodOverlay[] {
    const added = this.nominated?.get(slot);
    const plain = removed.length > 0 ? { added: [], removed } : AS_IT_IS;
    return added ? [{ added, removed }, plain] : [plain];
  }

  /** The refusal of a node that is not on the shortlist. */
  exclusion(slot: number): Rejection | undefined {
    const name = this.cycle.snapshot.names[slot] ?? '';
    // A nominated node is tried before the shortlist is looked at, so it has the verdict of a filter.
    if (
      !this.shortlist ||
      this.shortlist.filter.nodeNames?.has(name) ||
      name === this.cycle.pod.status?.nominatedNodeName
    )
      return undefined;
    const { plugin } = this.shortlist;
    const reasons = this.cycle.view.platform.features.tellsOfExcludedNodes
      ? [`node(s) didn't satisfy plugin(s) [${plugin}]`]
      : [];
    return { plugin, status: { reasons, resolvable: false } };
  }

  /** The first filter that refuses the node once these pods are gone from it. */
  refusal(slot: number, removed?: readonly PodInfo[]): Rejection | undefined {
    for (const overlay of this.overlaysOf(slot, removed)) {
      const refusal = firstRefusal(this.filters, slot, overlay);
      if (refusal) return refusal;
    }
    return undefined;
  }

  private respect(nominee: Pod): void {
    const { table, view, info } = this.cycle;
    const slot = table.slotOf(nominee.status?.nominatedNodeName ?? '');
    if (slot === undefined || priorityOf(nominee.spec, view) < priorityOf(info.spec, view)) return;
    const other = podInfo(nominee, view.platform.features);
    if (other.key === info.key) return;
    this.nominated ??= new Map();
    this.nominated.set(slot, [...(this.nominated.get(slot) ?? []), other]);
  }

  private passing(nodes: NodeList, applies: (filter: Filter) => boolean): NodeList {
    for (const { filter } of this.filters) if (applies(filter)) narrow(filter, nodes);
    const { nominated } = this;
    if (nominated) nodes.keep((slot) => !nominated.has(slot) || !this.refusal(slot));
    return nodes;
  }

  private winners(nodes: NodeList, applies: (scorer: Scorer) => boolean): NodeList {
    if (nodes.length < 2) return nodes;
    const { totals } = this.cycle.snapshot;
    for (const { scorer, weight } of this.scorers) if (applies(scorer)) scorer.add(nodes, totals, weight);
    nodes.keepBest(totals);
    return nodes;
  }

  /** All that the uncached plugins look at, if it is only counts by domain. */
  private readings(): Reading[] | undefined {
    if (this.nominated) return undefined;
    const readings: Reading[] = [];
    for (const { filter } of this.filters) {
      if (filter.readings) for (const reading of filter.readings) readings.push(reading);
      else if (isUncachedFilter(filter)) return undefined;
    }
    for (const { scorer } of this.scorers) {
      if (scorer.readings) for (const reading of scorer.readings) readings.push(reading);
      else if (isUncachedScorer(scorer)) return undefined;
    }
    return readings;
  }

  private nodeKey(): string {
    const { keys } = this.preparation;
    keys.nodes ??= this.profile.id + joined(this.filters.map(({ filter }) => filter.nodeKey));
    return keys.nodes;
  }

  private fitKey(): string {
    const { keys } = this.preparation;
    keys.fits ??= this.nodeKey() + joined(this.filters.map(({ filter }) => filter.loadKey));
    return keys.fits;
  }

  /** By slot, negative where a filter refuses that rests on one node alone. */
  private cachedFits(): Int32Array {
    return this.cycle.snapshot.loadColumns.read(this.fitKey(), (stale, marks) => this.markFitting(stale, marks)).values;
  }

  /** The same, with the sum of the scores that rest on one node alone. */
  private cachedTotals(): Column {
    const { scorers } = this;
    const { keys } = this.preparation;
    keys.totals ??= `${this.fitKey()} scored${joined(scorers.map(({ scorer }) => scorer.loadKey))}`;
    return this.cycle.snapshot.loadColumns.read(keys.totals, (stale, totals) => {
      this.markFitting(stale, totals);
      for (const { scorer, weight } of scorers) if (scorer.loadKey !== undefined) scorer.add(stale, totals, weight);
    });
  }

  private markFitting(nodes: NodeList, marks: Int32Array): void {
    nodes.keepMarked(this.admittingNodes());
    for (const { filter } of this.filters) if (filter.loadKey !== undefined) narrow(filter, nodes);
    nodes.zero(marks);
  }

  private admittingNodes(): Int32Array {
    return this.cycle.snapshot.nodeColumns.read(this.nodeKey(), (stale, marks) => {
      for (const { filter } of this.filters) if (filter.nodeKey !== undefined) narrow(filter, stale);
      stale.zero(marks);
    }).values;
  }
}
