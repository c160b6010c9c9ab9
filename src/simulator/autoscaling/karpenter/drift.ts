import { isEqual } from '../../../kube/json.ts';
import { labelValue } from '../../../kube/selectors.ts';
import { parseDuration, parseTimestamp } from '../../../kube/time.ts';
import type { Node, NodePool } from '../../../kube/types/index.ts';
import { Slot } from '../../memory.ts';
import type { World } from '../../world.ts';
import { type Blocker, type Kept, keptBy, type Move } from '../autoscaler.ts';
import { blockerOf } from './blockers.ts';
import { nodeObstacle, simulateWithout } from './consolidation.ts';
import type { Pool } from './pool.ts';
import { allows } from './requirements.ts';
import { gracePeriodOf } from './termination.ts';

const DEFAULT_EXPIRY = '720h';

/** The nodes that were made from an earlier template or image, by name. */
export const DRIFTED = new Slot<true>();

/** Any change of the template drifts every node, but one of its requirements only the nodes that no longer meet them. */
export function driftsAll(before: NodePool, after: NodePool): boolean {
  const hashed = ({ spec: { template } }: NodePool): object => ({
    ...template,
    spec: { ...template?.spec, requirements: [] },
  });
  return !isEqual(hashed(before), hashed(after));
}

export function isDrifted(world: World, { object }: Pool, { metadata: { name, labels } }: Node): boolean {
  // A Node that someone wrote by hand lacks most labels, which is no sign of drift.
  const isAmiss = object.spec.template?.spec?.requirements?.some((rule) => {
    const value = labelValue(labels, rule.key);
    return value !== undefined && !allows(rule, value);
  });
  return isAmiss || world.memory(DRIFTED).has(name);
}

export function expiryOf(world: World, { object }: Pool, { metadata }: Node): number {
  const lifetime = parseDuration(object.spec.template?.spec?.expireAfter ?? DEFAULT_EXPIRY) ?? Number.POSITIVE_INFINITY;
  return (parseTimestamp(metadata.creationTimestamp) ?? world.start) + lifetime;
}

/** With a `terminationGracePeriod` no pod holds a drifted node back, since the drain has an end. */
export function driftBlockers(world: World, node: Node): Blocker[] {
  if (Number.isFinite(gracePeriodOf(world, node))) return [];
  return world.view.podsOn(node.metadata.name).flatMap((pod) => blockerOf(world, pod) ?? []);
}

/** A drifted node is replaced by as many nodes as its pods need, whatever they cost. */
export function replaceDrifted(world: World, pool: Pool, node: Node): Move | Kept {
  const obstacle = nodeObstacle(world, pool, node, 'Drifted');
  if (obstacle) return obstacle;
  const [blocker] = driftBlockers(world, node);
  if (blocker) return keptBy(blocker);
  // A pod that cannot be evicted yet gets its node only when it has been forced out and is Pending.
  const { scheduler, homeless } = simulateWithout(world, [node], {
    stays: (pod) => blockerOf(world, pod) !== undefined,
  });
  if (homeless)
    return { kept: 'no-room', why: `${homeless.metadata.name} would fit on no node, old or new`, pod: homeless };
  return { why: 'it has drifted', replacements: scheduler.nodes() };
}
