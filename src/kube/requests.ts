import { milliValue } from './quantity.ts';
import type { Container, ContainerStatus, Pod, PodSpec, ResourceList } from './types/index.ts';

/** Resource name to amount, in the units of `amountOf`. */
export type Amounts = ReadonlyMap<string, number>;

/** Kubernetes adds quantities exactly and rounds last, so sums are kept in thousandths. */
type Thousandths = Map<string, number>;

export function isSidecar(container: Container): boolean {
  return container.restartPolicy === 'Always';
}

/** The resources that `spec.resources` can set for a whole pod. */
export function isPodLevelResource(resource: string): boolean {
  return resource === 'cpu' || resource === 'memory' || resource.startsWith('hugepages-');
}

function add(sum: Thousandths, list: ResourceList | undefined): Thousandths {
  for (const name in list) sum.set(name, (sum.get(name) ?? 0) + milliValue(list[name] ?? 0));
  return sum;
}

/** The most that the containers need at one time: init containers run in turn, beside the sidecars started so far. */
export function peakThousandths(
  spec: PodSpec,
  listOf: (container: Container) => ResourceList | undefined,
): Thousandths {
  const peak: Thousandths = new Map();
  for (const container of spec.containers) add(peak, listOf(container));
  if (!spec.initContainers) return peak;
  const sidecars: Thousandths = new Map();
  for (const container of spec.initContainers) if (isSidecar(container)) add(peak, listOf(container));
  for (const container of spec.initContainers) {
    const running = add(isSidecar(container) ? sidecars : new Map(sidecars), listOf(container));
    for (const [name, amount] of running) peak.set(name, Math.max(amount, peak.get(name) ?? 0));
  }
  return peak;
}

function overrideWith(sum: Thousandths, podLevel: ResourceList | undefined): Thousandths {
  for (const name in podLevel) if (isPodLevelResource(name)) sum.set(name, milliValue(podLevel[name] ?? 0));
  return sum;
}

function rounded(sum: Thousandths): Amounts {
  for (const [name, amount] of sum) if (name !== 'cpu') sum.set(name, Math.ceil(amount / 1000));
  return sum;
}

/** A limit with no request is also the request, whether or not the API server has written that down yet. */
export function containerRequests({ resources }: Container): ResourceList | undefined {
  for (const name in resources?.limits) {
    if (resources.requests?.[name] === undefined) return { ...resources.limits, ...resources.requests };
  }
  return resources?.requests;
}

/** A pod's requests, given what each container is taken to request. */
export function totalRequests(spec: PodSpec, listOf: (container: Container) => ResourceList | undefined): Amounts {
  return rounded(add(overrideWith(peakThousandths(spec, listOf), spec.resources?.requests), spec.overhead));
}

/** What the pod takes of a node: containers, init containers and sidecars, or the pod-level figure; plus overhead. */
export const podRequests: (spec: PodSpec) => Amounts = memoizeByResources((spec) =>
  totalRequests(spec, containerRequests),
);

function reportsResources(status: ContainerStatus): boolean {
  return status.resources !== undefined;
}

/** Whether the kubelet reports what the containers hold, which differs from the spec during an in-place resize. */
export function hasReportedResources({ status }: Pod): boolean {
  return Boolean(
    status?.containerStatuses?.some(reportsResources) || status?.initContainerStatuses?.some(reportsResources),
  );
}

/** What a running container holds: the larger of what it asks for and what it has, unless the resize was refused. */
export function heldRequests({ spec, status }: Pod, container: Container): ResourceList | undefined {
  const wanted = containerRequests(container);
  const isOwn = ({ name }: ContainerStatus): boolean => name === container.name;
  const reported = status?.containerStatuses?.find(isOwn) ?? status?.initContainerStatuses?.find(isOwn);
  if (!reported?.resources || (spec.initContainers?.includes(container) && !isSidecar(container))) return wanted;
  const refused = status?.conditions?.some(
    ({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible',
  );
  const held: ResourceList = {};
  for (const list of [refused ? undefined : wanted, reported.resources.requests, reported.allocatedResources]) {
    for (const [name, quantity] of Object.entries(list ?? {})) {
      if (milliValue(quantity) >= milliValue(held[name] ?? 0)) held[name] = quantity;
    }
  }
  return held;
}

/** Remembers a function of a spec's resources across the pods of one template, which share their containers. */
export function memoizeByResources<R>(compute: (spec: PodSpec) => R): (spec: PodSpec) => R {
  const results = new WeakMap<Container[], { spec: PodSpec; result: R }>();
  return (spec) => {
    const known = results.get(spec.containers);
    if (
      known &&
      known.spec.initContainers === spec.initContainers &&
      known.spec.overhead === spec.overhead &&
      known.spec.resources === spec.resources
    ) {
      return known.result;
    }
    const result = compute(spec);
    results.set(spec.containers, { spec, result });
    return result;
  };
}
