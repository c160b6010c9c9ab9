import type {
  Condition,
  IntOrString,
  KubeObject,
  LabelSelector,
  Labels,
  Requirement,
  ResourceList,
  Timestamp,
} from './meta.ts';
import type { Toleration } from './pod.ts';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: Timestamp;
}

export interface Node extends KubeObject {
  spec?: { unschedulable?: boolean; taints?: Taint[]; providerID?: string };
  status?: {
    capacity?: ResourceList;
    allocatable?: ResourceList;
    conditions?: Condition[];
    images?: { names?: string[]; sizeBytes?: number }[];
    nodeInfo?: { kubeletVersion?: string };
  };
}

export interface Service extends KubeObject {
  spec?: { selector?: Labels; clusterIP?: string };
}

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

export interface KubeEvent extends KubeObject {
  involvedObject: { apiVersion?: string; kind?: string; namespace?: string; name?: string; uid?: string };
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  source?: { component?: string };
  reportingComponent?: string;
  eventTime?: Timestamp;
  firstTimestamp?: Timestamp;
  lastTimestamp?: Timestamp;
}

export interface PodDisruptionBudget extends KubeObject {
  spec: {
    selector?: LabelSelector;
    minAvailable?: IntOrString;
    maxUnavailable?: IntOrString;
    unhealthyPodEvictionPolicy?: string;
  };
  status?: {
    observedGeneration?: number;
    disruptionsAllowed?: number;
    currentHealthy?: number;
    desiredHealthy?: number;
    expectedPods?: number;
    disruptedPods?: Record<string, Timestamp>;
  };
}

export interface PriorityClass extends KubeObject {
  value: number;
  globalDefault?: boolean;
  preemptionPolicy?: string;
}

export interface RuntimeClass extends KubeObject {
  handler: string;
  overhead?: { podFixed?: ResourceList };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}

export interface LimitRangeItem {
  type: string;
  min?: ResourceList;
  max?: ResourceList;
  default?: ResourceList;
  defaultRequest?: ResourceList;
  maxLimitRequestRatio?: ResourceList;
}

export interface LimitRange extends KubeObject {
  spec: { limits?: LimitRangeItem[] };
}

export interface ResourceQuota extends KubeObject {
  spec: {
    hard?: ResourceList;
    scopes?: string[];
    scopeSelector?: { matchExpressions?: { scopeName: string; operator: string; values?: string[] }[] };
  };
  status?: { hard?: ResourceList; used?: ResourceList };
}

/** Karpenter's pool. */
export interface NodePool extends KubeObject {
  spec: {
    weight?: number;
    replicas?: number;
    limits?: ResourceList;
    template?: {
      metadata?: { labels?: Labels; annotations?: Record<string, string> };
      spec?: {
        nodeClassRef?: { group?: string; kind?: string; name?: string };
        requirements?: Requirement[];
        taints?: Taint[];
        startupTaints?: Taint[];
        expireAfter?: string;
        terminationGracePeriod?: string;
      };
    };
    disruption?: {
      consolidationPolicy?: string;
      consolidateAfter?: string;
      budgets?: { nodes: string; reasons?: string[]; schedule?: string; duration?: string }[];
    };
  };
  status?: { resources?: ResourceList };
}
