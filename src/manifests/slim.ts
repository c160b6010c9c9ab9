import { isKind } from '../kube/kinds.ts';
import { controllerOf } from '../kube/objects.ts';
import type { Container, KubeObject, Pod, Volume } from '../kube/types/index.ts';

/** Volumes that only bring configuration into a pod. */
const CONFIG_SOURCES = ['projected', 'configMap', 'secret', 'downwardAPI'];
const UNUSED_IN_CONTAINERS = ['env', 'envFrom', 'command', 'args', 'volumeMounts', 'securityContext'];
const UNUSED_IN_STATUSES = ['containerID', 'imageID', 'image', 'volumeMounts', 'user'];

function without<T extends object>(value: T, fields: readonly string[]): T {
  const kept: Partial<T> = {};
  for (const key in value) if (!fields.includes(key)) kept[key] = value[key];
  return kept as T;
}

/** Makes a cluster's objects small: what no answer needs goes, and the replicas of a workload share what is equal. */
export class Slimmer {
  /** For each controller, the containers of its pod that was read last. */
  private readonly lastContainers = new Map<string, { text: string; containers: Container[] }>();

  /** Nobody applies a manifest over what a controller makes, so such an object needs no record of who set what. */
  slim(object: KubeObject): KubeObject {
    const owner = controllerOf(object);
    if (!owner) return object;
    const slim = { ...object, metadata: without(object.metadata, ['managedFields']) };
    return isKind(slim, 'Pod') && slim.spec.nodeName ? this.boundPod(slim, owner.uid ?? owner.name) : slim;
  }

  private boundPod(pod: Pod, owner: string): Pod {
    const { containers, initContainers, volumes } = pod.spec;
    const bearsOnPlacement = (volume: Volume): boolean => !CONFIG_SOURCES.some((source) => source in volume);
    const spec = {
      ...pod.spec,
      containers: this.shared(owner, containers),
      ...(initContainers && { initContainers: this.shared(`${owner} init`, initContainers) }),
      ...(volumes && { volumes: volumes.filter(bearsOnPlacement) }),
    };
    if (!pod.status) return { ...pod, spec };
    const status = { ...pod.status };
    for (const list of ['containerStatuses', 'initContainerStatuses'] as const)
      if (status[list]) status[list] = status[list].map((entry) => without(entry, UNUSED_IN_STATUSES));
    return { ...pod, spec, status };
  }

  private shared(owner: string, full: readonly Container[]): Container[] {
    const containers = full.map((container) => without(container, UNUSED_IN_CONTAINERS));
    const text = JSON.stringify(containers);
    const last = this.lastContainers.get(owner);
    if (last?.text === text) return last.containers;
    this.lastContainers.set(owner, { text, containers });
    return containers;
  }
}
