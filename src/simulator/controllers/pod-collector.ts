import { DONE, type Outcome, on, onSelf, wakeAt } from '../../control/reconciler.ts';
import { updateStatus, type Writes, warning } from '../../control/writes.ts';
import { isNodeReady } from '../../kube/nodes.ts';
import { isDeleting } from '../../kube/objects.ts';
import { isFinished } from '../../kube/pods.ts';
import { taintsOf } from '../../kube/taints.ts';
import { nextTick, SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import { isHeldByFinalizer } from '../api-server.ts';
import { disrupt } from '../eviction.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';
import { OUT_OF_SERVICE_TAINT } from './attach-detach.ts';

const COLLECTION_PERIOD = 20 * SECOND;
/** A missing node is given this long to turn up. */
const QUARANTINE = 40 * SECOND;

const COLLECT_AT = new Slot<number>();

function* collect(world: World, pod: Pod, why: string): Writes<void> {
  if (!isFinished(pod)) yield warning(pod, 'PodCollected', `${pod.metadata.name} is deleted by force: ${why}`);
  const failed =
    isHeldByFinalizer(pod) && !isFinished(pod)
      ? yield* updateStatus({ ...pod, status: { ...pod.status, phase: 'Failed' } })
      : undefined;
  yield* disrupt(failed?.ok ? failed.object : pod, world.now, 'DeletionByPodGC', 0);
}

/** Force-deletes the pods that no kubelet will ever answer for. The key is their node's name. */
export const podCollector: Controller = {
  name: 'pod garbage collector',
  triggers: [
    onSelf('Node'),
    on('Pod', ({ after }, view) => {
      const name = after?.spec.nodeName;
      if (!name) return [];
      const node = view.get('Node', name);
      return !node || (isDeleting(after) && !isNodeReady(node)) ? [name] : [];
    }),
  ],
  *reconcile(name, world): Writes<Outcome> {
    const node = world.view.get('Node', name);
    const due = world.memory(COLLECT_AT);
    const outOfService = node && !isNodeReady(node) && taintsOf(node).some(({ key }) => key === OUT_OF_SERVICE_TAINT);
    const doomed =
      node && !outOfService
        ? []
        : world.view
            .podsOn(name)
            .filter((pod) => (node ? isDeleting(pod) : true) && pod.metadata.deletionGracePeriodSeconds !== 0);
    if (doomed.length === 0) {
      due.delete(name);
      return DONE;
    }
    const at = due.get(name) ?? nextTick(world.now, COLLECTION_PERIOD) + (node ? 0 : QUARANTINE);
    due.set(name, at);
    if (world.now < at) return wakeAt(at);
    due.delete(name);
    for (const pod of doomed) yield* collect(world, pod, node ? `${name} is out of service` : `${name} is gone`);
    return DONE;
  },
};
