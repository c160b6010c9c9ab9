import { sumOf } from '../../../collections/lists.ts';
import { nearMiss } from '../../../collections/near-miss.ts';
import { milliValue } from '../../../kube/quantity.ts';
import type {
  Container,
  ContainerPort,
  Pod,
  PodSpec,
  PodTemplate,
  Resources,
  Volume,
} from '../../../kube/types/index.ts';
import type { Check } from '../check.ts';
import { placeholderIn } from '../suggestions.ts';
import {
  atLeast,
  between,
  checkAmounts,
  checkLabelKey,
  checkLabels,
  checkObjectName,
  eachRepeat,
  oneOf,
  type Rules,
} from './common.ts';

const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const LAST_PORT = 65535;

/** The kubelet hands these out whole, so none can be overcommitted. */
function isExtended(resource: string): boolean {
  return resource.includes('/') && !resource.includes('kubernetes.io/');
}

function checkUncommonResource(resources: Resources, list: 'requests' | 'limits', name: string, check: Check): void {
  const path = [list, name];
  const isHugePages = name.startsWith('hugepages-');
  if (!name.includes('/') && !isHugePages) {
    const meant = name === 'mem' ? 'memory' : name === 'gpu' ? 'nvidia.com/gpu' : nearMiss(name, STANDARD_RESOURCES);
    const advice = meant
      ? `Did you mean ${meant}?`
      : 'Use cpu, memory, ephemeral-storage, or a full name such as nvidia.com/gpu.';
    check.refuse(path, 'is no resource that a container can ask for', advice);
    return;
  }
  checkLabelKey(name, path, check);
  if (!isExtended(name) && !isHugePages) return;
  const [amount, limit] = [milliValue(resources[list]?.[name] ?? 0), resources.limits?.[name]];
  if (amount % 1000 > 0) check.refuse(path, 'must be a whole number', 'A device cannot be split: round it up.');
  if (limit === undefined || amount < milliValue(limit))
    check.refuse(path, 'needs a limit of the same amount', `Set limits.${name}; the request may then be left out.`);
}

function checkResources(resources: Resources, check: Check): void {
  if (check.accepted || check.path[0] === 'status') return;
  for (const list of ['requests', 'limits'] as const) {
    checkAmounts(resources, [list], check);
    for (const name in resources[list])
      if (!STANDARD_RESOURCES.includes(name)) checkUncommonResource(resources, list, name, check);
  }
  for (const name in resources.limits) {
    const [request, limit] = [resources.requests?.[name], resources.limits[name]];
    if (request !== undefined && limit !== undefined && milliValue(request) > milliValue(limit))
      check.refuse(
        ['requests', name],
        `is ${request}, more than its limit of ${limit}`,
        'Lower the request, or raise the limit.',
      );
  }
}

function checkPodResources({ requests = {}, limits }: Resources, containers: readonly Container[], check: Check): void {
  for (const name in { ...requests, ...limits })
    if (!/^(?:cpu|memory|hugepages-.*)$/.test(name))
      check.refuse(
        ['resources'],
        `cannot hold ${name}: only cpu, memory and huge pages are set for a whole pod`,
        'Move it to a container.',
      );
  for (const [name, request] of Object.entries(requests))
    if (milliValue(request) < sumOf(containers, ({ resources }) => milliValue(resources?.requests?.[name] ?? 0)))
      check.refuse(['resources', 'requests', name], 'is less than the containers request together', 'Raise it.');
}

function checkHostPorts({ containers, hostNetwork }: PodSpec, check: Check): void {
  if (!containers.some(({ ports }) => ports)) return;
  const all = containers.flatMap(({ ports = [] }, container) =>
    ports.map((port, index) => ({ ...port, path: ['containers', container, 'ports', index, 'hostPort'] })),
  );
  for (const { hostPort, containerPort, path } of hostNetwork ? all : [])
    if (hostPort && hostPort !== containerPort)
      check.refuse(path, 'must equal containerPort when hostNetwork is true', 'Remove it, or make the two equal.');
  eachRepeat(
    all,
    ({ hostPort, hostIP = '', protocol }) => (hostPort ? `${hostIP}/${protocol || 'TCP'}/${hostPort}` : undefined),
    ({ path, hostPort }) =>
      check.refuse(path, `uses ${hostPort} a second time`, 'Give each host port to one container.'),
  );
}

