import { countOf, groupBy } from '../../collections/lists.ts';
import type { NodeVerdict, Obstacle, Verdict } from '../../scheduler/cluster.ts';

const MOST_EXAMPLES = 4;

/** One thing that keeps a pod off some nodes. A node with several obstacles counts under each. */
export interface Cause {
  /** What each of the nodes does, such as `holds a pod of app=web`; a whole clause if it holds `everywhere`. */
  readonly cause: string;
  readonly plugin: string;
  readonly everywhere: boolean;
  readonly nodes: number;
  /** On how many of them nothing else is in the way. */
  readonly only: number;
  /** The nodes that come closest to fitting. */
  readonly examples: readonly { readonly node: string; readonly detail: string }[];
}

/** For a pod that names its node, as a DaemonSet's does, the other nodes are of no interest. */
export function withoutUnnamedNodes(verdict: Verdict): Verdict {
  const nodes = verdict.nodes.filter(({ obstacles }) => !obstacles[0]?.isUnnamed);
  return nodes.length > 0 ? { ...verdict, nodes } : verdict;
}

/** Replicas that avoid each other break the pod's rule and their own at once, which is one obstacle to a reader. */
function distinctObstacles({ obstacles }: NodeVerdict): Obstacle[] {
  const isEcho = ({ plugin, pods }: Obstacle, position: number): boolean =>
    plugin === 'InterPodAffinity' &&
    obstacles
      .slice(0, position)
      .some((earlier) => earlier.plugin === plugin && pods?.every((pod) => earlier.pods?.includes(pod)));
  return obstacles.filter((obstacle, position) => !isEcho(obstacle, position));
}

export function causesOf(verdict: Verdict): Cause[] {
  const found = withoutUnnamedNodes(verdict).nodes.flatMap((node) =>
    distinctObstacles(node).map((obstacle, _, all) => ({ node: node.name, others: all.length - 1, obstacle })),
  );
  const causes = [...groupBy(found, ({ obstacle }) => obstacle.cause)].map(([cause, group]): Cause => {
    group.sort((a, b) => a.others - b.others || (a.obstacle.missing ?? 0) - (b.obstacle.missing ?? 0));
    const { plugin, everywhere = false } = (group[0] as (typeof group)[number]).obstacle;
    const examples = group.slice(0, MOST_EXAMPLES).map(({ node, obstacle }) => ({ node, detail: obstacle.detail }));
    return {
      cause,
      plugin,
      everywhere,
      nodes: group.length,
      only: countOf(group, ({ others }) => others === 0),
      examples,
    };
  });
  // What refuses the pod before any node is tried has to be mended first.
  const vetoes = causes.filter(({ everywhere }) => everywhere);
  return vetoes.length > 0 ? vetoes : causes.sort((a, b) => b.only - a.only || b.nodes - a.nodes);
}
