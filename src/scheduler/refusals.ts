import { type Attempt, narrow } from './attempt.ts';
import type { NodeList } from './cache/node-list.ts';
import { AS_IT_IS, type Filter, type Status, unresolvable } from './framework.ts';
import { addTally, type Tally, tallyOf } from './message.ts';
import type { NamedFilter } from './preparation.ts';

/** Why no node takes a pod. */
export interface Refusals {
  readonly tally: Tally;
  /** The plugins that were first to refuse some node. */
  readonly plugins: ReadonlySet<string>;
}

/** The status of the first filter that refuses the node. */
export function statusOn(attempt: Attempt, slot: number): Status | undefined {
  if (!attempt.cycle.snapshot.infos[slot]) return undefined;
  const veto = attempt.vetoes[0];
  return veto ? unresolvable(veto.reason) : (attempt.exclusion(slot) ?? attempt.refusal(slot))?.status;
}

/** The plain way, and the only one where nodes are shortlisted or promised to other pods. */
function nodeByNode(attempt: Attempt): Refusals {
  const refusals = attempt.cycle.snapshot.infos.map(
    (info, slot) => info && (attempt.exclusion(slot) ?? attempt.refusal(slot)),
  );
  return {
    tally: tallyOf(refusals.map((refusal) => refusal?.status)),
    plugins: new Set(refusals.flatMap((each) => each?.plugin ?? [])),
  };
}

function dropRefused({ cycle, profile }: Attempt, { plugin, filter }: NamedFilter, nodes: NodeList): void {
  if (filter.nodeKey === undefined) {
    narrow(filter, nodes);
    return;
  }
  const { values } = cycle.snapshot.nodeColumns.read(`${plugin} ${profile.id} ${filter.nodeKey}`, (stale, marks) => {
    narrow(filter, stale);
    stale.zero(marks);
  });
  nodes.keepMarked(values);
}

/** Counts the statuses of the nodes that were listed before, and are no longer. */
function tallyDropped(filter: Filter, before: NodeList, after: NodeList, tally: Tally): void {
  if (filter.onlyStatus) {
    addTally(tally, filter.onlyStatus, before.length - after.length);
    return;
  }
  before.dropAll(after);
  if (filter.tally) filter.tally(before, tally);
  else
    before.forEach((slot) => {
      addTally(tally, filter.filter(slot, AS_IT_IS), 1);
    });
}

/** Each filter drops all its nodes at once, and is asked for a status only on those. */
function filterByFilter(attempt: Attempt): Refusals {
  const { snapshot } = attempt.cycle;
  const tally: Tally = new Map();
  const plugins = new Set<string>();
  const nodes = snapshot.list.gather(snapshot.present, snapshot.infos.length);
  for (const named of attempt.filters) {
    const before = snapshot.spareList.copy(nodes);
    dropRefused(attempt, named, nodes);
    if (nodes.length === before.length) continue;
    plugins.add(named.plugin);
    tallyDropped(named.filter, before, nodes, tally);
  }
  return { tally, plugins };
}

export function refusalsOf(attempt: Attempt): Refusals {
  const [veto] = attempt.vetoes;
  if (!veto) return attempt.shortlist || attempt.hasNominees ? nodeByNode(attempt) : filterByFilter(attempt);
  return { tally: new Map([[unresolvable(veto.reason), attempt.cycle.table.size]]), plugins: new Set([veto.plugin]) };
}
