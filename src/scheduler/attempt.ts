import { priorityOf } from '../control/admission/priority.ts';
import type { Pod } from '../kube/types/index.ts';
import type { NodeList } from './cache/node-list.ts';
import { type PodInfo, podInfo } from './cache/pod-info.ts';
import { contenders } from './contenders.ts';
import {
  AS_IT_IS,
  type Cycle,
  type Filter,
  type Obstacle,
  type Reading,
  type Scorer,
  type Status,
  type Trial,
} from './framework.ts';
import type { Profile } from './profiles.ts';

export interface NamedFilter {
  readonly plugin: string;
  readonly filter: Filter;
}

export interface WeightedScorer {
  readonly plugin: string;
  readonly scorer: Scorer;
  readonly weight: number;
}

export interface Refusal {
  readonly plugin: string;
  readonly status: Status;
}

export function narrow(filter: Filter, nodes: NodeList): void {
  if (filter.narrow) filter.narrow(nodes);
  else nodes.keep((slot) => !filter.refuses(slot, AS_IT_IS));
}

function isUncachedFilter({ nodeKey, loadKey }: Filter): boolean {
  return nodeKey === undefined && loadKey === undefined;
}

function isUncachedScorer({ loadKey, isFlat }: Scorer): boolean {
  return loadKey === undefined && !isFlat;
}

function firstRefusal(filters: readonly NamedFilter[], slot: number, trial: Trial): Refusal | undefined {
  for (const { plugin, filter } of filters) {
    const status = filter.refuses(slot, trial);
    if (status) return { plugin, status };
  }
  return undefined;
}

/** Runs one profile's filters and scorers for one pod. */
export class Attempt {
  readonly filters: NamedFilter[] = [];
  readonly scorers: WeightedScorer[] = [];
  readonly vetoes: Obstacle[] = [];
  /** The filter that names the only nodes worth trying. */
  readonly shortlist: NamedFilter | undefined;
  /** By slot, the waiting pods whose claim on a node this pod must respect. */
  private nominated: Map<number, PodInfo[]> | undefined;

  constructor(
    readonly cycle: Cycle,
    readonly profile: Profile,
    nominees: readonly Pod[],
  ) {
    for (const { name: plugin, preFilter } of profile.filters) {
      const filter = preFilter?.(cycle);
      if (!filter) continue;
      if ('veto' in filter) this.vetoes.push({ plugin, ...filter.veto, detail: '', everywhere: true });
      else this.filters.push({ plugin, filter });
    }
    for (const { plugin, weight } of profile.scorers) {
      const scorer = plugin.preScore?.(cycle);
      if (scorer) this.scorers.push({ plugin: plugin.name, scorer, weight });
    }
    this.shortlist = this.filters.find(({ filter }) => filter.nodeNames);
    for (const nominee of nominees) this.respect(nominee);
  }

  /** The nodes that pass every filter. The list is valid until the next call. */
  feasible(): NodeList {
    const { snapshot, table } = this.cycle;
    if (this.vetoes.length > 0) return snapshot.list.assign([]);
    const names = this.shortlist?.filter.nodeNames;
    if (!names) return this.passing(snapshot.list.gather(this.cachedTotals(), table.infos.length), isUncachedFilter);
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
      nodes = snapshot.list.gather(cached, table.infos.length);
      totals.set(cached);
    }
    return this.winners(this.passing(nodes, isUncachedFilter), isUncachedScorer);
  }

  get hasNominees(): boolean {
    return this.nominated !== undefined;
  }

  /** The states in which a node must pass: with the pods nominated to it, and without, since they may never come. */
  trialsOf(slot: number, removed: readonly PodInfo[] = AS_IT_IS.removed): Trial[] {
    const added = this.nominated?.get(slot);
    const plain = removed.length > 0 ? { added: [], removed } : AS_IT_IS;
    return added ? [{ added, removed }, plain] : [plain];
  }

  /** The refusal of a node that is not on the shortlist. */
  exclusion(slot: number): Refusal | undefined {
    if (!this.shortlist || this.shortlist.filter.nodeNames?.has(this.cycle.snapshot.names[slot] ?? ''))
      return undefined;
    const { plugin } = this.shortlist;
    return { plugin, status: { reasons: [`node(s) didn't satisfy plugin(s) [${plugin}]`], resolvable: false } };
  }

  /** The first filter that refuses the node once these pods are gone from it. */
  refusal(slot: number, removed?: readonly PodInfo[]): Refusal | undefined {
    for (const trial of this.trialsOf(slot, removed)) {
      const refusal = firstRefusal(this.filters, slot, trial);
      if (refusal) return refusal;
    }
    return undefined;
  }

  private respect(nominee: Pod): void {
    const { table, view, info } = this.cycle;
    const slot = table.slotOf(nominee.status?.nominatedNodeName ?? '');
    if (slot === undefined || priorityOf(nominee.spec, view) < priorityOf(info.spec, view)) return;
    const other = podInfo(nominee);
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
      if (filter.readings) readings.push(...filter.readings);
      else if (isUncachedFilter(filter)) return undefined;
    }
    for (const { scorer } of this.scorers) {
      if (scorer.readings) for (const reading of scorer.readings) readings.push(reading);
      else if (isUncachedScorer(scorer)) return undefined;
    }
    return readings;
  }

  private nodeKey(): string {
    let key = this.profile.id;
    for (const { filter } of this.filters) if (filter.nodeKey !== undefined) key += `|${filter.nodeKey}`;
    return key;
  }

  /** By slot, the sum of the scores that rest on one node alone; negative where a filter of that kind refuses. */
  private cachedTotals(): Int32Array {
    const { snapshot } = this.cycle;
    const nodeKey = this.nodeKey();
    let loadKey = '';
    for (const { filter } of this.filters) if (filter.loadKey !== undefined) loadKey += `|${filter.loadKey}`;
    for (const { scorer } of this.scorers) if (scorer.loadKey !== undefined) loadKey += `|${scorer.loadKey}`;
    return snapshot.loadColumns.read(nodeKey + loadKey, (stale, totals) => {
      stale.keepMarked(this.admittingNodes(nodeKey));
      for (const { filter } of this.filters) if (filter.loadKey !== undefined) narrow(filter, stale);
      stale.zero(totals);
      for (const { scorer, weight } of this.scorers)
        if (scorer.loadKey !== undefined) scorer.add(stale, totals, weight);
    }).values;
  }

  private admittingNodes(key: string): Int32Array {
    return this.cycle.snapshot.nodeColumns.read(key, (stale, marks) => {
      for (const { filter } of this.filters) if (filter.nodeKey !== undefined) narrow(filter, stale);
      stale.zero(marks);
    }).values;
  }
}
