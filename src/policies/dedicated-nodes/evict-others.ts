import { DONE, type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { event, type Writes } from '../../control/writes.ts';
import { controllerOf, keyOf } from '../../kube/objects.ts';
import { isActive, isDaemonPod } from '../../kube/pods.ts';
import { SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { type Decline, succeeded } from '../capability.ts';
import type { PolicyContext, Scope } from '../context.ts';
import { DEDICATED_TAINT } from '../marks.ts';
import { governing, has, isEnforced } from '../matching.ts';
import { findTaint } from '../node-taints.ts';
import { mainPodOf } from '../stage-init/stages.ts';
import { successorOf, tryToRun } from '../successor.ts';
import { differs, nodeDiffers, onPolicyChange, policiesWith } from '../triggers.ts';
import { outOfPool } from './admit.ts';
import { isSamePool, isStranger, nodesOfPool, type Pool, poolOfNode } from './pools.ts';

const EVICTION_RETRY = 10 * SECOND;

function isGenuineStage(pod: Pod, scope: Scope): boolean {
  const main = mainPodOf(pod, scope.view);
  return main !== undefined && governing('stageInit', main, scope) !== undefined;
}

export function strangersIn(pool: Pool, scope: Scope): Pod[] {
  const { view } = scope;
  return nodesOfPool(pool, view)
    .filter((node) => isSamePool(poolOfNode(node, view) ?? pool, pool))
    .flatMap((node) => view.podsOn(node.metadata.name))
    .filter((pod) => isActive(pod) && !isDaemonPod(pod) && isStranger(pod, pool, scope))
    .filter((pod) => !isGenuineStage(pod, scope));
}

/** Why evicting the pod would do more harm than its stay. Otherwise it moves in the given cluster, taking up its new room. */
export function reasonToStay(pod: Pod, pool: Pool, cluster: Cluster, scope: Scope): Decline | undefined {
  if (!controllerOf(pod)) return { reason: 'NoController', message: 'Nothing would make the pod again.' };
  cluster.remove(pod);
  const obstacle = tryToRun(outOfPool(successorOf(pod, scope), pool), cluster);
  if (!obstacle) return undefined;
  cluster.put(pod);
  return { reason: 'NowhereToGo', message: `The pod could not run outside the pool: ${obstacle}` };
}

function evicting(view: View): string[] {
  return policiesWith('dedicatedNodes', view)
    .filter(({ spec }) => spec.dedicatedNodes?.evictOthers)
    .map(keyOf);
}

function isOnDedicatedNode(pod: Pod | undefined, view: View): boolean {
  const node = view.get('Node', pod?.spec.nodeName ?? '');
  return Boolean(node && findTaint(node, DEDICATED_TAINT));
}

export const evictOthers: Reconciler<PolicyContext> = {
  name: 'evict-others',
  triggers: [
    on('Node', (change, view) => (nodeDiffers(change) ? evicting(view) : [])),
    on('Pod', (change, view) =>
      isOnDedicatedNode(change.after, view) && differs(change, ({ spec, metadata }) => [spec.nodeName, metadata.labels])
        ? evicting(view)
        : [],
    ),
    ...onPolicyChange('dedicatedNodes', evicting),
  ],
  *reconcile(name, context): Writes<Outcome> {
    const pool = context.view.get('PlacementPolicy', name);
    if (!pool || !has(pool, 'dedicatedNodes') || !pool.spec.dedicatedNodes.evictOthers || !isEnforced(pool))
      return DONE;
    // Until the whole pool is tainted, an evicted pod could come back to it.
    if (!nodesOfPool(pool, context.view).every((node) => findTaint(node, DEDICATED_TAINT))) return DONE;
    const strangers = strangersIn(pool, context).filter(controllerOf);
    if (strangers.length === 0) return DONE;
    const cluster = context.forkCluster();
    const movable = strangers.filter((pod) => !reasonToStay(pod, pool, cluster, context));
    let left = strangers.length;
    for (const pod of movable) {
      const reply = yield { verb: 'evict', object: pod };
      if (reply.ok)
        yield event(pod, 'EvictedFromPool', `${pod.metadata.name} is evicted from the pool of PlacementPolicy ${name}`);
      if (succeeded(reply)) left--;
    }
    return left > 0 ? { next: 'poll', every: EVICTION_RETRY } : DONE;
  },
};
