import { countOf, groupBy, sumOf } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { groupOf, isKind, kindOf } from '../../kube/kinds.ts';
import { controllerOf, identityOf, isDeleting, withMetadata } from '../../kube/objects.ts';
import { isDaemonPod, isFinished } from '../../kube/pods.ts';
import type { KubeObject, OwnerReference, Pod } from '../../kube/types/index.ts';
import { sizeOf } from '../../workloads/deployment/plan.ts';
import { workloadKind } from '../../workloads/index.ts';
import { customResourceOf } from '../../workloads/kinds.ts';
import { OBSERVED_REPLICAS } from '../../workloads/pod-set.ts';

/** A pod that is meant to end, as one step of a pipeline is, would not be made again. */
function isLasting(pod: Pod): boolean {
  return (pod.spec.restartPolicy ?? 'Always') === 'Always' && !isFinished(pod) && !isDaemonPod(pod);
}

/** The identity of the custom resource that keeps this pod or ReplicaSet, if one does. */
function customKeeperOf(object: KubeObject): string | undefined {
  const owner = controllerOf(object);
  if (!owner || !groupOf(owner.apiVersion).includes('.')) return undefined;
  return (isKind(object, 'Pod') ? isLasting(object) : kindOf(object) === 'ReplicaSet')
    ? ownerIdentity(object, owner)
    : undefined;
}

function countIn(controlled: readonly KubeObject[]): number {
  const pods = controlled.filter((object) => isKind(object, 'Pod'));
  const sets = controlled.filter((object) => isKind(object, 'ReplicaSet'));
  return countOf(pods, (pod) => !(isDeleting(pod) && pod.metadata.generateName)) + sumOf(sets, sizeOf);
}

function standIn([first, ...others]: [KubeObject, ...KubeObject[]]): KubeObject & { spec: object } {
  const { apiVersion, kind, name, uid } = controllerOf(first) as OwnerReference;
  const object = { apiVersion, kind, metadata: { name, namespace: first.metadata.namespace, uid } };
  return { ...object, spec: workloadKind(object)?.presume?.([first, ...others]) ?? {} };
}

/**
 * Gives every custom controller of pods an object that says how many it keeps. The input may lack the controller, as
 * when a role cannot read its kind, or hold one of a kind that Stowage cannot read a count from.
 */
export function withStandIns(objects: readonly KubeObject[]): readonly KubeObject[] {
  const kept = groupBy(objects, customKeeperOf);
  kept.delete(undefined);
  if (kept.size === 0) return objects;
  const counted = (keeper: KubeObject, controlled: readonly KubeObject[]): KubeObject =>
    withMetadata(keeper, {
      annotations: { ...keeper.metadata.annotations, [OBSERVED_REPLICAS]: String(countIn(controlled)) },
    });
  const given = objects.map((object) => {
    const controlled = object.kind === 'Pod' ? undefined : kept.get(identityOf(object));
    if (!controlled) return object;
    kept.delete(identityOf(object));
    const saysCount = customResourceOf(object) && workloadKind(object)?.replicas(object) !== undefined;
    return saysCount ? object : counted(object, controlled);
  });
  const madeUp = [...kept.values()].map((controlled) => counted(standIn(controlled as [KubeObject]), controlled));
  return [...madeUp, ...given];
}
