import { DONE, type Outcome, on, onControlled, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { event, update, updateStatus, type Writes } from '../../control/writes.ts';
import { controllerOf, type Key, keyFor, referenceTo, withMetadata } from '../../kube/objects.ts';
import { isActive, isReady } from '../../kube/pods.ts';
import { taintsOf } from '../../kube/taints.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import type { PostgresCluster } from './types.ts';

export const ROLE_LABEL = 'cnpg.io/instanceRole';
/** The taints that the operator takes, by default, for the start of a drain. */
const DRAIN_TAINTS = [
  'node.kubernetes.io/unschedulable',
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
];

export function isPrimary({ metadata }: Pod): boolean {
  return metadata.labels?.[ROLE_LABEL] === 'primary';
}

function isDraining(node: Node | undefined): boolean {
  return (
    node !== undefined &&
    (node.spec?.unschedulable === true || taintsOf(node).some(({ key }) => DRAIN_TAINTS.includes(key)))
  );
}

function clusterOf(pod: Pod): Key[] {
  const controller = controllerOf(pod);
  return controller?.kind === 'Cluster' ? [keyFor(pod.metadata.namespace, controller.name)] : [];
}

/** The replica that is to take over from this primary, if one is to. */
function successorOf(
  view: View,
  cluster: PostgresCluster,
  pods: readonly Pod[],
  primary: Pod | undefined,
): Pod | undefined {
  const standbys = pods.filter((pod) => pod !== primary && isReady(pod));
  const isLeaving = ({ spec }: Pod): boolean => isDraining(view.get('Node', spec.nodeName ?? ''));
  const staying = standbys.find((pod) => !isLeaving(pod));
  if (!primary || !isReady(primary)) return staying ?? standbys[0];
  if (!isLeaving(primary)) return undefined;
  // A switchover waits until every replica is Ready on another node, unless one of them is Pending.
  const moved = standbys.filter(({ spec }) => spec.nodeName !== primary.spec.nodeName);
  const isPending = pods.some(({ status }) => status?.phase === 'Pending');
  return isPending || moved.length >= (cluster.spec.instances ?? 1) - 1 ? staying : undefined;
}

/** Promotes a replica when the primary is down or its node is being drained, and labels each instance with its role. */
export const switchoverController: Reconciler = {
  name: 'CloudNativePG',
  triggers: [
    onControlled('Pod', 'Cluster'),
    on('Node', ({ key, before, after }, view) =>
      isDraining(before) === isDraining(after) ? [] : view.podsOn(key).flatMap(clusterOf),
    ),
  ],
  *reconcile(key, { view }): Writes<Outcome> {
    const cluster = view.get('Cluster', key);
    const pods = cluster ? view.controlledBy('Pod', cluster).filter(isActive) : [];
    const known = cluster?.status?.currentPrimary ?? (pods.find(isPrimary) ?? pods[0])?.metadata.name;
    if (!cluster || !known) return DONE;
    const successor = successorOf(
      view,
      cluster,
      pods,
      pods.find(({ metadata }) => metadata.name === known),
    );
    const currentPrimary = successor?.metadata.name ?? known;
    if (successor)
      yield event(successor, 'SwitchingOver', `${referenceTo(cluster)} makes ${currentPrimary} its primary`);
    if (currentPrimary !== cluster.status?.currentPrimary)
      yield* updateStatus({ ...cluster, status: { ...cluster.status, currentPrimary } });
    for (const pod of pods) {
      const role = pod.metadata.name === currentPrimary ? 'primary' : 'replica';
      // Budgets and Services of older releases select by the label `role`.
      if (pod.metadata.labels?.[ROLE_LABEL] !== role)
        yield* update(withMetadata(pod, { labels: { ...pod.metadata.labels, [ROLE_LABEL]: role, role } }));
    }
    return DONE;
  },
};