function checkRepeats(spec: PodSpec, check: Check): void {
  const { containers, initContainers = [] } = spec;
  const byName = ({ name }: { name: string }): string => name;
  const rename = (field: string, index: number): void =>
    check.refuse([field, index, 'name'], 'is used twice', 'Give each its own name.');
  eachRepeat(initContainers.length > 0 ? [...containers, ...initContainers] : containers, byName, (_, index) =>
    index < containers.length ? rename('containers', index) : rename('initContainers', index - containers.length),
  );
  eachRepeat(spec.volumes, byName, (_, index) => rename('volumes', index));
  eachRepeat(spec.schedulingGates, byName, (_, index) => rename('schedulingGates', index));
  eachRepeat(
    spec.topologySpreadConstraints,
    ({ topologyKey, whenUnsatisfiable }) => `${topologyKey} ${whenUnsatisfiable}`,
    (_, index) =>
      check.refuse(
        ['topologySpreadConstraints', index],
        'repeats the topologyKey and whenUnsatisfiable of an earlier one',
        'Merge the two.',
      ),
  );
}

function checkPodSpec(spec: PodSpec, check: Check): void {
  if (!check.require(spec, 'containers') || check.accepted) return;
  checkLabels(spec.nodeSelector, 'nodeSelector', check);
  checkObjectName(spec.priorityClassName, ['priorityClassName'], check);
  checkObjectName(spec.runtimeClassName, ['runtimeClassName'], check);
  // Nodes' names are taken as they come, and so is a reference to one.
  if (placeholderIn(spec.nodeName)) checkObjectName(spec.nodeName, ['nodeName'], check);
  oneOf(spec, 'restartPolicy', ['Always', 'OnFailure', 'Never'], check);
  oneOf(spec, 'preemptionPolicy', ['PreemptLowerPriority', 'Never'], check);
  atLeast(spec, 'activeDeadlineSeconds', 1, check);
  if (spec.resources) checkPodResources(spec.resources, spec.containers, check);
  checkHostPorts(spec, check);
  checkRepeats(spec, check);
}

/** Knative names the container itself. */
function isKnative({ object }: Check): boolean {
  return object.apiVersion.startsWith('serving.knative.dev/');
}

export const POD_RULES: Rules = {
  'core.v1.Pod'(pod: Pod, check: Check): void {
    if (check.require(pod, 'spec') && pod.spec.nodeName && pod.spec.schedulingGates?.length)
      check.refuse(['spec', 'nodeName'], 'cannot be set while the pod has schedulingGates', 'Remove one of the two.');
  },
  'core.v1.PodTemplateSpec'(template: PodTemplate, check: Check): void {
    check.require(template, 'spec');
  },
  'core.v1.PodSpec': checkPodSpec,
  'core.v1.ResourceRequirements': checkResources,
  'core.v1.Container'(container: Container, check: Check): void {
    if (!isKnative(check) && check.require(container, 'name') && /[${]/.test(container.name))
      checkObjectName(container.name, ['name'], check);
    if (!container.image)
      check.warn(['image'], 'is missing, so the API server would refuse it', 'Is the file complete?');
    oneOf(container, 'restartPolicy', ['Always', 'OnFailure', 'Never'], check);
  },
  'core.v1.ContainerPort'(port: ContainerPort, check: Check): void {
    if (!isKnative(check) && check.require(port, 'containerPort'))
      between(port, 'containerPort', [1, LAST_PORT], check);
    between(port, 'hostPort', [0, LAST_PORT], check);
    oneOf(port, 'protocol', ['TCP', 'UDP', 'SCTP'], check);
  },
  'core.v1.PodSchedulingGate'(gate: { name: string }, check: Check): void {
    if (check.require(gate, 'name')) checkLabelKey(gate.name, ['name'], check);
  },
  'core.v1.PodOS'(os: { name: string }, check: Check): void {
    if (check.require(os, 'name')) oneOf(os, 'name', ['linux', 'windows'], check);
  },
  'core.v1.Volume'(volume: Volume, check: Check): void {
    check.require(volume, 'name');
  },
  'core.v1.PersistentVolumeClaimVolumeSource'(source: { claimName: string }, check: Check): void {
    // The API server takes any text here, but no claim can have a placeholder's name.
    if (check.require(source, 'claimName') && placeholderIn(source.claimName))
      checkObjectName(source.claimName, ['claimName'], check);
  },
};
