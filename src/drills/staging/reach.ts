import { unique } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import type { View } from '../../control/view.ts';
import { autoscalerOf } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf, namespaceOf } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { dependentsOf, needsOf } from '../../simulator/needs.ts';
import { podsOf, roleOf, wantedReplicas, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { targetIdentityOf } from '../../workloads/keda.ts';
import { subjectOf } from '../observing/subjects.ts';
import type { Stage, Trial } from './stage.ts';

/** The workloads on which an object bears. One that belongs to no namespace may bear on all. */
export function bearsOn(view: View, object: KubeObject): Identity[] {
  if (workloadKind(object)) return workloadKind(object)?.parts?.(view, object).map(identityOf) ?? [];
  if (isKind(object, 'PodDisruptionBudget'))
    return view.selectPods(namespaceOf(object), object.spec.selector).map((pod) => subjectOf(view, pod));
  if (isKind(object, 'HorizontalPodAutoscaler'))
    return [ownerIdentity(object, { apiVersion: 'apps/v1', ...object.spec.scaleTargetRef })];
  if (isKind(object, 'ScaledObject')) return [targetIdentityOf(object)];
  if (['Service', 'ServiceAccount', 'ConfigMap'].includes(object.kind)) return [];
  return workloadsIn(view, object.metadata.namespace).map(identityOf);
}

/** The pods of a drained node, 110 at most on most nodes, may each take a node that another would have had. */
const RIVALS = 110;

/**
 * The nodes on which the change has started or stopped a pod, or that it has altered. A pod that it leaves Pending may
 * take the room that is freed on any of them.
 */
function touchedNodes({ before, world }: Trial): Set<string> {
  const hasNewRival = world.queue.refused().some((key) => !before.view.get('Pod', key));
  const isSame = (a: readonly Pod[], b: readonly Pod[]): boolean =>
    a.length === b.length && a.every((pod, i) => pod.metadata.uid === b[i]?.metadata.uid);
  return new Set(
    before.view.list('Node').flatMap((node) => {
      const { name } = node.metadata;
      return !hasNewRival &&
        node === world.view.get('Node', name) &&
        isSame(before.view.podsOn(name), world.view.podsOn(name))
        ? []
        : name;
    }),
  );
}

/** The workloads that have few nodes left for another pod, where the change has taken room or closed a node to them. */
function crowdedBy(arrival: Trial): Identity[] {
  const { before, world } = arrival;
  const touched = touchedNodes(arrival);
  if (touched.size === 0) return [];
  return workloadsIn(world.view).flatMap((workload) => {
    const [identity, running] = [identityOf(workload), podsOf(world.view, workload).findLast(isActive)];
    if (roleOf(workload) === 'daemon') return identity;
    // Without a pod to ask about, as between a CronJob's runs, only the drill itself can tell.
    if (!running) return workloadKind(workload)?.isScheduled?.(workload) ? identity : [];
    const another = { ...running, spec: { ...running.spec, nodeName: undefined } };
    const open = world.cluster.feasibleNodes(another);
    const mostPods = autoscalerOf(world.view, identity)?.spec.maxReplicas ?? wantedReplicas(workload) ?? 1;
    if (open.length >= RIVALS + mostPods) return [];
    const wasOpen = before.cluster.feasibleNodes(another);
    const isNearby = touched.has(running.spec.nodeName ?? '') || wasOpen.some((name) => touched.has(name));
    return isNearby || wasOpen.length !== open.length ? identity : [];
  });
}

/** The identities of what the stage's change altered, bears on, disturbed or crowds, with what needs those and what they need. */
export function reachOf({ changed, arrival, plan, world: { view } }: Stage): Identity[] {
  const direct = unique([
    ...[...changed, ...plan.added, ...(plan.release?.hooks ?? [])].flatMap((object) => [
      identityOf(object),
      ...bearsOn(view, object),
    ]),
    ...arrival.log.touched(),
    ...crowdedBy(arrival),
  ]);
  return unique([
    ...direct,
    ...direct.flatMap((identity) => [...dependentsOf(view, identity), ...needsOf(view, identity)]),
  ]);
}
