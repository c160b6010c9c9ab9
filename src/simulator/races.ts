// A real cluster does not take things in the order of the files. Helm, Argo CD and Flux each apply in their own order,
// the controllers and the scheduler run meanwhile, and kubectl sends all of a drain's evictions at once. With the
// setting `races`, the seed decides those orders. It does so without looking at any name or at the order of the
// documents, so that renaming a workload or moving it to another file leaves the outcome as it was.
import { compareText, groupBy, memoize } from '../collections/lists.ts';
import { chance } from '../collections/random.ts';
import { isKind } from '../kube/kinds.ts';
import { zoneOf } from '../kube/nodes.ts';
import { controllerOf, identityOf, keyOf } from '../kube/objects.ts';
import { podRequests } from '../kube/requests.ts';
import type { KubeObject, Pod, PodSpec } from '../kube/types/index.ts';
import { podTemplateOf, wantedReplicas, workloadKind } from '../workloads/index.ts';
import { Slot } from './memory.ts';
import type { World } from './world.ts';

/** How many ties have been broken for the pods of each shape. */
const TIES_BROKEN = new Slot<number>();

/** What the scheduler reads of a pod, less the labels and names by which it refers to other objects. */
const shapeOfPod = memoize((spec: PodSpec): string => {
  const { nodeSelector, tolerations, affinity, topologySpreadConstraints, priorityClassName } = spec;
  const hostPorts = spec.containers.flatMap(({ ports = [] }) => ports.flatMap(({ hostPort }) => hostPort ?? []));
  const rules = [nodeSelector, tolerations, affinity, topologySpreadConstraints, priorityClassName, hostPorts];
  return JSON.stringify([[...podRequests(spec)].sort(), rules], (key, value) =>
    key === 'labelSelector' || key === 'matchFields' ? undefined : value,
  );
});

function shapeOf(object: KubeObject): string {
  if (isKind(object, 'Node')) return JSON.stringify([zoneOf(object), object.status?.allocatable, object.spec?.taints]);
  const spec = podTemplateOf(object)?.spec;
  const limits = workloadKind(object)?.rollout?.limits(object);
  return spec ? JSON.stringify([wantedReplicas(object), limits, shapeOfPod(spec)]) : '';
}

/** Manifests by kind and shape, and by name only where those are equal. What was read from a cluster keeps its order. */
export function inFixedOrder(objects: readonly KubeObject[]): KubeObject[] {
  const byOrigin = groupBy(objects, ({ metadata }) => metadata.uid === undefined);
  const manifests = (byOrigin.get(true) ?? [])
    .map((object) => ({ object, rank: `${object.kind} ${shapeOf(object)} ${identityOf(object)}` }))
    .sort((a, b) => compareText(a.rank, b.rank));
  return [...manifests.map(({ object }) => object), ...(byOrigin.get(false) ?? [])];
}

/** Each item draws its place by its shape, so one more item does not change the order of the others. */
function shuffled<T extends KubeObject>(world: World, items: readonly T[], occasion: string): T[] {
  const byShape = [...groupBy(items, shapeOf)];
  return world.draw(({ seed }) =>
    byShape
      .flatMap(([shape, alike]) => alike.map((item, i) => ({ item, place: chance(seed, `${occasion} ${i} ${shape}`) })))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item),
  );
}

function hasRaces(world: World): boolean {
  return world.draw(({ races }) => races !== undefined);
}

/** Every tool applies what workloads refer to before the workloads themselves. */
export function inArrivalOrder(world: World, objects: readonly KubeObject[]): readonly KubeObject[] {
  if (!hasRaces(world)) return objects;
  const byRole = groupBy(objects, (object) => workloadKind(object) !== undefined);
  return [...(byRole.get(false) ?? []), ...shuffled(world, byRole.get(true) ?? [], 'arrival')];
}

/**
 * Controllers work side by side, and each makes its pods a few at a time, so the pods of workloads that were applied
 * together reach the scheduler in turns. It binds each before the next is there, and so priorities do not sort them.
 */
export function inCreationOrder(world: World, pods: readonly Pod[]): Pod[] {
  const byController = [...groupBy(pods, (pod) => controllerOf(pod)?.uid ?? keyOf(pod)).values()];
  return world.draw(({ seed }) =>
    byController
      .flatMap((siblings, position) => {
        let time = chance(seed, `start of controller ${position}`);
        return siblings.map((pod, i) => {
          time += chance(seed, `creation of pod ${i} by controller ${position}`);
          return { pod, time };
        });
      })
      .sort((a, b) => a.time - b.time)
      .map(({ pod }) => pod),
  );
}

export function inEvictionOrder(world: World, pods: readonly Pod[]): readonly Pod[] {
  return hasRaces(world) ? shuffled(world, pods, `eviction of ${pods.length}`) : pods;
}

/** What, beside the seed, decides a tie between the best nodes for this pod. */
export function tieOccasion(world: World, pod: Pod): string {
  if (!hasRaces(world)) return keyOf(pod);
  const [broken, shape] = [world.memory(TIES_BROKEN), shapeOfPod(pod.spec)];
  const count = broken.get(shape) ?? 0;
  broken.set(shape, count + 1);
  return `${count} ${shape}`;
}
