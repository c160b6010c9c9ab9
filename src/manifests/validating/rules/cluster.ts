import { milliValue } from '../../../kube/quantity.ts';
import { trimWebhook } from '../../../kube/trim.ts';
import type {
  ClaimSpec,
  DeviceDemand,
  HorizontalPodAutoscaler,
  LimitRangeItem,
  Node,
  PersistentVolume,
  PodDisruptionBudget,
  PriorityClass,
  ResourceQuota,
  ResourceSlice,
  RuntimeClass,
  StorageClass,
  WebhookConfiguration,
} from '../../../kube/types/index.ts';
import type { Check } from '../check.ts';
import {
  atLeast,
  checkAmounts,
  checkChoice,
  checkLabels,
  checkObjectName,
  checkShare,
  eachRepeat,
  oneOf,
  type Rules,
  SET_OPERATORS,
} from './common.ts';

const HIGHEST_USER_PRIORITY = 1_000_000_000;
const ACCESS_MODES = ['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod'];
const QUOTA_SCOPES = [
  'Terminating',
  'NotTerminating',
  'BestEffort',
  'NotBestEffort',
  'PriorityClass',
  'CrossNamespacePodAffinity',
  'VolumeAttributesClass',
];
const QUOTA_RESOURCES = [
  ...['cpu', 'memory', 'ephemeral-storage'].flatMap((name) => [`requests.${name}`, `limits.${name}`, name]),
  ...['pods', 'requests.storage', 'persistentvolumeclaims', 'configmaps', 'secrets', 'resourcequotas'],
  ...['replicationcontrollers', 'services', 'services.loadbalancers', 'services.nodeports'],
];
/** From the least to the most. */
const LIMIT_RANGE_ORDER = ['min', 'defaultRequest', 'default', 'max'] as const;

/** The API server takes these kinds without a spec, and stores an empty one. */
function withSpec(object: { spec?: object }): void {
  object.spec ??= {};
}

function requires(...fields: string[]): (value: Record<string, unknown>, check: Check) => void {
  return (value, check) => {
    for (const field of fields) check.require(value, field);
  };
}

function checkAutoscaler(spec: HorizontalPodAutoscaler['spec'], check: Check): void {
  check.require(spec, 'scaleTargetRef');
  const scalesToZero =
    spec.minReplicas === 0 && spec.metrics?.some(({ type }) => type === 'Object' || type === 'External');
  if (scalesToZero) check.needs(['minReplicas'], { from: 37 }, 'may not be 0 in');
  else atLeast(spec, 'minReplicas', 1, check);
  atLeast(spec, 'targetCPUUtilizationPercentage', 1, check);
  if (check.require(spec, 'maxReplicas')) atLeast(spec, 'maxReplicas', Math.max(1, spec.minReplicas ?? 1), check);
}

function checkVolumeSpec(spec: ClaimSpec | PersistentVolume['spec'], check: Check): void {
  const { accessModes = [] } = spec;
  if (accessModes.length === 0) check.refuse(['accessModes'], 'is required', 'Add one, such as [ReadWriteOnce].');
  for (const [index, mode] of accessModes.entries()) checkChoice(mode, ['accessModes', index], ACCESS_MODES, check);
  if (accessModes.includes('ReadWriteOncePod') && accessModes.some((mode) => mode !== 'ReadWriteOncePod'))
    check.refuse(['accessModes'], 'cannot have other modes beside ReadWriteOncePod', 'Keep one of them.');
  checkObjectName(spec.storageClassName, ['storageClassName'], check);
  oneOf(spec, 'volumeMode', ['Filesystem', 'Block'], check);
}

function checkLimitRangeItem(item: LimitRangeItem, check: Check): void {
  if (check.require(item, 'type') && !item.type.includes('/'))
    oneOf(item, 'type', ['Container', 'Pod', 'PersistentVolumeClaim'], check);
  for (const field of ['default', 'defaultRequest'] as const)
    if (item.type === 'Pod' && Object.keys(item[field] ?? {}).length > 0)
      check.refuse([field], 'cannot be set for type: Pod', 'Move it to an item of type: Container.');
  for (const [index, lower] of LIMIT_RANGE_ORDER.entries()) {
    for (const [name, amount] of Object.entries(item[lower] ?? {})) {
      const higher = LIMIT_RANGE_ORDER.slice(index + 1).find(
        (field) => milliValue(amount) > milliValue(item[field]?.[name] ?? amount),
      );
      if (higher)
        check.refuse([lower, name], `is more than ${higher}.${name}`, 'Keep min ≤ defaultRequest ≤ default ≤ max.');
    }
  }
}

function trimWebhooks(configuration: WebhookConfiguration): void {
  if (configuration.webhooks) configuration.webhooks = configuration.webhooks.map(trimWebhook);
}

function needsSpec(object: { spec?: object }, check: Check): void {
  check.require(object, 'spec');
}

function checkDeviceDemand(demand: DeviceDemand, check: Check): void {
  check.require(demand, 'deviceClassName');
  oneOf(demand, 'allocationMode', ['ExactCount', 'All'], check);
  atLeast(demand, 'count', 1, check);
}

