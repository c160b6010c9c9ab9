import { sumOf } from '../../collections/lists.ts';
import { withFields } from '../../kube/json.ts';
import { isActive, podOf } from '../../kube/pods.ts';
import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import { isDrainable } from '../operations/drain.ts';
import type { World } from '../world.ts';
import { autoscalerOf } from './autoscalers.ts';
import type { ClusterSimulation } from './cluster-simulation.ts';
import { isExpendable } from './expansion.ts';

const PREFIX = 'cluster-autoscaler.kubernetes.io/';
const GPU = 'nvidia.com/gpu';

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
export function exemptionOf(group: NodeGroup, { metadata }: Node): string | undefined {
  const annotation = autoscalerOf(group).exemption;
  return metadata.annotations?.[annotation] === 'true' ? annotation : undefined;
}

export function blockerOf(world: World, group: NodeGroup, pod: Pod): Blocker | undefined {
  return autoscalerOf(group).blockerOf(world, pod);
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
