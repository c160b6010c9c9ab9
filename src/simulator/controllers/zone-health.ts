import { countOf, groupBy } from '../../collections/lists.ts';
import { DONE, type Outcome, wakeAt } from '../../control/reconciler.ts';
import { update, type Writes, warning } from '../../control/writes.ts';
import { isNodeReady, REGION_LABEL, zoneOf } from '../../kube/nodes.ts';
import { findCondition } from '../../kube/objects.ts';
import { NOT_READY_TAINT, taintsOf, UNREACHABLE_TAINT, withTaint, withTaints } from '../../kube/taints.ts';
import { formatTimestamp, SECOND } from '../../kube/time.ts';
import type { Node, Taint } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';

export const UNREADY_NODES = new Slot<true>();
/** When each zone last had a node tainted. */
const LAST_TAINTED = new Slot<number>();
/** The zones in which evictions are stopped. */
const BRAKED = new Slot<true>();
/** A zone with no more unready nodes than this is never taken for partly disrupted. */
const FEW_NODES = 2;

function zoneKey(node: Node): string {
  return `${node.metadata.labels?.[REGION_LABEL] ?? ''}/${zoneOf(node) ?? ''}`;
}

function isEvicting({ key, effect }: Taint): boolean {
  return effect === 'NoExecute' && (key === UNREACHABLE_TAINT || key === NOT_READY_TAINT);
}

/** Nodes a second. A zone that is mostly but not wholly down looks like a network fault, and is slowed or stopped. */
function evictionRate({ settings: { cluster } }: World, zone: readonly Node[]): number {
  const down = countOf(zone, (node) => !isNodeReady(node));
  if (down <= FEW_NODES || down === zone.length || down / zone.length < cluster.unhealthyZoneThreshold)
    return cluster.nodeEvictionRate;
  return zone.length > cluster.largeClusterSizeThreshold ? cluster.secondaryNodeEvictionRate : 0;
}

/** A rate limiter that takes over from a stopped one starts empty: the first taint comes a whole period later. */
function releaseBrakes(world: World, zones: ReadonlyMap<string, readonly Node[]> | undefined): void {
  const braked = world.memory(BRAKED);
  for (const zone of braked.keys().filter((zone) => evictionRate(world, zones?.get(zone) ?? []) > 0)) {
    braked.delete(zone);
    world.memory(LAST_TAINTED).set(zone, world.now);
  }
}

/** Gives unready nodes their NoExecute taint, as fast as their zone's state allows. */
export const zoneHealthController: Controller = {
  name: 'zone health',
  triggers: [],
  *reconcile(_, world): Writes<Outcome> {
    const { view, now } = world;
    const unready = world
      .memory(UNREADY_NODES)
      .keys()
      .flatMap((name) => view.get('Node', name) ?? []);
    const [first] = unready;
    if (first && unready.length === view.count('Node')) {
      for (const node of unready) world.memory(BRAKED).set(zoneKey(node), true);
      yield warning(
        first,
        'EvictionsStopped',
        'every node is down, so the control plane distrusts itself and evicts nothing',
      );
      for (const node of unready)
        yield* update(
          withTaints(
            node,
            taintsOf(node).filter((taint) => !isEvicting(taint)),
          ),
        );
      return DONE;
    }
    const zones = unready.length > FEW_NODES ? groupBy(view.list('Node'), zoneKey) : undefined;
    releaseBrakes(world, zones);
    let next = Number.POSITIVE_INFINITY;
    for (const [zone, [node]] of groupBy(
      unready.filter((node) => !taintsOf(node).some(isEvicting)),
      zoneKey,
    )) {
      if (!node) continue;
      const rate = evictionRate(world, zones?.get(zone) ?? []);
      const { name } = node.metadata;
      const due = (world.memory(LAST_TAINTED).get(zone) ?? Number.NEGATIVE_INFINITY) + Math.round(SECOND / rate);
      if (rate === 0) {
        world.memory(BRAKED).set(zone, true);
        yield warning(
          node,
          'EvictionsStopped',
          `most of ${name}'s zone is down, so the control plane evicts nothing there`,
        );
      } else if (now < due) next = Math.min(next, due);
      else {
        world.memory(LAST_TAINTED).set(zone, now);
        const key = findCondition(node, 'Ready')?.status === 'False' ? NOT_READY_TAINT : UNREACHABLE_TAINT;
        yield warning(
          node,
          'NodeTainted',
          `${name} is tainted ${key}:NoExecute; its pods' tolerations start to run out`,
        );
        yield* update(withTaint(node, { key, effect: 'NoExecute', timeAdded: formatTimestamp(now) }));
      }
    }
    return wakeAt(next);
  },
};
