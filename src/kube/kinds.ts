import type * as wire from './types/index.ts';

export const STOWAGE_API_VERSION = 'stowage.dev/v1alpha1';

/** The wire type of each kind. The layer that defines a further kind adds it here by module augmentation. */
export interface Kinds {
  Namespace: wire.KubeObject;
  Node: wire.Node;
  Pod: wire.Pod;
  Service: wire.Service;
  ConfigMap: wire.ConfigMap;
  Event: wire.KubeEvent;
  LimitRange: wire.LimitRange;
  ResourceQuota: wire.ResourceQuota;
  PersistentVolume: wire.PersistentVolume;
  PersistentVolumeClaim: wire.PersistentVolumeClaim;
  ReplicationController: wire.ReplicationController;
  Deployment: wire.Deployment;
  ReplicaSet: wire.ReplicaSet;
  StatefulSet: wire.StatefulSet;
  DaemonSet: wire.DaemonSet;
  ControllerRevision: wire.ControllerRevision;
  Job: wire.Job;
  CronJob: wire.CronJob;
  HorizontalPodAutoscaler: wire.HorizontalPodAutoscaler;
  PodDisruptionBudget: wire.PodDisruptionBudget;
  PriorityClass: wire.PriorityClass;
  RuntimeClass: wire.RuntimeClass;
  StorageClass: wire.StorageClass;
  CSINode: wire.CSINode;
  CSIDriver: wire.CSIDriver;
  CSIStorageCapacity: wire.CSIStorageCapacity;
  VolumeAttachment: wire.VolumeAttachment;
  ServiceAccount: wire.KubeObject;
  MutatingWebhookConfiguration: wire.WebhookConfiguration;
  ValidatingWebhookConfiguration: wire.WebhookConfiguration;
  DeviceClass: wire.DeviceClass;
  ResourceSlice: wire.ResourceSlice;
  ResourceClaim: wire.ResourceClaim;
  ResourceClaimTemplate: wire.ResourceClaimTemplate;
  KnativeService: wire.KnativeService;
  NodePool: wire.NodePool;
}

export type Kind = keyof Kinds;

export interface KindInfo {
  readonly apiVersion: string;
  /** The REST resource; absent for kinds that only files hold. */
  readonly resource?: string;
  readonly namespaced: boolean;
  readonly shortName?: string;
  /** The name on the wire, where it clashes with another kind. */
  readonly wireKind?: string;
}

