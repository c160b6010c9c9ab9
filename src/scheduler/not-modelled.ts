import { unique } from '../collections/lists.ts';
import { ownerIdentity } from '../control/indexes.ts';
import type { NotModelled } from '../kube/inputs.ts';
import { isKind } from '../kube/kinds.ts';
import { controllerOf, identityOf, referenceTo } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import type { DeviceSelector, KubeObject, PodSpec } from '../kube/types/index.ts';
import type { Cluster } from './cluster.ts';
import type { KubeSchedulerConfiguration } from './configuration.ts';
import { isReadable } from './devices/cel.ts';
import { choicesOf, knowsDevices } from './devices/claims.ts';
import { DEFAULT_PLUGINS, unpreparedPlugins } from './profiles.ts';

function configurationGaps({ profiles = [], extenders = [] }: KubeSchedulerConfiguration): string[] {
  const enabled = profiles.flatMap(({ plugins = {} }) => Object.values(plugins).flatMap((set) => set?.enabled ?? []));
  const unknown = unique(enabled.map(({ name }) => name)).filter(
    (name) => !DEFAULT_PLUGINS.some((known) => known.name === name),
  );
  return [
    ...unknown.map((name) => `the scheduler plugin ${name} is not modelled; pods are placed without it`),
    ...profiles
      .flatMap(unpreparedPlugins)
      .map(
        ({ name, point, after }) =>
          `${name} is on at ${point} but off at ${after}, which kube-scheduler answers with errors; pods are placed as if both were on`,
      ),
    ...extenders.map(
      ({ urlPrefix }) => `the scheduler extender ${urlPrefix} is not called; pods are placed without it`,
    ),
  ];
}

function podGaps(cluster: Cluster, spec: PodSpec): string[] {
  const gaps: string[] = [];
  if (spec.resourceClaims?.length && !knowsDevices(cluster.view))
    gaps.push(
      'the input has no ResourceSlice, so its pods are placed as if every node had the devices that they claim (DRA)',
    );
  else if (spec.resourceClaims?.length && cluster.view.count('NodeGroup') + cluster.view.count('NodePool') > 0)
    gaps.push('no autoscaler adds a node here for the devices that its pods claim (DRA)');
  if (!cluster.handles({ spec })) {
    gaps.push(
      `its scheduler, ${spec.schedulerName}, is not modelled; give its KubeSchedulerConfiguration if it has one`,
    );
  }
  return gaps;
}

function deviceSelectorsOf(object: KubeObject): DeviceSelector[] {
  if (isKind(object, 'DeviceClass')) return object.spec?.selectors ?? [];
  const claim = isKind(object, 'ResourceClaimTemplate')
    ? object.spec
    : isKind(object, 'ResourceClaim')
      ? object
      : undefined;
  return claim?.spec.devices?.requests?.flatMap(choicesOf).flatMap(({ selectors = [] }) => selectors) ?? [];
}

function gapsOf(cluster: Cluster, object: KubeObject): string[] {
  if (isKind(object, 'KubeSchedulerConfiguration')) return configurationGaps(object);
  if (object.apiVersion === 'resource.k8s.io/v1' && !deviceSelectorsOf(object).every(isReadable))
    return ['one of its CEL selectors cannot be read, and is taken to select every device'];
  const spec = templateOf(object)?.spec;
  if (!spec || spec.nodeName) return [];
  return podGaps(cluster, spec);
}

/** What these objects ask of the scheduler that we do not model. A workload speaks for the objects that it controls. */
export function schedulingGaps(cluster: Cluster, objects: readonly KubeObject[]): NotModelled[] {
  const found = objects.flatMap((object) => gapsOf(cluster, object).map((message) => ({ object, message })));
  const reported = new Set(found.map(({ object }) => identityOf(object)));
  return found
    .filter(({ object }) => {
      const controller = controllerOf(object);
      return !controller || !reported.has(ownerIdentity(object, controller));
    })
    .map(({ object, message }) => ({ namespace: object.metadata.namespace, object: referenceTo(object), message }));
}