export const CLUSTER_RULES: Rules = {
  'admissionregistration.v1.MutatingWebhookConfiguration': trimWebhooks,
  'admissionregistration.v1.ValidatingWebhookConfiguration': trimWebhooks,
  'resource.v1.ResourceSlice': needsSpec,
  'resource.v1.ResourceClaim': needsSpec,
  'resource.v1.ResourceClaimTemplate': needsSpec,
  'resource.v1.ResourceClaimTemplateSpec': needsSpec,
  'resource.v1.ExactDeviceRequest': checkDeviceDemand,
  'resource.v1.DeviceSubRequest': checkDeviceDemand,
  'resource.v1.ResourceSliceSpec'(spec: ResourceSlice['spec'], check: Check): void {
    check.require(spec, 'driver');
    check.require(spec, 'pool');
  },
  'policy.v1.PodDisruptionBudget': withSpec,
  'core.v1.LimitRange': withSpec,
  'core.v1.ResourceQuota': withSpec,
  'storage.v1.CSINode': withSpec,
  'storage.v1.CSIDriver': withSpec,
  NodePool: withSpec,
  'autoscaling.v1.HorizontalPodAutoscaler': requires('spec'),
  'autoscaling.v2.HorizontalPodAutoscaler': requires('spec'),
  'autoscaling.v1.CrossVersionObjectReference': requires('kind', 'name'),
  'autoscaling.v2.CrossVersionObjectReference': requires('kind', 'name'),
  'autoscaling.v2.ResourceMetricSource': requires('name', 'target'),
  'autoscaling.v2.ContainerResourceMetricSource': requires('name', 'target', 'container'),
  'autoscaling.v2.HPAScalingPolicy': requires('type', 'value', 'periodSeconds'),
  'core.v1.PersistentVolume': requires('spec'),
  'core.v1.PersistentVolumeClaim': requires('spec'),
  'core.v1.PersistentVolumeClaimTemplate': requires('spec'),
  'core.v1.VolumeNodeAffinity': requires('required'),
  'core.v1.TopologySelectorLabelRequirement': requires('key', 'values'),
  'core.v1.Event': requires('involvedObject'),
  'storage.v1.CSIStorageCapacity': requires('storageClassName'),
  'storage.v1.VolumeAttachment': requires('spec'),
  'storage.v1.VolumeAttachmentSpec': requires('source', 'nodeName'),
  'autoscaling.v1.HorizontalPodAutoscalerSpec': checkAutoscaler,
  'autoscaling.v2.HorizontalPodAutoscalerSpec': checkAutoscaler,
  'core.v1.LimitRangeItem': checkLimitRangeItem,
  'core.v1.PersistentVolumeSpec': checkVolumeSpec,
  'core.v1.PersistentVolumeClaimSpec'(spec: ClaimSpec, check: Check): void {
    checkVolumeSpec(spec, check);
    if (milliValue(spec.resources?.requests?.storage ?? 0) <= 0)
      check.refuse(
        ['resources', 'requests', 'storage'],
        'is required, and must be above 0',
        'Give a size, such as 1Gi.',
      );
  },
  'policy.v1.PodDisruptionBudgetSpec'(spec: PodDisruptionBudget['spec'], check: Check): void {
    checkShare(spec.minAvailable, ['minAvailable'], check);
    checkShare(spec.maxUnavailable, ['maxUnavailable'], check);
    if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined)
      check.refuse(['maxUnavailable'], 'cannot be set together with minAvailable', 'Keep one of the two.');
    oneOf(spec, 'unhealthyPodEvictionPolicy', ['IfHealthyBudget', 'AlwaysAllow'], check);
  },
  'scheduling.v1.PriorityClass'(priorityClass: PriorityClass, check: Check): void {
    priorityClass.value ??= 0;
    oneOf(priorityClass, 'preemptionPolicy', ['PreemptLowerPriority', 'Never'], check);
    const name = priorityClass.metadata?.name ?? '';
    if (name === 'system-node-critical' || name === 'system-cluster-critical') return;
    if (name.startsWith('system-'))
      check.refuse(['metadata', 'name'], 'may not start with system-', 'Choose another name.');
    if (priorityClass.value > HIGHEST_USER_PRIORITY)
      check.refuse(['value'], `is above ${HIGHEST_USER_PRIORITY}, which is kept for the system`, 'Lower it.');
  },
  'core.v1.NodeSpec'({ taints }: NonNullable<Node['spec']>, check: Check): void {
    eachRepeat(
      taints,
      ({ key, effect }) => `${key} ${effect}`,
      (_, index) =>
        check.refuse(['taints', index], 'repeats the key and effect of an earlier taint', 'Keep one of the two.'),
    );
  },
  'core.v1.NodeStatus'(status: NonNullable<Node['status']>, check: Check): void {
    for (const field of ['capacity', 'allocatable']) checkAmounts(status, [field], check);
  },
  'core.v1.ResourceQuotaSpec'(spec: ResourceQuota['spec'], check: Check): void {
    checkAmounts(spec, ['hard'], check);
    for (const name in spec.hard)
      if (!/\/|^(?:requests\.)?hugepages-/.test(name)) checkChoice(name, ['hard', name], QUOTA_RESOURCES, check);
    for (const [index, scope] of spec.scopes?.entries() ?? [])
      checkChoice(scope, ['scopes', index], QUOTA_SCOPES, check);
  },
  'core.v1.ScopedResourceSelectorRequirement'(
    requirement: { scopeName?: string; operator?: string },
    check: Check,
  ): void {
    if (check.require(requirement, 'scopeName')) oneOf(requirement, 'scopeName', QUOTA_SCOPES, check);
    if (check.require(requirement, 'operator')) oneOf(requirement, 'operator', SET_OPERATORS, check);
  },
  'node.v1.Scheduling'(scheduling: NonNullable<RuntimeClass['scheduling']>, check: Check): void {
    checkLabels(scheduling.nodeSelector, 'nodeSelector', check);
  },
  'storage.v1.StorageClass'(storageClass: StorageClass, check: Check): void {
    check.require(storageClass, 'provisioner');
    oneOf(storageClass, 'volumeBindingMode', ['Immediate', 'WaitForFirstConsumer'], check);
  },
};
