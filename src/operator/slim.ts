import { isJsonObject, type JsonObject, valueAt } from '../kube/json.ts';
import type { Container, KubeObject, Node, Pod, PodSpec, ReplicaSet, Volume } from '../kube/types/index.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Volumes that hold configuration, and that no rule of placement looks into. Every pod has a projected one. */
const CONFIGURATION_SOURCES = ['projected', 'configMap', 'secret', 'downwardAPI'];

const POD_SPEC_LISTS = ['containers', 'initContainers', 'volumes'];

/** The lists whose items lose fields here. A merge patch replaces a list whole, so none may name one of these. */
const SLIMMED_LISTS: readonly (readonly string[])[] = [
  ...POD_SPEC_LISTS.map((list) => ['spec', list]),
  ...POD_SPEC_LISTS.map((list) => ['spec', 'template', 'spec', list]),
  ['status', 'containerStatuses'],
  ['status', 'initContainerStatuses'],
];

function slimContainer({ name, image, resources, ports, restartPolicy }: Container): Container {
  return { name, image, resources, ports, restartPolicy };
}

function slimVolume(volume: Volume): Volume {
  const source = CONFIGURATION_SOURCES.find((key) => key in volume);
  return source ? { name: volume.name, [source]: {} } : volume;
}

function slimPodSpec(spec: PodSpec): PodSpec {
  return {
    ...spec,
    containers: spec.containers.map(slimContainer),
    initContainers: spec.initContainers?.map(slimContainer),
    ephemeralContainers: undefined,
    volumes: spec.volumes?.map(slimVolume),
  };
}

function slimPod(pod: Pod): Pod {
  const [containerStatuses, initContainerStatuses] = [
    pod.status?.containerStatuses,
    pod.status?.initContainerStatuses,
  ].map((statuses) =>
    statuses?.map(({ name, ready, restartCount, state, resources, allocatedResources }) => {
      return { name, ready, restartCount, state, resources, allocatedResources };
    }),
  );
  return { ...pod, spec: slimPodSpec(pod.spec), status: { ...pod.status, containerStatuses, initContainerStatuses } };
}

function slimNode(node: Node): Node {
  // Images only sway scores, and the operator asks the scheduler where a pod fits, not where it fits best.
  return { ...node, status: { ...node.status, images: undefined } };
}

function slimWorkload(workload: ReplicaSet): ReplicaSet {
  const { template } = workload.spec;
  return { ...workload, spec: { ...workload.spec, template: { ...template, spec: slimPodSpec(template.spec) } } };
}

/** Stage pods are cut from gated pods and templates with init containers. In its own namespace the operator writes specs. */
function isKeptWhole(object: KubeObject, operatorNamespace: string): boolean {
  return (
    object.metadata.namespace === operatorNamespace ||
    valueAt(object, ['spec', 'schedulingGates']) !== undefined ||
    valueAt(object, ['spec', 'template', 'spec', 'initContainers']) !== undefined
  );
}

/** The object without the bulk that neither the policies nor the scheduler read. */
export function slim(object: KubeObject, operatorNamespace: string): KubeObject {
  const { managedFields: _, ...metadata } = object.metadata;
  if (metadata.annotations?.[LAST_APPLIED] !== undefined) {
    const { [LAST_APPLIED]: _applied, ...annotations } = metadata.annotations;
    metadata.annotations = annotations;
  }
  const lighter = { ...object, metadata };
  if (isKeptWhole(object, operatorNamespace)) return lighter;
  if (object.kind === 'Pod') return slimPod(lighter as Pod);
  if (object.kind === 'Node') return slimNode(lighter);
  return isJsonObject(valueAt(object, ['spec', 'template', 'spec'])) ? slimWorkload(lighter as ReplicaSet) : lighter;
}

/** The field, if any, at which this patch of a cached object would erase what `slim` left out. */
export function lossyField(cached: KubeObject, patch: JsonObject, operatorNamespace: string): string | undefined {
  if (isKeptWhole(cached, operatorNamespace)) return undefined;
  return SLIMMED_LISTS.find((path) => valueAt(patch, path) !== undefined)?.join('.');
}
