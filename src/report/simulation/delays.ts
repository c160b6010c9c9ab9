import { type Cause, type Shortfall, shortfalls } from '../../answers/history/shortfalls.ts';
import type { History } from '../../answers/history/types.ts';
import { groupBy } from '../../collections/lists.ts';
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
  booting: 'waiting for a new node to boot',
  attaching: 'waiting for its disk to leave another node',
  starting: 'starting up',
  stranded: 'Terminating on a dead node, which cannot confirm that it has stopped',
  stopping: 'waiting for an old pod to stop',
  absent: 'with no pod made: its controller was waiting, or was refused',
};
const MOST_ACCOUNTS = 10;
const MOST_FOR_A_WORKLOAD = 2;

/** Every workload starts with nothing, and that is news only if more than its startup held it back. */
function isNews({ from, causes, ended }: Shortfall): boolean {
  return from > 0 || !ended || [...causes.keys()].some((cause) => cause !== 'starting');
}

function accountOf(title: string, { from, to, ended, fewest, wanted, causes }: Shortfall): Account {
  const span = ended ? `for ${seconds(to - from)} from ${seconds(from)}` : `from ${seconds(from)} to the end`;
  return {
    heading: `${title} was short of pods ${span}, at worst with ${fewest} of ${wanted} serving`,
    parts: [...causes].map(([cause, duration]) => ({ duration: seconds(duration), words: CAUSES[cause] })),
  };
}

/** The worst shortfalls, outages first and then the longest, in the order of time; and how many more there were. */
export function accountsOf(history: History): { accounts: Account[]; more: number } {
  const all = shortfalls(history).flatMap((found, index) =>
    found.filter(isNews).map((shortfall) => ({ ...shortfall, workload: history.workloads[index] })),
  );
  const worstFirst = (a: Shortfall, b: Shortfall): number =>
    Math.sign(a.fewest) - Math.sign(b.fewest) || b.to - b.from - (a.to - a.from);
  const worst = [...groupBy(all.sort(worstFirst), ({ workload }) => workload).values()]
    .flatMap((own) => own.slice(0, MOST_FOR_A_WORKLOAD))
    .sort(worstFirst)
    .slice(0, MOST_ACCOUNTS)
    .sort((a, b) => a.from - b.from);
  const accounts = worst.flatMap((shortfall) =>
    shortfall.workload ? accountOf(titleOf(shortfall.workload), shortfall) : [],
  );
  return { accounts, more: all.length - accounts.length };
}
