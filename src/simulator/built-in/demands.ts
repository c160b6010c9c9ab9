// What the input asks of the nodes that it runs on, in the form in which fit.ts can meet it.
import { groupBy, unique } from '../../collections/lists.ts';
import { isKind } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { isDaemonPod, isFinished } from '../../kube/pods.ts';
import { type Amounts, podRequests } from '../../kube/requests.ts';
import { requirementsOf } from '../../kube/selectors.ts';
import type { KubeObject, NodeSelectorTerm, Pod, PodSpec, Requirement, Toleration } from '../../kube/types/index.ts';
import { podTemplateOf, roleOf } from '../../workloads/index.ts';

interface TopologyKey {
  readonly key: string;
  readonly minDomains?: number;
}

export interface Demand {
  /** A node must meet all the requirements of one of these alternatives. */
  readonly terms: readonly (readonly Requirement[])[];
  readonly tolerations?: readonly Toleration[];
  readonly requests?: Amounts;
  /** The topology keys of its rules, which every node should have. */
  readonly topologyKeys?: readonly TopologyKey[];
  /** Set for a daemon, which takes its requests and these ports of every node that it selects. */
  readonly daemonPorts?: readonly number[];
}

function onHost(name: string): Requirement {
  return { key: HOSTNAME_LABEL, operator: 'In', values: [name] };
}

/** A built-in node's name is also its hostname, so a term about either is met in the same way. */
function alternativesOf(terms: readonly NodeSelectorTerm[] | undefined): Requirement[][] {
  return (terms ?? [{}]).map(({ matchExpressions = [], matchFields = [] }) => [
    ...matchExpressions,
    ...matchFields.map((field) => ({ ...field, key: HOSTNAME_LABEL })),
  ]);
}

export function termsOf({ nodeSelector, nodeName, affinity }: PodSpec): Requirement[][] {
  const always = [...requirementsOf({ matchLabels: nodeSelector }), ...(nodeName ? [onHost(nodeName)] : [])];
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return alternativesOf(required?.nodeSelectorTerms).map((term) => [...always, ...term]);
}

export function hardTopologyKeys({ affinity, topologySpreadConstraints = [] }: PodSpec): TopologyKey[] {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap(
    (side) => side?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
  );
  return [
    ...terms.map(({ topologyKey }) => ({ key: topologyKey })),
    ...topologySpreadConstraints
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
      .map(({ topologyKey, minDomains }) => ({ key: topologyKey, minDomains })),
  ];
}

function softTopologyKeys({ affinity, topologySpreadConstraints = [] }: PodSpec): string[] {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap(
    (side) => side?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
  );
  return [...terms.map(({ podAffinityTerm }) => podAffinityTerm), ...topologySpreadConstraints].map(
    ({ topologyKey }) => topologyKey,
  );
}

export function hostPortsOf({ containers, hostNetwork }: PodSpec): number[] {
  return containers
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort, containerPort }) => hostPort || (hostNetwork && containerPort) || []);
}

function demandOf(spec: PodSpec, isDaemon = false): Demand {
  return {
    terms: termsOf(spec),
    tolerations: spec.tolerations,
    requests: podRequests(spec),
    topologyKeys: [...hardTopologyKeys(spec), ...softTopologyKeys(spec).map((key) => ({ key }))],
    daemonPorts: isDaemon ? hostPortsOf(spec) : undefined,
  };
}

/** A node that is known only by its pods has every label that they select, and room for all of them. */
function demandOfNode(name: string, pods: readonly Pod[]): Demand {
  const demands = pods.map(({ spec }) => demandOf(spec));
  const requests = new Map<string, number>([['pods', pods.length]]);
  for (const [resource, amount] of demands.flatMap((demand) => [...(demand.requests ?? [])]))
    requests.set(resource, (requests.get(resource) ?? 0) + amount);
  const requirements = demands.flatMap(({ terms: [first = []] }) => first.filter(({ key }) => key !== HOSTNAME_LABEL));
  return { terms: [[onHost(name), ...requirements]], requests };
}

function demandsOfObject(object: KubeObject): Demand[] {
  if (isKind(object, 'PersistentVolume')) {
    const terms = object.spec.nodeAffinity?.required?.nodeSelectorTerms;
    return terms ? [{ terms: alternativesOf(terms) }] : [];
  }
  if (isKind(object, 'StorageClass')) {
    const terms = object.allowedTopologies?.map(({ matchLabelExpressions = [] }) =>
      matchLabelExpressions.map((expression) => ({ ...expression, operator: 'In' })),
    );
    return terms?.length ? [{ terms }] : [];
  }
  const spec = podTemplateOf(object)?.spec;
  return spec ? [demandOf(spec, roleOf(object) === 'daemon')] : [];
}

/** The demands of manifests, and of the pods that a snapshot shows on nodes that it does not hold. */
export function demandsOf(objects: readonly KubeObject[]): Demand[] {
  const byNode = groupBy(objects, (object) => (isKind(object, 'Pod') ? object.spec.nodeName : undefined));
  return [...byNode].flatMap(([node, group]) =>
    node
      ? demandOfNode(
          node,
          (group as Pod[]).filter((pod) => !isFinished(pod)),
        )
      : group.flatMap(demandsOfObject),
  );
}

/** What pods ask for as they were admitted: with what a policy, a RuntimeClass or another controller has added. */
export function demandsOfPods(pods: readonly Pod[]): Demand[] {
  const specs = unique(pods.filter((pod) => !pod.spec.nodeName && !isDaemonPod(pod)).map(({ spec }) => spec));
  return specs.map((spec) => demandOf(spec));
}
