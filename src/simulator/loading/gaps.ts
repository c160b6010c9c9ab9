import { findController } from '../../control/workloads.ts';
import type { Inputs, NotModelled } from '../../kube/inputs.ts';
import { groupOf, kindInfo, kindOf } from '../../kube/kinds.ts';
import { controllerOf, referenceTo } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { schedulingGaps } from '../../scheduler/not-modelled.ts';
import { autoscalerGaps, hpaGap } from '../autoscaling/gaps.ts';
import { batchGap } from '../batch/gaps.ts';
import { knativeGap } from '../knative/gaps.ts';
import type { World } from '../world.ts';

const BUILT_IN_GROUP = /^(apps|batch|policy|autoscaling|extensions|)$|(^|\.)k8s\.io$|^stowage\.dev$/;
/** Custom resources that are known to configure something, and to make no pods. */
const CONFIGURATION =
  /(Monitor|Rule|Probe|Config|Certificate|Issuer|Route|Policy|Secret|SecretStore|Middleware|VirtualService|Authentication|Dashboard|NodeClass|NodeClaim|Image)$/;

export function isUnknownCustomResource(object: KubeObject): boolean {
  return !kindInfo(kindOf(object)) && !BUILT_IN_GROUP.test(groupOf(object.apiVersion));
}

const SIMULATED_OWNERS = new Set(['ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'Deployment', 'Pod']);

/** Whether the pod has a controller that the simulation does not run, and so is never made again there. */
export function hasUnknownController(world: World, pod: Pod): boolean {
  const reference = controllerOf(pod);
  if (!reference || reference.kind === 'Node') return false;
  return !SIMULATED_OWNERS.has(kindOf(reference)) || !findController(world.view, pod);
}

function about(object: KubeObject, message: string): NotModelled {
  return { namespace: object.metadata.namespace, object: referenceTo(object), message };
}

/** What the input holds that could change an answer, and that the simulation leaves out. */
export function gapsOf(inputs: Inputs, world: World): NotModelled[] {
  const objects = [...inputs.existing, ...inputs.applied];
  const strangers = new Map<string, NotModelled>();
  const gaps: NotModelled[] = [];
  for (const object of objects) {
    if (object.kind === 'Pod') {
      const owner = controllerOf(object);
      if (!owner || !isActive(object as Pod) || !hasUnknownController(world, object as Pod)) continue;
      const { namespace } = object.metadata;
      const name = `${owner.kind.toLowerCase()}/${owner.name}`;
      strangers.set(`${namespace} ${name}`, {
        namespace,
        object: name,
        message: 'this controller is not simulated: its pods stay as they are, and are not made again',
      });
    } else if (object.kind === 'ReplicationController') {
      gaps.push(about(object, 'ReplicationControllers make no pods here; a Deployment would'));
    } else if (object.kind === 'VerticalPodAutoscaler' || object.kind === 'ScaledObject') {
      gaps.push(about(object, 'this autoscaler does not run, so requests and replicas stay as written'));
    } else if (isUnknownCustomResource(object) && !CONFIGURATION.test(object.kind)) {
      gaps.push(about(object, 'a custom resource; any pods that its controller would make are left out'));
    } else {
      const gap = batchGap(object) ?? hpaGap(object, world.view) ?? knativeGap(object, world);
      if (gap) gaps.push(about(object, gap));
    }
  }
  return [
    ...(inputs.notModelled ?? []),
    ...schedulingGaps(world.cluster, objects),
    ...autoscalerGaps(world),
    ...gaps,
    ...strangers.values(),
  ];
}
