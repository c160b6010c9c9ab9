import { DONE, type Outcome, on, wakeAt } from '../../control/reconciler.ts';
import { type Writes, warning } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { formatTaint, taintsOf, tolerates } from '../../kube/taints.ts';
import { formatDuration, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Node, Pod, Taint } from '../../kube/types/index.ts';
import { disrupt } from '../eviction.ts';
import { Slot } from '../memory.ts';
import type { Controller } from '../world.ts';

/** When each pod on a tainted node began to use up its toleration, by uid. */
const TOLERATING_SINCE = new Slot<number>();

function evictingTaints(node: Node | undefined): Taint[] {
  return node?.spec?.taints ? taintsOf(node).filter(({ effect }) => effect === 'NoExecute') : [];
}

/** How long the pod puts up with the taint. Only the first toleration that matches counts. */
function patience(pod: Pod, taint: Taint): number {
  const toleration = pod.spec.tolerations?.find((candidate) => tolerates(candidate, taint));
  return toleration ? Math.max(0, toleration.tolerationSeconds ?? Number.POSITIVE_INFINITY) * SECOND : 0;
}

/** Deletes pods from a node with a NoExecute taint when their toleration runs out. Budgets have no say. */
export const taintEvictionController: Controller = {
  name: 'taint eviction',
  triggers: [
    on('Node', ({ key, before, after }, view) =>
      evictingTaints(before).length + evictingTaints(after).length > 0 ? view.podsOn(key).map(keyOf) : [],
    ),
    on('Pod', ({ key, before, after }, view) =>
      after?.spec.nodeName &&
      before?.spec !== after.spec &&
      evictingTaints(view.get('Node', after.spec.nodeName)).length > 0
        ? [key]
        : [],
    ),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const pod = world.view.get('Pod', key);
    if (!pod || !isActive(pod)) return DONE;
    const [clocks, uid = key] = [world.memory(TOLERATING_SINCE), pod.metadata.uid];
    const [taint] = evictingTaints(world.view.get('Node', pod.spec.nodeName ?? '')).sort(
      (a, b) => patience(pod, a) - patience(pod, b) || 0,
    );
    if (!taint || !Number.isFinite(patience(pod, taint))) {
      clocks.delete(uid);
      return DONE;
    }
    // A snapshot's taints are older than the simulation.
    const since =
      clocks.get(uid) ??
      Math.min(
        world.now,
        Math.max(
          parseTimestamp(taint.timeAdded) ?? world.now,
          parseTimestamp(pod.status?.startTime ?? pod.metadata.creationTimestamp) ?? 0,
        ),
      );
    clocks.set(uid, since);
    if (world.now < since + patience(pod, taint)) return wakeAt(since + patience(pod, taint));
    const why =
      patience(pod, taint) > 0
        ? `its ${formatDuration(patience(pod, taint))} of toleration are over`
        : `it does not tolerate ${formatTaint(taint)}`;
    yield warning(pod, 'TaintManagerEviction', `${pod.metadata.name} is evicted from ${pod.spec.nodeName}: ${why}`);
    yield* disrupt(pod, world.now, 'DeletionByTaintManager');
    return DONE;
  },
};
