import { isJsonObject, type JsonObject, valueAt } from './json.ts';
import { kindOf } from './kinds.ts';
import { fill, inTurn, type Rewrite, within } from './rewrite.ts';
import { claimDefaults, podLifeDefaults, templateDefaults } from './template-defaults.ts';
import type { KubeObject } from './types/index.ts';

const MAX_INT32 = 2 ** 31 - 1;

const template = within({ template: templateDefaults });

function spec(...rules: readonly Rewrite[]): Rewrite {
  return within({ spec: inTurn(...rules) });
}

function rollingByDefault(parameters: JsonObject): Rewrite {
  const rolling = inTurn(fill({ rollingUpdate: {} }), within({ rollingUpdate: fill(parameters) }));
  return inTurn(fill({ type: 'RollingUpdate' }), (value) => (value.type === 'RollingUpdate' ? rolling(value) : value));
}

const labelsOfTemplate: Rewrite = (object) =>
  within({ metadata: fill({ labels: valueAt(object, ['spec', 'template', 'metadata', 'labels']) }) })(object);

const statefulSetStrategy = inTurn(
  fill(({ type }) => (type ? {} : { type: 'RollingUpdate', rollingUpdate: {} })),
  within({ rollingUpdate: fill({ partition: 0 }) }),
);

const jobCounts = fill(({ parallelism, backoffLimitPerIndex, podFailurePolicy }) => ({
  completions: parallelism === undefined ? 1 : undefined,
  parallelism: 1,
  backoffLimit: backoffLimitPerIndex === undefined ? 6 : MAX_INT32,
  completionMode: 'NonIndexed',
  suspend: false,
  manualSelector: false,
  podReplacementPolicy: podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
}));

const DOUBLE_OR_HALVE = { type: 'Percent', value: 100, periodSeconds: 15 };

const scalingBehavior = inTurn(
  fill({ scaleUp: {}, scaleDown: {} }),
  within({
    scaleUp: fill({
      stabilizationWindowSeconds: 0,
      selectPolicy: 'Max',
      policies: [{ type: 'Pods', value: 4, periodSeconds: 15 }, DOUBLE_OR_HALVE],
    }),
    scaleDown: fill({ selectPolicy: 'Max', policies: [DOUBLE_OR_HALVE] }),
  }),
);

const autoscalerV1 = spec(fill({ minReplicas: 1 }));
const autoscalerV2 = spec(
  fill({
    minReplicas: 1,
    metrics: [{ type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } } }],
  }),
  within({ behavior: scalingBehavior }),
);

/** Gives the resource list in `field` the entries of the one in `source` that it lacks. */
function inherit(field: string, source: string): Rewrite {
  return (item) => {
    const inherited = item[source];
    if (item.type !== 'Container' || !isJsonObject(inherited)) return item;
    return inTurn(fill({ [field]: inherited }), within({ [field]: fill(inherited) }))(item);
  };
}

const RULES: Readonly<Record<string, Rewrite>> = {
  // A cluster may hold 150,000 pods, and nothing compares two of them field by field.
  Pod: spec(podLifeDefaults),
  Deployment: spec(
    fill({ replicas: 1, strategy: {}, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 }),
    within({ strategy: rollingByDefault({ maxSurge: '25%', maxUnavailable: '25%' }) }),
    template,
  ),
  ReplicaSet: spec(fill({ replicas: 1 }), template),
  ReplicationController: inTurn(
    spec(
      fill((fields) => ({ replicas: 1, selector: valueAt(fields, ['template', 'metadata', 'labels']) })),
      template,
    ),
    labelsOfTemplate,
  ),
  StatefulSet: spec(
    fill({
      replicas: 1,
      podManagementPolicy: 'OrderedReady',
      updateStrategy: {},
      revisionHistoryLimit: 10,
      persistentVolumeClaimRetentionPolicy: {},
    }),
    within({
      updateStrategy: statefulSetStrategy,
      persistentVolumeClaimRetentionPolicy: fill({ whenDeleted: 'Retain', whenScaled: 'Retain' }),
      volumeClaimTemplates: claimDefaults,
    }),
    template,
  ),
  DaemonSet: spec(
    fill({ updateStrategy: {}, revisionHistoryLimit: 10 }),
    within({ updateStrategy: rollingByDefault({ maxSurge: 0, maxUnavailable: 1 }) }),
    template,
  ),
  ControllerRevision: within({ data: spec(template) }),
  Job: inTurn(
    spec(
      jobCounts,
      within({ podFailurePolicy: within({ rules: within({ onPodConditions: fill({ status: 'True' }) }) }) }),
      template,
    ),
    labelsOfTemplate,
  ),
  CronJob: spec(
    fill({ concurrencyPolicy: 'Allow', suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 }),
    within({ jobTemplate: spec(template) }),
  ),
  HorizontalPodAutoscaler: (object) => (object.apiVersion === 'autoscaling/v1' ? autoscalerV1 : autoscalerV2)(object),
  PersistentVolumeClaim: claimDefaults,
  PersistentVolume: spec(fill({ persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem' })),
  StorageClass: fill({ reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' }),
  CSIDriver: spec(fill({ attachRequired: true, storageCapacity: false })),
  PriorityClass: fill({ preemptionPolicy: 'PreemptLowerPriority' }),
  LimitRange: spec(
    within({
      limits: inTurn(inherit('default', 'max'), inherit('defaultRequest', 'default'), inherit('defaultRequest', 'min')),
    }),
  ),
  Node: within({ status: fill(({ capacity, allocatable }) => ({ capacity: allocatable, allocatable: capacity })) }),
  Namespace: within({
    metadata: (metadata) =>
      inTurn(
        fill({ labels: {} }),
        within({ labels: fill({ 'kubernetes.io/metadata.name': metadata.name }) }),
      )(metadata),
  }),
};

/** The API server's defaults, but for those that only Pods get. Idempotent, and shares what it does not change. */
export function withDefaults<T extends KubeObject>(object: T): T {
  const kind = kindOf(object);
  const rule = Object.hasOwn(RULES, kind) ? RULES[kind] : undefined;
  return rule ? (rule(object as unknown as JsonObject) as unknown as T) : object;
}
