import type { Features } from '../../kube/features.ts';
import { isEqual } from '../../kube/json.ts';
import { isDeleting, type Key, keyOf, namespaceOf } from '../../kube/objects.ts';
import { DEFAULT_PLATFORM } from '../../kube/platform.ts';
import { claimNamesOf } from '../../kube/pods.ts';
import { formatAmount } from '../../kube/quantity.ts';
import {
  type Amounts,
  containerRequests,
  hasReportedResources,
  heldRequests,
  isSidecar,
  totalRequests,
} from '../../kube/requests.ts';
import type { Affinity, Container, ContainerPort, Labels, Pod, PodSpec, ResourceList } from '../../kube/types/index.ts';
import { memoizeRuns, shortKey } from './memo.ts';
import { type AffinityTerm, affinityTerms } from './terms.ts';

export interface Demand {
  /** Equal keys mean equal amounts. */
  readonly key: string;
  readonly requests: Amounts;
  /** For scoring, a container with no request counts as 100m and 200Mi. */
  readonly scoredCpu: number;
  readonly scoredMemory: number;
  readonly hostPorts: readonly ContainerPort[];
}

/** What the scheduler needs of a pod. It leaves the status out, so that it outlives most updates. */
export interface PodInfo {
  readonly key: Key;
  readonly namespace: string;
  readonly labels: Labels | undefined;
  readonly terminating: boolean;
  readonly spec: PodSpec;
  readonly demand: Demand;
  readonly terms: readonly AffinityTerm[];
  readonly claims: readonly string[];
}

const NONE: readonly never[] = [];
const ASSUMED = { cpu: '100m', memory: '200Mi' };

function hostPortsOf(spec: PodSpec): readonly ContainerPort[] {
  const containers = spec.initContainers
    ? [...spec.initContainers.filter(isSidecar), ...spec.containers]
    : spec.containers;
  if (!containers.some(({ ports }) => ports)) return NONE;
  return containers
    .flatMap(({ ports = [] }) => ports)
    .map((port) => (spec.hostNetwork && !port.hostPort ? { ...port, hostPort: port.containerPort } : port))
    .filter(({ hostPort }) => hostPort);
}

export function demandOf(
  spec: PodSpec,
  listOf: (container: Container) => ResourceList | undefined = containerRequests,
): Demand {
  const requests = totalRequests(spec, listOf);
  const isSilent = (container: Container): boolean => {
    const list = listOf(container);
    return list?.cpu === undefined || list.memory === undefined;
  };
  const scored =
    spec.containers.some(isSilent) || spec.initContainers?.some(isSilent)
      ? totalRequests(spec, (container) => ({ ...ASSUMED, ...listOf(container) }))
      : requests;
  // With pod-level requests, only a resource that nothing in the pod asks for is assumed.
  const figure = (name: string): number =>
    (spec.resources?.requests && requests.has(name) ? requests : scored).get(name) ?? 0;
  const scoredCpu = figure('cpu');
  const scoredMemory = figure('memory');
  let key = `${scoredCpu} ${scoredMemory}`;
  for (const [name, amount] of requests) key += ` ${name} ${amount}`;
  return { key: shortKey(key), requests, scoredCpu, scoredMemory, hostPorts: hostPortsOf(spec) };
}

function demandAlike(a: readonly Container[] | undefined, b: readonly Container[] | undefined): boolean {
  if (a === b) return true;
  if (!a || !b || a.length !== b.length) return false;
  return a.every(({ resources, ports, restartPolicy }, i) => {
    const other = b[i] as Container;
    return isEqual(resources, other.resources) && isEqual(ports, other.ports) && restartPolicy === other.restartPolicy;
  });
}

const sharedDemand = memoizeRuns(
  (spec: PodSpec) => spec.containers,
  (a, b) =>
    demandAlike(a.containers, b.containers) &&
    demandAlike(a.initContainers, b.initContainers) &&
    a.hostNetwork === b.hostNetwork &&
    isEqual(a.overhead, b.overhead) &&
    isEqual(a.resources, b.resources),
  (spec) => demandOf(spec),
);

const sharedTerms = memoizeRuns(
  ({ affinity }: { affinity: Affinity; namespace: string; overmatches: boolean }) => affinity,
  (a, b) =>
    a.namespace === b.namespace &&
    a.overmatches === b.overmatches &&
    isEqual(a.affinity.podAffinity, b.affinity.podAffinity) &&
    isEqual(a.affinity.podAntiAffinity, b.affinity.podAntiAffinity),
  ({ affinity, namespace, overmatches }) => affinityTerms(affinity, namespace, overmatches),
);

/** What 1.31 scores a bound pod at: the larger of its containers and its start-up, as if no sidecar ran beside the former. */
function scoredApart({
  containers,
  initContainers = [],
  overhead,
}: PodSpec): Pick<Demand, 'scoredCpu' | 'scoredMemory'> {
  const stages = initContainers.map((container, i) => {
    const running = [...initContainers.slice(0, i).filter(isSidecar), container];
    const requests = [...totalRequests({ containers: running }, containerRequests)].map(([name, amount]) => [
      name,
      formatAmount(name, amount),
    ]);
    return { name: container.name, resources: { requests: Object.fromEntries(requests) } };
  });
  const { scoredCpu, scoredMemory } = demandOf({ containers, initContainers: stages, overhead });
  return { scoredCpu, scoredMemory };
}

function overlookingSidecars(demand: Demand, spec: PodSpec, { sidecarScores }: Features): Demand {
  const hostPorts = hostPortsOf({ ...spec, initContainers: undefined });
  return { ...demand, hostPorts, ...(!sidecarScores && spec.nodeName && scoredApart(spec)) };
}

function demandUnder(pod: Pod, features: Features): Demand {
  const { spec } = pod;
  const demand =
    features.inPlaceResize && hasReportedResources(pod)
      ? demandOf(spec, (container) => heldRequests(pod, container))
      : sharedDemand(spec);
  return features.sidecarPorts || !spec.initContainers?.some(isSidecar)
    ? demand
    : overlookingSidecars(demand, spec, features);
}

export function podInfo(pod: Pod, features = DEFAULT_PLATFORM.features): PodInfo {
  const { spec } = pod;
  const namespace = namespaceOf(pod);
  return {
    key: keyOf(pod),
    namespace,
    labels: pod.metadata.labels,
    terminating: isDeleting(pod),
    spec,
    demand: demandUnder(pod, features),
    terms: spec.affinity
      ? sharedTerms({ affinity: spec.affinity, namespace, overmatches: features.overmatchesNamespaces })
      : NONE,
    claims: spec.volumes ? claimNamesOf(pod) : NONE,
  };
}

/** Whether an update leaves the pod's `PodInfo` as it is. */
export function hasSameInfo(before: Pod, after: Pod): boolean {
  return (
    before.spec === after.spec &&
    before.metadata.labels === after.metadata.labels &&
    isDeleting(before) === isDeleting(after) &&
    (before.status === after.status || !(hasReportedResources(before) || hasReportedResources(after)))
  );
}
