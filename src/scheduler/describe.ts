import { groupBy } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import type { Obstacle } from './framework.ts';
import type { NodeVerdict, Verdict } from './verdict.ts';

const PLURAL: Readonly<Record<string, string>> = { is: 'are', has: 'have', does: 'do', holds: 'each hold' };

/** An obstacle's cause as said of several nodes: `has the taint x` becomes `have the taint x`. */
export function pluralCause(cause: string): string {
  return cause.replace(/^\w+/, (verb) => PLURAL[verb] ?? verb.replace(/s$/, ''));
}

/** A node that the pod does not select was never a candidate, so its taints and its load are beside the point. */
function mainObstacle({ obstacles }: NodeVerdict): Obstacle | undefined {
  return (
    obstacles.find(({ everywhere }) => everywhere) ??
    obstacles.find(({ plugin }) => plugin === 'NodeAffinity') ??
    obstacles[0]
  );
}

/** Each refusing node's main obstacle, in one line: `node-1, node-2 and node-3 each hold a pod of app=web`. */
export function describeObstacles({ nodes }: Verdict): string {
  if (nodes.length === 0) return 'the cluster has no nodes';
  const refused = nodes.flatMap((node) => {
    const obstacle = mainObstacle(node);
    return obstacle ? { name: node.name, obstacle } : [];
  });
  if (refused[0]?.obstacle.everywhere) return refused[0].obstacle.cause;
  return [...groupBy(refused, ({ obstacle }) => obstacle.cause)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(
      ([cause, group]) => `${listed(group.map(({ name }) => name))} ${group.length > 1 ? pluralCause(cause) : cause}`,
    )
    .join('; ');
}
