import { sumOf } from '../../collections/lists.ts';
import { budgetStatus } from '../../control/budgets.ts';
import { withFields } from '../../kube/json.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isActive, podOf } from '../../kube/pods.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { HOUR, parseTimestamp } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import { isDrainable } from '../operations/drain.ts';
import type { World } from '../world.ts';
import type { ClusterSimulation } from './cluster-simulation.ts';
import { isExpendable } from './expansion.ts';

const PREFIX = 'cluster-autoscaler.kubernetes.io/';
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const GPU = 'nvidia.com/gpu';
const KNOWN_CONTROLLERS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job'];
const SYSTEM_POD_PATIENCE = HOUR;

/** Why an autoscaler will not evict a pod. */
export interface Blocker {
  readonly pod: Pod;
  readonly kind: 'annotation' | 'budget' | 'controller' | 'local-storage' | 'system';
  /** Said of the pod: `has no controller`. */
  readonly why: string;
  /** When it stops blocking by itself. */
  readonly until?: number;
}

/** The pods that would need another node. */
export function podsToMove(world: World, group: NodeGroup, pods: readonly Pod[]): Pod[] {
  return pods.filter(
    (pod) =>
      isActive(pod) &&
      isDrainable(pod) &&
      !isExpendable(world, group, pod) &&
      pod.metadata.annotations?.[`${PREFIX}daemonset-pod`] !== 'true',
  );
}

/** Requests over allocatable: the larger of CPU and memory, but on a node with GPUs only those count. */
export function utilizationOf(world: World, group: NodeGroup, { metadata, status }: Node): number {
  const requests = world.view
    .podsOn(metadata.name)
    .filter((pod) => isActive(pod) && !isExpendable(world, group, pod))
    .map(({ spec }) => podRequests(spec));
  const offered = (resource: string): number => amountOf(resource, status?.allocatable?.[resource] ?? 0);
  const share = (resource: string): number =>
    sumOf(requests, (amounts) => amounts.get(resource) ?? 0) / offered(resource) || 0;
  return offered(GPU) > 0 ? share(GPU) : Math.max(share('cpu'), share('memory'));
}

/** The annotation by which a node is exempt, if it has one. */
export function exemptionOf({ status }: NodeGroup, { metadata }: Node): string | undefined {
  const annotation = status?.karpenter ? DO_NOT_DISRUPT : `${PREFIX}scale-down-disabled`;
  return metadata.annotations?.[annotation] === 'true' ? annotation : undefined;
}

function budgetBlocker({ view }: World, pod: Pod): Blocker | undefined {
  const budgets = view.selecting('PodDisruptionBudget', pod);
  const spent = budgets.find((budget) => budgetStatus(view, budget).disruptionsAllowed === 0);
  if (spent)
    return { pod, kind: 'budget', why: `is under the budget ${spent.metadata.name}, which allows no disruption` };
  return budgets.length > 1
    ? { pod, kind: 'budget', why: 'is under two budgets, and so cannot be evicted' }
    : undefined;
}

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

export function blockerOf(world: World, group: NodeGroup, pod: Pod): Blocker | undefined {
  if (!group.status?.karpenter) return autoscalerBlocker(world, pod);
  return pod.metadata.annotations?.[DO_NOT_DISRUPT] === 'true'
    ? { pod, kind: 'annotation', why: `is annotated ${DO_NOT_DISRUPT}` }
    : budgetBlocker(world, pod);
}

/** Takes the node out of the simulation and finds its pods other nodes. If one finds none, it is returned and all is undone. */
export function moveOff(
  world: World,
  simulation: ClusterSimulation,
  group: NodeGroup,
  node: Node,
  isDestination: (node: string) => boolean,
): Pod | undefined {
  const undo = simulation.checkpoint();
  const pods = simulation.cluster.view.podsOn(node.metadata.name);
  for (const object of [...pods, node]) simulation.remove(object);
  const homeless = podsToMove(world, group, pods).find(
    (pod) =>
      pod.spec.nodeName &&
      simulation.place(
        podOf(pod.metadata, withFields(pod.spec, { nodeName: undefined }), pod.status),
        isDestination,
      ) === undefined,
  );
  if (homeless) undo();
  return homeless;
}
