import { memoize } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onPodsOf, RETRY, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { remove, type Writes } from '../../control/writes.ts';
import { controllerOf, isDeleting, type Key, keyFor, keyOf } from '../../kube/objects.ts';
import { daemonNodeOf, isActive, isFinished, isReady } from '../../kube/pods.ts';
import { selectsNode } from '../../kube/selectors.ts';
import {
  isTolerated,
  NOT_READY_TAINT,
  repellingTaint,
  taintsOf,
  UNREACHABLE_TAINT,
  UNSCHEDULABLE_TAINT,
} from '../../kube/taints.ts';
import type { DaemonSet, Node, Pod, PodSpec, Toleration } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import { availableAt, createPod, nextAvailability, podFromTemplate } from './pod-control.ts';
import { REVISION_LABEL, revisionsOf } from './revisions.ts';

/** A daemon's pod stays through whatever is wrong with its node. */
const daemonTolerations = memoize((spec: PodSpec): Toleration[] => {
  const pressures = [
    'disk-pressure',
    'memory-pressure',
    'pid-pressure',
    ...(spec.hostNetwork ? ['network-unavailable'] : []),
  ];
  const added = [
    ...[NOT_READY_TAINT, UNREACHABLE_TAINT].map((key) => ({ key, operator: 'Exists', effect: 'NoExecute' })),
    ...[...pressures.map((name) => `node.kubernetes.io/${name}`), UNSCHEDULABLE_TAINT].map((key) => ({
      key,
      operator: 'Exists',
      effect: 'NoSchedule',
    })),
  ];
  const own =
    spec.tolerations?.filter((mine) => !added.some(({ key, effect }) => key === mine.key && effect === mine.effect)) ??
    [];
  return [...own, ...added];
});

function selectsForDaemon({ spec: { template } }: DaemonSet, node: Node): boolean {
  return (template.spec.nodeName || node.metadata.name) === node.metadata.name && selectsNode(template.spec, node);
}

export function shouldRunOn(set: DaemonSet, node: Node): boolean {
  return selectsForDaemon(set, node) && !repellingTaint(node, daemonTolerations(set.spec.template.spec));
}

/** A NoSchedule taint keeps a new daemon pod away, but not one that is there. */
function mayStayOn(set: DaemonSet, node: Node): boolean {
  const tolerations = daemonTolerations(set.spec.template.spec);
  return (
    selectsForDaemon(set, node) &&
    taintsOf(node).every((taint) => taint.effect !== 'NoExecute' || isTolerated(taint, tolerations))
  );
}

/** The DaemonSet's pod for one node. It goes through the scheduler, tied to the node by affinity. */
export function daemonPod(set: DaemonSet, node: string, hash: string): Pod {
  const { template } = set.spec;
  const pod = podFromTemplate(set, template, { labels: { ...template.metadata?.labels, [REVISION_LABEL]: hash } });
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const { affinity } = template.spec;
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return {
    ...pod,
    spec: { ...pod.spec, affinity: { ...affinity, nodeAffinity }, tolerations: daemonTolerations(template.spec) },
  };
}

export function daemonPodsOn(view: View, set: DaemonSet, node: string): Pod[] {
  const { name, namespace } = set.metadata;
  return view
    .lookup('Pod', 'daemon', node)
    .filter((pod) => pod.metadata.namespace === namespace && controllerOf(pod)?.name === name);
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
      return !shouldRunOn(set, node) || (yield* createPod(world, set, daemonPod(set, nodeName, latest.hash))).ok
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
