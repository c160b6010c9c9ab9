import { cache } from '../../collections/cache.ts';
import {
  daemonPodsOn,
  daemonSpec,
  daemonTolerations,
  selectsForDaemon,
  shouldRunOn,
} from '../../control/daemon-sets.ts';
import { DONE, type Outcome, on, onPodsOf, RETRY, wakeAt } from '../../control/reconciler.ts';
import { remove, type Writes } from '../../control/writes.ts';
import { controllerOf, isDeleting, type Key, keyFor, keyOf } from '../../kube/objects.ts';
import { daemonNodeOf, isActive, isFinished, isReady } from '../../kube/pods.ts';
import { isTolerated, taintsOf } from '../../kube/taints.ts';
import type { DaemonSet, Node, Pod, PodTemplate } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import { availableAt, createFor, nextAvailability, podFromTemplate } from './pod-control.ts';
import { REVISION_LABEL, revisionsOf } from './revisions.ts';

/** A NoSchedule taint keeps a new daemon pod away, but not one that is there. */
function mayStayOn(set: DaemonSet, node: Node): boolean {
  const tolerations = daemonTolerations(set.spec.template.spec);
  return (
    selectsForDaemon(set, node) &&
    taintsOf(node).every((taint) => taint.effect !== 'NoExecute' || isTolerated(taint, tolerations))
  );
}

const templatesByNode = cache<PodTemplate, string, PodTemplate>();

/** The DaemonSet's pod for one node. New nodes get the same names in trial after trial, and so the very same spec. */
export function daemonPod(set: DaemonSet, node: string, hash: string, name = ''): Pod {
  const { template } = set.spec;
  const tied = templatesByNode(template, `${node} ${hash}`, () => ({
    metadata: { ...template.metadata, labels: { ...template.metadata?.labels, [REVISION_LABEL]: hash } },
    spec: daemonSpec(template.spec, node),
  }));
  return podFromTemplate(set, tied, { name });
}

function pairKey(set: Key, node: string): Key {
  return `${set} ${node}`;
}

/** Keeps one pod of one DaemonSet on one node, so that a change to a node does not visit all the others. */
export const daemonPodController: Controller = {
  name: 'DaemonSet',
  triggers: [
    on('DaemonSet', ({ key, before, after }, view) =>
      after && before?.spec !== after.spec ? view.list('Node').map((node) => pairKey(key, node.metadata.name)) : [],
    ),
    on('Node', ({ key }, view) => view.list('DaemonSet').map((set) => pairKey(keyOf(set), key))),
    onPodsOf('DaemonSet', ({ before, after }) => {
      const pod = (after ?? before) as Pod;
      const node = daemonNodeOf(pod);
      return node === undefined ? [] : [pairKey(keyFor(pod.metadata.namespace, controllerOf(pod)?.name ?? ''), node)];
    }),
  ],
  *reconcile(key, world: World): Writes<Outcome> {
    const [setKey = '', nodeName = ''] = key.split(' ');
    const set = world.view.get('DaemonSet', setKey);
    const node = world.view.get('Node', nodeName);
    if (!set) return DONE;
    const pods = daemonPodsOn(world.view, set, nodeName);
    if (!node || !mayStayOn(set, node)) {
      // Bound pods of a node that is gone are the pod collector's.
      for (const pod of pods) if (!isDeleting(pod) && (node || !pod.spec.nodeName)) yield remove(pod);
      return DONE;
    }
    const { latest, isLatest } = revisionsOf(world, set);
    if (pods.length === 0) {
      return !shouldRunOn(set, node) || (yield* createFor(world, set, daemonPod(set, nodeName, latest.hash))).ok
        ? DONE
        : RETRY;
    }
    for (const pod of pods) if (isFinished(pod) && !isDeleting(pod)) yield remove(pod);
    const active = pods.filter(isActive);
    const successor = active.find(isLatest);
    if (!successor || active.length === 1) return DONE;
    const tookOver = availableAt(successor, set.spec.minReadySeconds) <= world.now;
    for (const pod of active) if (pod !== successor && (tookOver || !isReady(pod))) yield remove(pod);
    return wakeAt(nextAvailability([successor], set.spec.minReadySeconds, world.now));
  },
};
