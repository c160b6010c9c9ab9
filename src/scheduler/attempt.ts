import { priorityOf } from '../control/admission/priority.ts';
import type { Pod } from '../kube/types/index.ts';
import type { NodeList } from './cache/node-list.ts';
import { type PodInfo, podInfo } from './cache/pod-info.ts';
import { AS_IT_IS, type Cycle, type Filter, type Obstacle, type Scorer, type Status, type Trial } from './framework.ts';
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

function narrow(filter: Filter, nodes: NodeList): void {
  if (filter.narrow) filter.narrow(nodes);
  else nodes.keep((slot) => !filter.refuses(slot, AS_IT_IS));
}

function zero({ slots, length }: NodeList, values: Int32Array): void {
  for (let i = 0; i < length; i++) values[slots[i] as number] = 0;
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
    return this.filter(this.shortlist ? undefined : this.cachedTotals());
  }

  /** The feasible nodes with the top total. */
  best(): NodeList {
    const cached = this.shortlist ? undefined : this.cachedTotals();
    const nodes = this.filter(cached);
    if (nodes.length < 2) return nodes;
    const rest = this.scorers.filter(({ scorer }) => !cached || scorer.loadKey === undefined);
    let totals = cached;
    if (!totals || rest.length > 0) {
      totals = this.cycle.snapshot.totals;
      if (cached) totals.set(cached);
      else zero(nodes, totals);
    }
    for (const { scorer, weight } of rest) scorer.add(nodes, totals, weight);
    nodes.keepBest(totals);
    return nodes;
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
      for (const { plugin, filter } of this.filters) {
        const status = filter.refuses(slot, trial);
        if (status) return { plugin, status };
      }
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

  private filter(cached: Int32Array | undefined): NodeList {
    const { snapshot, table } = this.cycle;
    const nodes = snapshot.list;
    if (this.vetoes.length > 0) return nodes.assign([]);
    if (cached) nodes.gather(cached, table.infos.length);
    else nodes.assign([...(this.shortlist?.filter.nodeNames ?? [])].flatMap((name) => table.slotOf(name) ?? []));
    for (const { filter } of this.filters) {
      if (!cached || (filter.nodeKey ?? filter.loadKey) === undefined) narrow(filter, nodes);
    }
    const { nominated } = this;
    if (nominated) nodes.keep((slot) => !nominated.has(slot) || !this.refusal(slot));
    return nodes;
  }

  /** By slot, the sum of the scores that rest on one node alone; negative where a filter of that kind refuses. */
  private cachedTotals(): Int32Array {
    const { snapshot } = this.cycle;
    let nodeKey = this.profile.id;
    let loadKey = '';
    for (const { filter } of this.filters) {
      if (filter.nodeKey !== undefined) nodeKey += `|${filter.nodeKey}`;
      if (filter.loadKey !== undefined) loadKey += `|${filter.loadKey}`;
    }
    for (const { scorer } of this.scorers) if (scorer.loadKey !== undefined) loadKey += `|${scorer.loadKey}`;
    return snapshot.loadColumns.read(nodeKey + loadKey, (stale, totals) => {
      stale.keepMarked(this.admittingNodes(nodeKey));
      for (const { filter } of this.filters) if (filter.loadKey !== undefined) narrow(filter, stale);
      zero(stale, totals);
      for (const { scorer, weight } of this.scorers)
        if (scorer.loadKey !== undefined) scorer.add(stale, totals, weight);
    }).values;
  }

  private admittingNodes(key: string): Int32Array {
    return this.cycle.snapshot.nodeColumns.read(key, (stale, marks) => {
      for (const { filter } of this.filters) if (filter.nodeKey !== undefined) narrow(filter, stale);
      zero(stale, marks);
    }).values;
  }
}
