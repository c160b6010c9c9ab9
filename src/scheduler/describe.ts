import { groupBy } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { Verdict } from './verdict.ts';

const PLURAL: Readonly<Record<string, string>> = { is: 'are', has: 'have', does: 'do', holds: 'each hold' };

/** An obstacle's cause as said of several nodes: `has the taint x` becomes `have the taint x`. */
export function pluralCause(cause: string): string {
  return cause.replace(/^\w+/, (verb) => PLURAL[verb] ?? verb.replace(/s$/, ''));
}

/** Each refusing node's first obstacle, in one line: `node-1, node-2 and node-3 each hold a pod of app=web`. */
export function describeObstacles({ nodes }: Verdict): string {
  if (nodes.length === 0) return 'the cluster has no nodes';
  const refused = nodes.flatMap(({ name, obstacles: [first] }) => (first ? { name, first } : []));
  const everywhere = refused.find(({ first }) => first.everywhere);
  if (everywhere) return everywhere.first.cause;
  return [...groupBy(refused, ({ first }) => first.cause)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(
      ([cause, group]) => `${listed(group.map(({ name }) => name))} ${group.length > 1 ? pluralCause(cause) : cause}`,
    )
    .join('; ');
}
