import type { View } from '../control/view.ts';
import { findController, workloadIdentity, workloadName } from '../control/workloads.ts';
import { controllerOf, identityOf } from '../kube/objects.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import { servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';

/** The identity of the workload that a finding about this pod names: a CronJob for its Jobs, a pod's workload for its helper pod. */
export function subjectOf(view: View, pod: Pod): string {
  const identity = workloadIdentity(view, pod);
  const workload = view.find(identity);
  if (workload?.kind === 'Pod' && identity !== identityOf(pod)) return subjectOf(view, workload as Pod);
  const above = workload?.kind === 'Job' ? findController(view, workload) : undefined;
  return above?.kind === 'CronJob' ? identityOf(above) : identity;
}

export function kindIn(identity: string): string {
  return identity.slice(0, identity.indexOf(':'));
}

/** `deployment/web` */
export function nameOf(identity: string): string {
  return workloadName(identity).workload;
}

/** How a step names the object. */
export function targetOf(object: KubeObject): { target: string; namespace: string | undefined } {
  return { target: nameOf(identityOf(object)), namespace: object.metadata.namespace };
}

/** Whether its pods are there to serve and are made again when they go. A daemon's belong to their nodes. */
export function isService(identity: string): boolean {
  return ['Deployment', 'StatefulSet', 'ReplicaSet'].includes(kindIn(identity));
}

export function replicasOf(world: World, identity: string): number {
  return (
    (world.view.find(identity) as { spec?: { replicas?: number } } | undefined)?.spec?.replicas ??
    servingCount(world, identity)
  );
}

/** The object and its controllers, nearest first: a Knative Service is what the user wrote for its Deployment. */
export function lineageOf(view: View, identity: string): KubeObject[] {
  const lineage: KubeObject[] = [];
  for (
    let object = view.find(identity);
    object && !lineage.includes(object);
    object = controllerOf(object) && findController(view, object)
  )
    lineage.push(object);
  return lineage;
}
