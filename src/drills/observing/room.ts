import { amountOf } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { DEFAULT_ZONES, nextNodes } from '../../simulator/built-in/nodes.ts';
import type { BuiltInCluster } from '../../simulator/built-in/schema.ts';
import type { Plan } from '../../simulator/loading/plan.ts';
import type { World } from '../../simulator/world.ts';
import type { Observation } from '../drill.ts';

/** Whether a Pending pod would have a node if the built-in cluster were larger, or the nodes that suit it emptier. */
export function lacksOnlyRoom(world: World, pod: Pod, builtIn: BuiltInCluster): boolean {
  const larger = world.cluster.fork();
  for (const node of nextNodes(builtIn, (builtIn.zones ?? DEFAULT_ZONES).length)) larger.put(node);
  return larger.feasibleNodes(pod).length > 0 || isCrowdedOut(world, pod);
}

/** Whether the observation is of a pod for which the built-in cluster is too small. */
export function isForLackOfRoom({ trouble, trial }: Observation, { builtIn }: Plan): boolean {
  return (
    builtIn !== undefined && trouble?.kind === 'no-room' && lacksOnlyRoom(trial.world, trouble.pod, builtIn.cluster)
  );
}

/** Whether some node would take a Pending pod, were it not for what other pods have requested there. */
export function isCrowdedOut(world: World, pod: Pod): boolean {
  const fitsEmpty = (name: string, resource: string): boolean =>
    (podRequests(pod.spec).get(resource) ?? 0) <=
    amountOf(resource, world.view.get('Node', name)?.status?.allocatable?.[resource] ?? 0);
  return world.cluster
    .explain(pod)
    .nodes.some(
      ({ name, obstacles }) =>
        obstacles.length > 0 && obstacles.every(({ resource }) => resource !== undefined && fitsEmpty(name, resource)),
    );
}

/** Whether some node would take a Pending pod, were it not for where its disks are. */
export function isHeldByDisk(world: World, pod: Pod): boolean {
  return (
    (pod.spec.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim) ?? false) &&
    world.cluster
      .explain(pod)
      .nodes.some(
        ({ obstacles }) =>
          obstacles.length > 0 &&
          obstacles.every(({ plugin, everywhere }) => /^Volume(Binding|Zone)$/.test(plugin) && !everywhere),
      )
  );
}

/** For the drills that turn on what real nodes are like: their zones, taints or prices. */
export function whyNodesUnknown(_: KubeObject, { plan }: { plan: Plan }): string | undefined {
  return plan.builtIn?.isInferred ? "the cluster's Nodes are not in the input" : undefined;
}
