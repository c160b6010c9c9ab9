import { type Cause, type Shortfall, shortfalls } from '../../answers/history/shortfalls.ts';
import type { History } from '../../answers/history/types.ts';
import { groupBy, sumOf } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { seconds } from '../seconds.ts';
import { titleOf } from './names.ts';

/** A time when a workload was short of pods, and what that time was spent on. */
export interface Account {
  readonly heading: string;
  readonly parts: readonly { readonly duration: string; readonly words: string }[];
}

const CAUSES: Readonly<Record<Cause, string>> = {
  unnoticed: 'on a dead node that Kubernetes had not yet noticed',
  tolerating: 'on an unreachable node, waiting out its toleration or the eviction brake',
  orphaned: 'on a node that was gone, until the garbage collector deleted it',
  pending: 'Pending, with no node to take it',
  gated: 'held by a scheduling gate',
  booting: 'waiting for a new node to boot',
  attaching: 'waiting for its disk to leave another node',
  starting: 'starting up',
  stranded: 'Terminating on a dead node, which cannot confirm that it has stopped',
  stopping: 'waiting for an old pod to stop',
  absent: 'with no pod made: its controller was waiting, or was refused',
};
const MOST_ACCOUNTS = 8;
const MOST_FOR_A_WORKLOAD = 2;

/** Every workload starts with nothing, and that is news only if more than its startup held it back. */
function isNews({ from, causes, ended }: Shortfall): boolean {
  return from > 0 || !ended || [...causes.keys()].some((cause) => cause !== 'starting');
}

function accountOf(titles: readonly string[], { from, to, ended, fewest, wanted, causes }: Shortfall): Account {
  const span = ended ? `for ${seconds(to - from)} from ${seconds(from)}` : `from ${seconds(from)} to the end`;
  const subject = `${listed(titles, 2)} ${titles.length === 1 ? 'was' : 'were each'}`;
  return {
    heading: `${subject} short of pods ${span}, at worst with ${fewest} of ${wanted} serving`,
    parts: [...causes].map(([cause, duration]) => ({ duration: seconds(duration), words: CAUSES[cause] })),
  };
}

/** Outages first; then by how long, and by what share of the pods was missing. */
function worstFirst(a: Shortfall, b: Shortfall): number {
  const weight = ({ from, to, fewest, wanted }: Shortfall): number => (to - from) * (1 - fewest / wanted);
  return Math.sign(a.fewest) - Math.sign(b.fewest) || weight(b) - weight(a);
}

/** The worst shortfalls in the order of time, those that went alike as one; and how many more there were. */
export function accountsOf(history: History): { accounts: Account[]; more: number } {
  const titles = history.workloads.map(titleOf);
  const news = shortfalls(history).map((own) => own.filter(isNews).sort(worstFirst));
  const candidates = news.flatMap((own, index) =>
    own.slice(0, MOST_FOR_A_WORKLOAD).map((shortfall) => ({ shortfall, title: titles[index] ?? '' })),
  );
  const alike = groupBy(candidates, ({ shortfall }) => JSON.stringify([shortfall, ...shortfall.causes]));
  const worst = [...alike.values()]
    .flatMap((same) => (same[0] ? { shortfall: same[0].shortfall, titles: same.map(({ title }) => title) } : []))
    .sort((a, b) => worstFirst(a.shortfall, b.shortfall))
    .slice(0, MOST_ACCOUNTS)
    .sort((a, b) => a.shortfall.from - b.shortfall.from);
  return {
    accounts: worst.map(({ titles, shortfall }) => accountOf(titles, shortfall)),
    more: sumOf(news, ({ length }) => length) - sumOf(worst, ({ titles }) => titles.length),
  };
}
