import { DONE, type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { workloadIdentity } from '../../control/workloads.ts';
import { event, update, type Writes } from '../../control/writes.ts';
import { controllerOf, keyOf } from '../../kube/objects.ts';
import { SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import type { PolicyContext, Scope } from '../context.ts';
import { DEDICATED_TAINT } from '../marks.ts';
import { has, isEnforced } from '../matching.ts';
import { findTaint } from '../node-taints.ts';
import { deploymentOf, detached, isDetached } from '../start-before-evict/detachment.ts';
import { differs, nodeDiffers, onPolicyChange, policiesWith } from '../triggers.ts';
import { afterPendingMoves, reasonNeverToMove, servesAlone, sparableAt, tryToMove } from './moves.ts';
import { nodesOfPool, strangersIn } from './pools.ts';

const EVICTION_RETRY = 5 * SECOND;

function evicting(view: View): string[] {
  return policiesWith('dedicatedNodes', view)
    .filter(({ spec }) => spec.dedicatedNodes?.evictOthers)
    .map(keyOf);
}

function isOnDedicatedNode(pod: Pod | undefined, view: View): boolean {
  const node = view.get('Node', pod?.spec.nodeName ?? '');
  return Boolean(node && findTaint(node, DEDICATED_TAINT));
}

function* move(pod: Pod, policy: string, { view, now }: Scope): Writes<void> {
  const { name } = pod.metadata;
  const deployment = servesAlone(pod, view) ? deploymentOf(pod, view) : undefined;
  const reply = deployment
    ? yield* update(detached(pod, deployment, now, false))
    : yield { verb: 'evict', object: pod };
  const does = deployment ? 'serves until its replacement is ready, and is then evicted' : 'is evicted';
  if (reply.ok) yield event(pod, 'EvictedFromPool', `${name} ${does} from the pool of PlacementPolicy ${policy}`);
}

/** Moves one pod of each workload at a time, and the next when that workload is whole again. */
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
    const { view, now } = context;
    const strangers = strangersIn(pool, context).filter(controllerOf);
    if (strangers.length === 0) return DONE;
    const movable = strangers.filter((pod) => !isDetached(pod) && !reasonNeverToMove(pod, view));
    const times = movable.map((pod) => sparableAt(pod, view));
    const moving = new Set<string>();
    let cluster: Cluster | undefined;
    for (const pod of movable.filter((_, i) => (times[i] as number) <= now)) {
      const workload = workloadIdentity(view, pod);
      cluster ??= afterPendingMoves(pool, context);
      if (moving.has(workload) || tryToMove(pod, pool, cluster, context)) continue;
      moving.add(workload);
      yield* move(pod, name, context);
    }
    return { next: 'poll', every: EVICTION_RETRY, orAt: Math.min(...times.filter((time) => time > now)) };
  },
};
