import type { Condition, IntOrString, KubeObject, LabelSelector, ObjectMeta, Quantity, Timestamp } from './meta.ts';
import type { PodTemplate } from './pod.ts';
import type { ClaimTemplate } from './storage.ts';

export interface UpdateStrategy {
  type?: string;
  rollingUpdate?: { maxSurge?: IntOrString; maxUnavailable?: IntOrString; partition?: number };
}

interface ReplicatedSpec {
  replicas?: number;
  selector: LabelSelector;
  template: PodTemplate;
  minReadySeconds?: number;
}

interface ReplicatedStatus {
  observedGeneration?: number;
  replicas?: number;
  readyReplicas?: number;
  availableReplicas?: number;
  conditions?: Condition[];
}

export interface Deployment extends KubeObject {
  spec: ReplicatedSpec & {
    strategy?: UpdateStrategy;
    paused?: boolean;
    progressDeadlineSeconds?: number;
    revisionHistoryLimit?: number;
  };
  status?: ReplicatedStatus & { updatedReplicas?: number };
}

export interface ReplicaSet extends KubeObject {
  spec: ReplicatedSpec;
  status?: ReplicatedStatus;
}

export interface ReplicationController extends KubeObject {
  spec: { replicas?: number; selector?: Record<string, string>; template?: PodTemplate };
}

export interface StatefulSet extends KubeObject {
  spec: ReplicatedSpec & {
    serviceName?: string;
    podManagementPolicy?: string;
    updateStrategy?: UpdateStrategy;
    volumeClaimTemplates?: ClaimTemplate[];
    ordinals?: { start?: number };
    revisionHistoryLimit?: number;
    persistentVolumeClaimRetentionPolicy?: { whenDeleted?: string; whenScaled?: string };
  };
  status?: ReplicatedStatus & { updatedReplicas?: number; currentRevision?: string; updateRevision?: string };
}

export interface DaemonSet extends KubeObject {
  spec: Omit<ReplicatedSpec, 'replicas'> & { updateStrategy?: UpdateStrategy; revisionHistoryLimit?: number };
  status?: {
    observedGeneration?: number;
    desiredNumberScheduled?: number;
    currentNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberReady?: number;
    numberAvailable?: number;
  };
}

export interface ControllerRevision extends KubeObject {
  revision: number;
  data?: { spec?: { template?: PodTemplate & { $patch?: string } } };
}

export interface PodFailureRule {
  action: string;
  onExitCodes?: { containerName?: string; operator: string; values: number[] };
  onPodConditions?: { type: string; status?: string }[];
}

export interface JobSpec {
  template: PodTemplate;
  selector?: LabelSelector;
  manualSelector?: boolean;
  parallelism?: number;
  completions?: number;
  completionMode?: string;
  backoffLimit?: number;
  backoffLimitPerIndex?: number;
  maxFailedIndexes?: number;
  activeDeadlineSeconds?: number;
  ttlSecondsAfterFinished?: number;
  suspend?: boolean;
  managedBy?: string;
  podReplacementPolicy?: string;
  podFailurePolicy?: { rules: PodFailureRule[] };
  successPolicy?: { rules: { succeededIndexes?: string; succeededCount?: number }[] };
}

export interface Job extends KubeObject {
  spec: JobSpec;
  status?: {
    active?: number;
    ready?: number;
    terminating?: number;
    succeeded?: number;
    failed?: number;
    completedIndexes?: string;
    failedIndexes?: string;
    startTime?: Timestamp;
    completionTime?: Timestamp;
    conditions?: Condition[];
    uncountedTerminatedPods?: { succeeded?: string[]; failed?: string[] };
  };
}

export interface CronJob extends KubeObject {
  spec: {
    schedule: string;
    timeZone?: string;
    suspend?: boolean;
    concurrencyPolicy?: string;
    startingDeadlineSeconds?: number;
    successfulJobsHistoryLimit?: number;
    failedJobsHistoryLimit?: number;
    jobTemplate: { metadata?: Partial<ObjectMeta>; spec: JobSpec };
  };
  status?: { lastScheduleTime?: Timestamp; lastSuccessfulTime?: Timestamp };
}

export interface KnativeService extends KubeObject {
  spec: { template: PodTemplate };
  status?: { latestCreatedRevisionName?: string; latestReadyRevisionName?: string };
}

export interface ScalingRules {
  stabilizationWindowSeconds?: number;
  selectPolicy?: string;
  tolerance?: Quantity;
  policies?: { type: string; value: number; periodSeconds: number }[];
}

export interface ResourceMetric {
  name: string;
  container?: string;
  target: { type: string; averageUtilization?: number; averageValue?: Quantity };
}

export interface HorizontalPodAutoscaler extends KubeObject {
  spec: {
    scaleTargetRef: { apiVersion?: string; kind: string; name: string };
    minReplicas?: number;
    maxReplicas: number;
    /** autoscaling/v1 only. */
    targetCPUUtilizationPercentage?: number;
    metrics?: { type: string; resource?: ResourceMetric; containerResource?: ResourceMetric }[];
    behavior?: { scaleUp?: ScalingRules; scaleDown?: ScalingRules };
  };
  status?: { currentReplicas?: number; desiredReplicas?: number; lastScaleTime?: Timestamp; conditions?: Condition[] };
}
