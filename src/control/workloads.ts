import { type Identity, kindIn, parseIdentity } from '../kube/identity.ts';
import { type Kind, kindOf } from '../kube/kinds.ts';
import { controllerOf, identityOf } from '../kube/objects.ts';
import type { HorizontalPodAutoscaler, KubeObject, Pod } from '../kube/types/index.ts';
import { ownerIdentity, ownerKey } from './indexes.ts';
import type { View } from './view.ts';

/** The object's controller, if the view holds it. */
export function findController(view: View, object: KubeObject): KubeObject | undefined {
  const controller = controllerOf(object);
  if (!controller) return undefined;
  const kind = kindOf(controller);
  return view.get(kind as Kind, ownerKey(object, kind, controller.name));
}

/** The identity of the Deployment, StatefulSet, DaemonSet, Job or other controller behind a pod; its own if it has none. */
export function workloadIdentity(view: View, pod: Pod): Identity {
  const controller = controllerOf(pod);
  // A static pod is held by its Node, and a stage by the pod that waits for it. Neither is a replica of its holder.
  if (!controller || controller.kind === 'Node' || controller.kind === 'Pod') return identityOf(pod);
  const replicaSet = controller.kind === 'ReplicaSet' ? findController(view, pod) : undefined;
  return ownerIdentity(pod, (replicaSet && controllerOf(replicaSet)) ?? controller);
}

export interface WorkloadName {
  readonly namespace: string;
  /** `deployment/web` */
  readonly workload: string;
}

/** How results name the namespaced object with this identity. */
export function workloadName(identity: Identity): WorkloadName {
  const { kind, namespace = '', name } = parseIdentity(identity);
  return {
    namespace,
    workload: `${kind === 'KnativeService' ? 'ksvc' : kind.replace(/\..*/, '').toLowerCase()}/${name}`,
  };
}

/** Every pod of a workload, finished and terminating ones too. */
export function podsOfWorkload(view: View, identity: Identity): Pod[] {
  if (kindIn(identity) === 'Pod') {
    const pod = view.find(identity);
    return pod ? [pod as Pod] : [];
  }
  let pods: Pod[] = [];
  for (const replicaSet of view.lookup('ReplicaSet', 'owner', identity))
    pods = pods.concat(view.controlledBy('Pod', replicaSet));
  return pods.concat(view.lookup('Pod', 'owner', identity));
}

export function autoscalerOf(view: View, identity: Identity): HorizontalPodAutoscaler | undefined {
  return view.lookup('HorizontalPodAutoscaler', 'target', identity)[0];
}
