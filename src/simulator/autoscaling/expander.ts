import { minBy, sumOf } from '../../collections/lists.ts';
import { chance } from '../../collections/random.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import type { ClusterSettings } from '../settings.ts';
import type { World } from '../world.ts';
import type { Expansion } from './expansion.ts';

function idleShare({ nodes, placed }: Expansion, resource: string): number {
  const offered = sumOf(nodes, ({ status }) => amountOf(resource, status?.allocatable?.[resource] ?? 0));
  return offered > 0 ? 1 - sumOf(placed.keys(), ({ spec }) => podRequests(spec).get(resource) ?? 0) / offered : 0;
}

/** The lowest wins. */
const RANKS: Record<ClusterSettings['expander'], (expansion: Expansion) => number> = {
  'least-waste': (expansion) => idleShare(expansion, 'cpu') + idleShare(expansion, 'memory'),
  random: () => 0,
  'most-pods': ({ placed }) => -placed.size,
  'least-nodes': ({ nodes }) => nodes.length,
  price: ({ group, nodes, placed }) =>
    ((group.spec.hourlyCost ?? Number.POSITIVE_INFINITY) * nodes.length) / placed.size,
};

function lowest(expansions: readonly Expansion[], rank: (expansion: Expansion) => number): Expansion[] {
  const least = Math.min(...expansions.map(rank));
  return expansions.filter((expansion) => rank(expansion) === least);
}

/** Karpenter's weights come first, then the expander, and then chance. */
export function chooseExpansion(
  { view, settings, now }: World,
  expansions: readonly Expansion[],
): Expansion | undefined {
  const heaviest = lowest(expansions, ({ group }) => -(view.get('NodePool', group.metadata.name)?.spec.weight ?? 0));
  return minBy(lowest(heaviest, RANKS[settings.cluster.expander]), ({ group }) =>
    chance(settings.seed, `expander ${now} ${group.metadata.name}`),
  );
}
