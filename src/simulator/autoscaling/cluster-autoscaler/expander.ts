import { minBy, sumOf } from '../../../collections/lists.ts';
import { chance } from '../../../collections/random.ts';
import { amountOf } from '../../../kube/quantity.ts';
import { podRequests } from '../../../kube/requests.ts';
import type { Expander } from '../../settings.ts';
import type { World } from '../../world.ts';
import type { Expansion } from '../autoscaler.ts';

function idleShare({ nodes, placed }: Expansion, resource: string): number {
  const offered = sumOf(nodes, ({ status }) => amountOf(resource, status?.allocatable?.[resource] ?? 0));
  return offered > 0 ? 1 - sumOf(placed.keys(), ({ spec }) => podRequests(spec).get(resource) ?? 0) / offered : 0;
}

/** The lowest wins. */
const RANKS: Record<Expander, (expansion: Expansion) => number> = {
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

export function expanderOf({ settings, view: { platform } }: World): Expander {
  return settings.cluster.expander ?? platform.provider.expander ?? platform.features.expander;
}

/** The expander chooses, and chance breaks its ties. */
export function chooseExpansion(world: World, expansions: readonly Expansion[]): Expansion | undefined {
  const best = lowest(expansions, RANKS[expanderOf(world)]);
  return world.draw(({ seed }) =>
    minBy(best, ({ group }) => chance(seed, `expander ${world.now} ${group.metadata.name}`)),
  );
}
