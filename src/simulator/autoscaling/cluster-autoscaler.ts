import { controllerOf } from '../../kube/objects.ts';
import { HOUR, parseTimestamp } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { World } from '../world.ts';
import type { Autoscaler } from './autoscaler.ts';
import { budgetBlocker } from './budget-blocker.ts';
import type { Blocker } from './removability.ts';

const PREFIX = 'cluster-autoscaler.kubernetes.io/';
const KNOWN_CONTROLLERS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job'];
const SYSTEM_POD_PATIENCE = HOUR;

function autoscalerBlocker(world: World, pod: Pod): Blocker | undefined {
  const { annotations, namespace, creationTimestamp } = pod.metadata;
  const { skipNodesWithSystemPods, skipNodesWithLocalStorage } = world.settings.cluster;
  const safe = annotations?.[`${PREFIX}safe-to-evict`];
  if (safe === 'true') return undefined;
  if (safe === 'false') return { pod, kind: 'annotation', why: 'is annotated safe-to-evict: "false"' };
  const controller = controllerOf(pod)?.kind;
  if (!controller) return { pod, kind: 'controller', why: 'has no controller' };
  if (!KNOWN_CONTROLLERS.includes(controller))
    return { pod, kind: 'controller', why: `is controlled by a ${controller}, which the autoscaler does not know` };
  const dispensable = annotations?.[`${PREFIX}safe-to-evict-local-volumes`]?.split(',') ?? [];
  const local = pod.spec.volumes?.find(
    ({ name, hostPath, emptyDir }) =>
      (hostPath || (emptyDir && emptyDir.medium !== 'Memory')) && !dispensable.includes(name),
  );
  if (local && skipNodesWithLocalStorage)
    return {
      pod,
      kind: 'local-storage',
      why: `has local storage, the ${local.hostPath ? 'hostPath' : 'emptyDir'} volume ${local.name}`,
    };
  const until = (parseTimestamp(creationTimestamp) ?? 0) + SYSTEM_POD_PATIENCE;
  const isYoungSystemPod = skipNodesWithSystemPods && namespace === 'kube-system' && world.now < until;
  if (isYoungSystemPod && world.view.selecting('PodDisruptionBudget', pod).length === 0)
    return { pod, kind: 'system', why: 'is in kube-system, has no budget and is not an hour old', until };
  return budgetBlocker(world, pod);
}

export const clusterAutoscaler: Autoscaler = {
  name: 'the autoscaler',
  exemption: `${PREFIX}scale-down-disabled`,
  doomedTaint: 'ToBeDeletedByClusterAutoscaler',
  candidateTaint: 'DeletionCandidateOfClusterAutoscaler',
  isExpendable: ({ settings }, pod) => (pod.spec.priority ?? 0) < settings.cluster.expendablePodsPriorityCutoff,
  isTooFull: ({ settings }, utilization) => utilization >= settings.cluster.scaleDownUtilizationThreshold,
  blockerOf: autoscalerBlocker,
  mayDisrupt: () => true,
  unneededTime: ({ settings }) => settings.cluster.scaleDownUnneededTime,
  coolsDown: true,
  evictionPatience: ({ settings }) => settings.cluster.maxPodEvictionTime,
};
