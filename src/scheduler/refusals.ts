import { type Attempt, narrow } from './attempt.ts';
import type { NodeList } from './cache/node-list.ts';
import { AS_IT_IS, type Status } from './framework.ts';
import { type Tally, tallyOf } from './message.ts';
import type { NamedFilter } from './preparation.ts';

/** Why no node takes a pod. */
export interface Refusals {
  /** By slot, the status of the first filter that refuses the node. */
  readonly statuses: readonly (Status | undefined)[];
  readonly tally: Tally;
  /** The plugins that were first to refuse some node. */
  readonly plugins: ReadonlySet<string>;
}

/** The plain way, and the only one where nodes are shortlisted or promised to other pods. */
function nodeByNode(attempt: Attempt): Refusals {
  const refusals = attempt.cycle.snapshot.infos.map(
    (info, slot) => info && (attempt.exclusion(slot) ?? attempt.refusal(slot)),
  );
  const statuses = refusals.map((refusal) => refusal?.status);
  return { statuses, tally: tallyOf(statuses), plugins: new Set(refusals.flatMap((each) => each?.plugin ?? [])) };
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

/** Each filter drops all its nodes at once, and is asked for a status only on those. */
function filterByFilter(attempt: Attempt): Refusals {
  const { snapshot } = attempt.cycle;
  const statuses = new Array<Status | undefined>(snapshot.infos.length).fill(undefined);
  const tally: Tally = new Map();
  const plugins = new Set<string>();
  const nodes = snapshot.list.gather(snapshot.present, snapshot.infos.length);
  for (const named of attempt.filters) {
    const { slots, length } = snapshot.spareList.copy(nodes);
    dropRefused(attempt, named, nodes);
    if (nodes.length === length) continue;
    plugins.add(named.plugin);
    const { filter } = named;
    let last: Status | undefined;
    let run = 0;
    for (let i = 0, kept = 0; i < length; i++) {
      const slot = slots[i] as number;
      if (kept < nodes.length && nodes.slots[kept] === slot) {
        kept++;
        continue;
      }
      const status = filter.onlyStatus ?? filter.refuses(slot, AS_IT_IS);
      statuses[slot] = status;
      if (status !== last) {
        if (last) tally.set(last, (tally.get(last) ?? 0) + run);
        last = status;
        run = 0;
      }
      run++;
    }
    if (last) tally.set(last, (tally.get(last) ?? 0) + run);
  }
  return { statuses, tally, plugins };
}

export function refusalsOf(attempt: Attempt): Refusals {
  const [veto] = attempt.vetoes;
  if (!veto) return attempt.shortlist || attempt.hasNominees ? nodeByNode(attempt) : filterByFilter(attempt);
  const status = { reasons: [veto.reason], resolvable: false };
  const statuses = attempt.cycle.snapshot.infos.map((info) => info && status);
  return { statuses, tally: tallyOf(statuses), plugins: new Set([veto.plugin]) };
}
