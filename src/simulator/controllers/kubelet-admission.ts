import { countOf } from '../../collections/lists.ts';
import { DONE, type Outcome, wakeAt } from '../../control/reconciler.ts';
import { updateStatus, type Writes, warning } from '../../control/writes.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isTolerated, taintsOf } from '../../kube/taints.ts';
import { formatTimestamp, MINUTE, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { World } from '../world.ts';

/** Of the scheduler's filters, those that the kubelet runs again. */
const KUBELET_FILTERS = ['NodeResourcesFit', 'NodeAffinity', 'NodePorts'];
/** The `status.reason` of a pod that a kubelet did not admit. */
const REJECTION_REASON = /^(OutOf.+|NodeAffinity|NodePorts|TaintToleration|UnexpectedAdmissionError)$/;

export function isRejected(pod: Pod): boolean {
  return pod.status?.phase === 'Failed' && REJECTION_REASON.test(pod.status.reason ?? '');
}

function objection(world: World, pod: Pod): { reason: string; detail: string } | undefined {
  const { nodeName = '' } = pod.spec;
  const node = world.view.get('Node', nodeName);
  if (
    node &&
    taintsOf(node).some((taint) => taint.effect === 'NoExecute' && !isTolerated(taint, pod.spec.tolerations))
  ) {
    return { reason: 'TaintToleration', detail: 'it has a NoExecute taint that the pod does not tolerate' };
  }
  const cluster = world.cluster.fork();
  // The kubelet admits one pod after another, so those still in line take no room yet.
  for (const other of world.view.podsOn(nodeName))
    if (other.status?.phase === 'Pending' && !other.status.startTime) cluster.remove(other);
  const unbound = { ...pod, spec: { ...pod.spec, nodeName: undefined, volumes: undefined } };
  if (cluster.feasibleNodes(unbound).includes(nodeName)) return undefined;
  const obstacles = cluster.explain(unbound).nodes.find(({ name }) => name === nodeName)?.obstacles;
  const obstacle = obstacles?.find(({ plugin }) => KUBELET_FILTERS.includes(plugin));
  if (!obstacle) return undefined;
  return {
    reason: obstacle.plugin === 'NodeResourcesFit' ? `OutOf${obstacle.resource ?? 'pods'}` : obstacle.plugin,
    detail: obstacle.detail,
  };
}

/** Admits a pod that went past the scheduler. Undefined when it may start. */
export function* admitOnNode(world: World, pod: Pod): Writes<Outcome | undefined> {
  const refused = objection(world, pod);
  if (!refused) {
    yield* updateStatus({ ...pod, status: { ...pod.status, startTime: formatTimestamp(world.now) } });
    return undefined;
  }
  // A controller replaces a rejected pod without end. Slowing that down changes only the count of corpses.
  const owner = controllerOf(pod)?.uid;
  const corpses = countOf(
    world.view.podsOn(pod.spec.nodeName ?? ''),
    (other) => isRejected(other) && controllerOf(other)?.uid === owner,
  );
  const due = (parseTimestamp(pod.metadata.creationTimestamp) ?? 0) + Math.min(10 * MINUTE, SECOND * 2 ** corpses);
  if (world.now < due) return wakeAt(due);
  yield warning(
    pod,
    refused.reason,
    `the kubelet of ${pod.spec.nodeName} rejects ${pod.metadata.name}: ${refused.detail}`,
  );
  yield* updateStatus({
    ...pod,
    status: { phase: 'Failed', reason: refused.reason, message: `Pod was rejected: ${refused.detail}` },
  });
  return DONE;
}
