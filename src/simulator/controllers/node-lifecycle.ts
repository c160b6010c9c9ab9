import { chance } from '../../collections/random.ts';
import { DONE, type Outcome, onSelf, wakeAt } from '../../control/reconciler.ts';
import { update, updateStatus, type Writes, warning } from '../../control/writes.ts';
import { isNodeReady } from '../../kube/nodes.ts';
import { findCondition, withCondition } from '../../kube/objects.ts';
import { isReady } from '../../kube/pods.ts';
import { NOT_READY_TAINT, taintsOf, UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT, withTaints } from '../../kube/taints.ts';
import { formatDuration, formatTimestamp, SECOND } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { DEAD_SINCE } from '../serving.ts';
import { DEFAULT_SEED } from '../settings.ts';
import type { Controller, World } from '../world.ts';
import { UNREADY_NODES, zoneHealthController } from './zone-health.ts';

/** Where in the 10 s heartbeat and the 5 s check a machine dies moves the verdict: 43 to 54 s was measured. */
const EARLIEST_NOTICE = -7 * SECOND;
const NOTICE_SPREAD_SECONDS = 11;

/** Machines that die together are noticed together, as recorded, so that the eviction brake holds all of them. */
function noticedAt(world: World, diedAt: number): number {
  // A few seconds decide no verdict. The runs of a drill, which all have races, take the same, and so can share trials.
  const phase = world.draw(({ seed, races }) => chance(races ? DEFAULT_SEED : seed, `heartbeat ${diedAt}`));
  const offset = EARLIEST_NOTICE + Math.round(phase * NOTICE_SPREAD_SECONDS) * SECOND;
  const { nodeMonitorGracePeriod = world.view.platform.features.nodeMonitorGracePeriod } = world.settings.cluster;
  return diedAt + Math.max(SECOND, nodeMonitorGracePeriod + offset);
}

export function withReadiness<T extends Node | Pod>(object: T, status: string, now: number): T {
  const ready = { type: 'Ready', status, lastTransitionTime: formatTimestamp(now) };
  return { ...object, status: { ...object.status, conditions: withCondition(object.status?.conditions, ready) } };
}

/** The NoSchedule taints that mirror the node's state. The NoExecute ones are rate-limited by zone, and only lifted here. */
function withConditionTaints(node: Node): Node {
  const readiness = findCondition(node, 'Ready')?.status ?? 'True';
  const wanted = new Map([
    [UNSCHEDULABLE_TAINT, node.spec?.unschedulable === true],
    [NOT_READY_TAINT, readiness === 'False'],
    [UNREACHABLE_TAINT, readiness === 'Unknown'],
  ]);
  const kept = taintsOf(node).filter(({ key }) => wanted.get(key) !== false);
  const missing = [...wanted].filter(
    ([key, on]) => on && !kept.some((taint) => taint.key === key && taint.effect === 'NoSchedule'),
  );
  if (missing.length === 0 && kept.length === taintsOf(node).length) return node;
  return withTaints(node, [...kept, ...missing.map(([key]) => ({ key, effect: 'NoSchedule' }))]);
}

function* trackReadiness(world: World, name: string, node: Node | undefined): Writes<void> {
  const unready = world.memory(UNREADY_NODES);
  const isUnready = node !== undefined && !isNodeReady(node);
  if (unready.size > 0 || isUnready) world.wake(zoneHealthController, '');
  if (!isUnready) unready.delete(name);
  if (!isUnready || unready.has(name)) return;
  unready.set(name, true);
  for (const pod of world.view.podsOn(name).filter(isReady))
    yield* updateStatus(withReadiness(pod, 'False', world.now));
}

/** Notices a silent node, and keeps a node's taints in step with its conditions. */
export const nodeLifecycleController: Controller = {
  name: 'node lifecycle',
  triggers: [onSelf('Node')],
  *reconcile(name, world): Writes<Outcome> {
    const node = world.view.get('Node', name);
    yield* trackReadiness(world, name, node);
    if (!node) return DONE;
    const tainted = withConditionTaints(node);
    if (tainted !== node) {
      yield* update(tainted);
      return DONE;
    }
    const diedAt = world.memory(DEAD_SINCE).get(name);
    if (diedAt === undefined || !isNodeReady(node)) return DONE;
    if (world.now < noticedAt(world, diedAt)) return wakeAt(noticedAt(world, diedAt));
    yield warning(
      node,
      'NodeNotReady',
      `${name} is marked NotReady, ${formatDuration(world.now - diedAt)} after it went silent`,
    );
    yield* updateStatus(withReadiness(node, 'Unknown', world.now));
    return DONE;
  },
};
