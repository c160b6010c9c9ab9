import { trimConfigMap } from './config-maps.ts';
import { isKind } from './kinds.ts';
import { controllerOf } from './objects.ts';
import { recordedFields, withRecordedFields } from './ownership.ts';
import type {
  AdmissionWebhook,
  Container,
  KubeEvent,
  KubeObject,
  Pod,
  PodSpec,
  WebhookConfiguration,
} from './types/index.ts';

// This file alone decides what the engine may read of a cluster's objects, whether they come from a live cluster, a
// file or the operator's watches. Code that starts to read one of the fields below must take it off its list.

/** Volumes that only bring configuration into a pod. Every pod has a projected one. */
const CONFIGURATION_SOURCES = ['projected', 'configMap', 'secret', 'downwardAPI'];
const UNREAD_IN_CONTAINERS = ['env', 'envFrom', 'command', 'args', 'securityContext', 'livenessProbe', 'volumeMounts'];
const UNREAD_IN_STATUSES = ['containerID', 'imageID', 'image', 'volumeMounts', 'user'];
const PLACEMENT_REASONS = new Set(['FailedScheduling', 'Preempted', 'TriggeredScaleUp', 'NotTriggerScaleUp']);

/** The lists of a pod whose items are changed or dropped here. */
export const TRIMMED_IN_SPEC = ['containers', 'initContainers', 'volumes'] as const;
export const TRIMMED_IN_STATUS = ['containerStatuses', 'initContainerStatuses'] as const;

function without<T extends object>(value: T, fields: readonly string[]): T {
  const kept: Partial<T> = {};
  for (const key in value) if (!fields.includes(key)) kept[key] = value[key];
  return kept as T;
}

export function trimPodSpec(spec: PodSpec): PodSpec {
  const volumes = spec.volumes?.filter((volume) => !CONFIGURATION_SOURCES.some((source) => source in volume));
  const trim = (container: Container): Container => {
    const trimmed = without(container, UNREAD_IN_CONTAINERS);
    // The mounts of the volumes that stay tell whether a pod keeps data on its node.
    const mounts = container.volumeMounts?.filter((mount) => volumes?.some(({ name }) => name === mount.name));
    if (mounts?.length) trimmed.volumeMounts = mounts;
    return trimmed;
  };
  return {
    ...without(spec, ['ephemeralContainers']),
    containers: spec.containers.map(trim),
    ...(spec.initContainers && { initContainers: spec.initContainers.map(trim) }),
    ...(volumes && { volumes }),
  };
}

export function trimPod(pod: Pod): Pod {
  const spec = trimPodSpec(pod.spec);
  if (!pod.status) return { ...pod, spec };
  const status = { ...pod.status };
  for (const list of TRIMMED_IN_STATUS)
    if (status[list]) status[list] = status[list].map((entry) => without(entry, UNREAD_IN_STATUSES));
  return { ...pod, spec, status };
}

function isAboutPlacement({ reason = '', source, reportingComponent }: KubeEvent): boolean {
  const component = reportingComponent || source?.component || '';
  return PLACEMENT_REASONS.has(reason) || /scheduler$|cluster-autoscaler|karpenter/.test(component);
}

/** A webhook's address and certificate are of no use, and its URL and conditions may hold anything. */
export function trimWebhook({ clientConfig, matchConditions, ...webhook }: AdmissionWebhook): AdmissionWebhook {
  const { name = '', namespace = '' } = clientConfig?.service ?? {};
  return {
    ...webhook,
    clientConfig: clientConfig?.service ? { service: { name, namespace } } : {},
    ...(matchConditions && { matchConditions: matchConditions.map((condition) => ({ name: condition.name })) }),
  };
}

/** Makes a cluster's objects small: what no answer needs goes, and the replicas of a workload share what is equal. */
export class Trimmer {
  /** For each controller, the containers of its pod that was read last. */
  private readonly lastContainers = new Map<string, { text: string; containers: Container[] }>();

  /** Nobody applies a manifest over what a controller makes, so such an object needs no record of who set what. */
  trim(object: KubeObject): KubeObject {
    const owner = controllerOf(object);
    if (!owner) return object;
    const lighter = { ...object, metadata: without(object.metadata, ['managedFields']) };
    if (!isKind(lighter, 'Pod') || !lighter.spec.nodeName) return lighter;
    const pod = trimPod(lighter);
    const [{ spec }, key] = [pod, owner.uid ?? owner.name];
    spec.containers = this.shared(key, spec.containers);
    if (spec.initContainers) spec.initContainers = this.shared(`${key} init`, spec.initContainers);
    return pod;
  }

  /** The same for an object straight from an API server, which may also be of no use at all. */
  trimListed(object: KubeObject): KubeObject | undefined {
    if (object.kind === 'ConfigMap') return trimConfigMap(object);
    if (isKind(object, 'Event')) return isAboutPlacement(object) ? withRecordedFields(object, undefined) : undefined;
    if (object.kind.endsWith('WebhookConfiguration')) {
      const configuration = { ...object, webhooks: (object as WebhookConfiguration).webhooks?.map(trimWebhook) };
      return withRecordedFields(configuration, undefined);
    }
    const controller = controllerOf(object);
    // Other controllers keep whatever they like in revisions, such as a virtual machine's boot script.
    if (object.kind === 'ControllerRevision' && controller?.apiVersion !== 'apps/v1') return undefined;
    return this.trim(withRecordedFields(object, controller ? undefined : recordedFields(object)));
  }

  private shared(owner: string, containers: Container[]): Container[] {
    const text = JSON.stringify(containers);
    const last = this.lastContainers.get(owner);
    if (last?.text === text) return last.containers;
    this.lastContainers.set(owner, { text, containers });
    return containers;
  }
}
