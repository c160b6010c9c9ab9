import type { View } from '../../control/view.ts';
import { findController, workloadIdentity, workloadName } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { identityOf } from '../../kube/objects.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { servingCount } from '../../simulator/serving.ts';
import type { World } from '../../simulator/world.ts';
import { roleOf, wantedReplicas, workloadKind } from '../../workloads/index.ts';

/** The workload that answers for this one: a schedule for each of its runs, a Deployment for its ReplicaSet. */
export function answersFor(view: View, workload: KubeObject): KubeObject {
  const above = findController(view, workload);
  const kind = workloadKind(above);
  return above && kind && !kind.parts ? above : workload;
}

/** The identity of the workload that a finding about this pod names. A helper pod counts for the pod that it helps. */
export function subjectOf(view: View, pod: Pod): Identity {
  const identity = workloadIdentity(view, pod);
  const role = roleOf(identity);
  const workload = role === 'batch' || role === 'bare' ? view.find(identity) : undefined;
  if (!workload) return identity;
  if (role === 'batch') return identityOf(answersFor(view, workload));
  return identity === identityOf(pod) ? identity : subjectOf(view, workload as Pod);
}

/** `deployment/web` */
export function nameOf(identity: Identity): string {
  return workloadName(identity).workload;
}

/** How a step names the object. */
export function targetOf(object: KubeObject): { target: string; namespace: string | undefined } {
  return { target: nameOf(identityOf(object)), namespace: object.metadata.namespace };
}

export function replicasOf(world: World, identity: Identity): number {
  const wanted = roleOf(identity) === 'replicated' ? wantedReplicas(world.view.find(identity)) : undefined;
  return wanted ?? servingCount(world, identity);
}

/** Whether its pods stay on a node until something takes them away: they are neither daemons nor run to an end. */
export function isTenant(workload: KubeObject): boolean {
  const role = roleOf(workload);
  return role === 'replicated' || role === 'bare';
}
