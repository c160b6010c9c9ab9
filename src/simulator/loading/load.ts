import { unique } from '../../collections/lists.ts';
import { kindOf } from '../../kube/kinds.ts';
import { findCondition, keyOf } from '../../kube/objects.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { Cluster } from '../../scheduler/cluster.ts';
import { begin } from '../controllers/kubelet.ts';
import { runHooks } from '../hooks/run.ts';
import { inArrivalOrder, inCreationOrder } from '../races.ts';
import { SchedulingQueue } from '../scheduling-queue.ts';
import { DEAD_SINCE } from '../serving.ts';
import type { Settings } from '../settings.ts';
import { FIRST_EXISTING_UID, highestUid } from '../uids.ts';
import { wiringFor } from '../wiring.ts';
import { World } from '../world.ts';
import { applyObject, prune, SALT } from './apply.ts';
import { isBroken } from './existing.ts';
import type { Plan } from './plan.ts';

/** A world that holds what exists before time 0. Nothing has run in it yet. */
export function loadWorld(plan: Plan, settings: Settings, budgets?: 'status' | 'derived'): World {
  const cluster = Cluster.of(plan.before, { budgets, platform: plan.platform });
  const wiring = wiringFor([...plan.before, ...plan.atStart, ...plan.later]);
  const world = new World(cluster, plan.start, settings, wiring, new SchedulingQueue());
  world.revision = highestUid(plan.before, FIRST_EXISTING_UID);
  if (plan.salt !== undefined) world.memory(SALT).set('', plan.salt);
  for (const node of cluster.view.list('Node')) {
    // Unknown means that the kubelet is silent; False, that it is there to say so.
    if (findCondition(node, 'Ready')?.status === 'Unknown') world.memory(DEAD_SINCE).set(node.metadata.name, world.now);
  }
  for (const after of cluster.view.all()) {
    const kind = kindOf(after);
    if (kind === 'Pod' && isBroken(after as Pod, world.now))
      begin(world, after as Pod, 'starting', Number.POSITIVE_INFINITY);
    world.announce({ kind, key: keyOf(after), before: undefined, after });
  }
  return world;
}

/** Applies and prunes, in order, and returns the objects that this changed. With `reconcile`, pods queue up in that order too. */
export function applyPlan(world: World, plan: Plan, reconcile = true): KubeObject[] {
  // Where no controller runs, no hook could end, so they are applied like the rest.
  const [release, plain = []] = reconcile ? [plan.release] : [undefined, plan.release?.hooks];
  const earlier = runHooks(world, release, 'pre');
  const arriving = inArrivalOrder(world, [...plan.atStart, ...plain]);
  const races = arriving.length > 0 ? world.draw((order) => order.races) : undefined;
  const older = new Set(races === 'mingled' ? world.view.list('Pod').map(keyOf) : []);
  const changed = arriving.filter((object) => {
    const isChange = applyObject(world, object);
    if (reconcile) world.reconcile();
    if (races === 'interleaved') world.scheduleOnce();
    return isChange;
  });
  if (races === 'mingled') {
    const newcomers = world.view.list('Pod').filter((pod) => !older.has(keyOf(pod)));
    world.queue.takeFirst(inCreationOrder(world, newcomers));
  }
  for (const object of plan.pruned) prune(world, object);
  return unique([...earlier, ...changed, ...plan.pruned, ...runHooks(world, release, 'post')]);
}