/** Every kind that bears on placement. */
export const KINDS: Readonly<Record<string, KindInfo>> = {
  Namespace: { apiVersion: 'v1', resource: 'namespaces', namespaced: false, shortName: 'ns' },
  Node: { apiVersion: 'v1', resource: 'nodes', namespaced: false, shortName: 'no' },
  Pod: { apiVersion: 'v1', resource: 'pods', namespaced: true, shortName: 'po' },
  Service: { apiVersion: 'v1', resource: 'services', namespaced: true, shortName: 'svc' },
  ConfigMap: { apiVersion: 'v1', resource: 'configmaps', namespaced: true, shortName: 'cm' },
  Event: { apiVersion: 'v1', resource: 'events', namespaced: true, shortName: 'ev' },
  LimitRange: { apiVersion: 'v1', resource: 'limitranges', namespaced: true, shortName: 'limits' },
  ResourceQuota: { apiVersion: 'v1', resource: 'resourcequotas', namespaced: true, shortName: 'quota' },
  PersistentVolume: { apiVersion: 'v1', resource: 'persistentvolumes', namespaced: false, shortName: 'pv' },
  PersistentVolumeClaim: { apiVersion: 'v1', resource: 'persistentvolumeclaims', namespaced: true, shortName: 'pvc' },
  ReplicationController: { apiVersion: 'v1', resource: 'replicationcontrollers', namespaced: true, shortName: 'rc' },
  Deployment: { apiVersion: 'apps/v1', resource: 'deployments', namespaced: true, shortName: 'deploy' },
  ReplicaSet: { apiVersion: 'apps/v1', resource: 'replicasets', namespaced: true, shortName: 'rs' },
  StatefulSet: { apiVersion: 'apps/v1', resource: 'statefulsets', namespaced: true, shortName: 'sts' },
  DaemonSet: { apiVersion: 'apps/v1', resource: 'daemonsets', namespaced: true, shortName: 'ds' },
  ControllerRevision: { apiVersion: 'apps/v1', resource: 'controllerrevisions', namespaced: true },
  Job: { apiVersion: 'batch/v1', resource: 'jobs', namespaced: true },
  CronJob: { apiVersion: 'batch/v1', resource: 'cronjobs', namespaced: true, shortName: 'cj' },
  HorizontalPodAutoscaler: {
    apiVersion: 'autoscaling/v2',
    resource: 'horizontalpodautoscalers',
    namespaced: true,
    shortName: 'hpa',
  },
  PodDisruptionBudget: {
    apiVersion: 'policy/v1',
    resource: 'poddisruptionbudgets',
    namespaced: true,
    shortName: 'pdb',
  },
  PriorityClass: {
    apiVersion: 'scheduling.k8s.io/v1',
    resource: 'priorityclasses',
    namespaced: false,
    shortName: 'pc',
  },
  RuntimeClass: { apiVersion: 'node.k8s.io/v1', resource: 'runtimeclasses', namespaced: false },
  StorageClass: { apiVersion: 'storage.k8s.io/v1', resource: 'storageclasses', namespaced: false, shortName: 'sc' },
  CSINode: { apiVersion: 'storage.k8s.io/v1', resource: 'csinodes', namespaced: false },
  CSIDriver: { apiVersion: 'storage.k8s.io/v1', resource: 'csidrivers', namespaced: false },
  CSIStorageCapacity: { apiVersion: 'storage.k8s.io/v1', resource: 'csistoragecapacities', namespaced: true },
  VolumeAttachment: { apiVersion: 'storage.k8s.io/v1', resource: 'volumeattachments', namespaced: false },
  // Only the order of hooks needs these, so a cluster's are not read.
  ServiceAccount: { apiVersion: 'v1', namespaced: true, shortName: 'sa' },
  MutatingWebhookConfiguration: {
    apiVersion: 'admissionregistration.k8s.io/v1',
    resource: 'mutatingwebhookconfigurations',
    namespaced: false,
  },
  ValidatingWebhookConfiguration: {
    apiVersion: 'admissionregistration.k8s.io/v1',
    resource: 'validatingwebhookconfigurations',
    namespaced: false,
  },
  DeviceClass: { apiVersion: 'resource.k8s.io/v1', resource: 'deviceclasses', namespaced: false },
  ResourceSlice: { apiVersion: 'resource.k8s.io/v1', resource: 'resourceslices', namespaced: false },
  ResourceClaim: { apiVersion: 'resource.k8s.io/v1', resource: 'resourceclaims', namespaced: true },
  ResourceClaimTemplate: { apiVersion: 'resource.k8s.io/v1', resource: 'resourceclaimtemplates', namespaced: true },
  KnativeService: {
    apiVersion: 'serving.knative.dev/v1',
    resource: 'services',
    namespaced: true,
    shortName: 'ksvc',
    wireKind: 'Service',
  },
  Rollout: { apiVersion: 'argoproj.io/v1alpha1', resource: 'rollouts', namespaced: true, shortName: 'ro' },
  ScaledObject: { apiVersion: 'keda.sh/v1alpha1', resource: 'scaledobjects', namespaced: true, shortName: 'so' },
  Cluster: { apiVersion: 'postgresql.cnpg.io/v1', resource: 'clusters', namespaced: true },
  Pooler: { apiVersion: 'postgresql.cnpg.io/v1', resource: 'poolers', namespaced: true },
  Kafka: { apiVersion: 'kafka.strimzi.io/v1beta2', resource: 'kafkas', namespaced: true },
  KafkaNodePool: {
    apiVersion: 'kafka.strimzi.io/v1beta2',
    resource: 'kafkanodepools',
    namespaced: true,
    shortName: 'knp',
  },
  StrimziPodSet: {
    apiVersion: 'core.strimzi.io/v1beta2',
    resource: 'strimzipodsets',
    namespaced: true,
    shortName: 'sps',
  },
  Prometheus: { apiVersion: 'monitoring.coreos.com/v1', resource: 'prometheuses', namespaced: true, shortName: 'prom' },
  Alertmanager: {
    apiVersion: 'monitoring.coreos.com/v1',
    resource: 'alertmanagers',
    namespaced: true,
    shortName: 'am',
  },
  ThanosRuler: {
    apiVersion: 'monitoring.coreos.com/v1',
    resource: 'thanosrulers',
    namespaced: true,
    shortName: 'ruler',
  },
  RayCluster: { apiVersion: 'ray.io/v1', resource: 'rayclusters', namespaced: true },
  OpenTelemetryCollector: {
    apiVersion: 'opentelemetry.io/v1beta1',
    resource: 'opentelemetrycollectors',
    namespaced: true,
    shortName: 'otelcol',
  },
  NodePool: { apiVersion: 'karpenter.sh/v1', resource: 'nodepools', namespaced: false },
  KubeSchedulerConfiguration: { apiVersion: 'kubescheduler.config.k8s.io/v1', namespaced: false },
  NodeGroup: { apiVersion: STOWAGE_API_VERSION, namespaced: false },
  InstanceType: { apiVersion: STOWAGE_API_VERSION, namespaced: false },
  Scenario: { apiVersion: STOWAGE_API_VERSION, namespaced: false },
  WorkloadDefinition: { apiVersion: STOWAGE_API_VERSION, namespaced: false },
  PlacementPolicy: { apiVersion: STOWAGE_API_VERSION, resource: 'placementpolicies', namespaced: false },
  Headroom: { apiVersion: STOWAGE_API_VERSION, resource: 'headrooms', namespaced: false },
};

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

const KINDS_BY_NAME = new Map(Object.entries(KINDS));

export function kindInfo(kind: string): KindInfo | undefined {
  return KINDS_BY_NAME.get(kind);
}

/** Our name for a kind. A foreign one reads `Kind.group`, so that it never passes for a built-in of the same name. */
export function kindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  // Nearly every object is one, and is spared the lookup.
  if (kind === 'Pod' && apiVersion === 'v1') return 'Pod';
  const known = kindInfo(kind)?.apiVersion;
  if (known === apiVersion) return kind;
  const group = groupOf(apiVersion);
  if (known !== undefined && groupOf(known) === group) return kind;
  if (kind === 'Service' && group === 'serving.knative.dev') return 'KnativeService';
  return group === '' ? kind : `${kind}.${group}`;
}

export function isKind<K extends Kind>(object: wire.KubeObject, kind: K): object is Kinds[K] {
  return kindOf(object) === kind;
}

/** Resolves a kind as typed for kubectl: `deploy`, `Deployment`, `deployments.apps`. */
export function kindFromAlias(alias: string): string | undefined {
  const [name, ...qualifiers] = alias.toLowerCase().split('.');
  const qualifier = qualifiers.join('.');
  return Object.entries(KINDS).find(([kind, info]) => {
    const names = [kind.toLowerCase(), info.wireKind?.toLowerCase(), info.resource, info.shortName];
    const group = groupOf(info.apiVersion);
    return names.includes(name) && (qualifier === '' || qualifier === group || qualifier.endsWith(`.${group}`));
  })?.[0];
}
