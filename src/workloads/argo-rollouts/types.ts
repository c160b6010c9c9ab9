import type { IntOrString, KubeObject, LabelSelector, PodTemplate, Timestamp } from '../../kube/types/index.ts';

export interface CanaryStep {
  setWeight?: number;
  setCanaryScale?: { weight?: number; replicas?: number; matchTrafficWeight?: boolean };
  pause?: { duration?: IntOrString };
  experiment?: object;
}

interface CommonStrategy {
  maxUnavailable?: IntOrString;
  scaleDownDelaySeconds?: number;
  antiAffinity?: {
    requiredDuringSchedulingIgnoredDuringExecution?: object;
    preferredDuringSchedulingIgnoredDuringExecution?: { weight?: number };
  };
}

export interface Canary extends CommonStrategy {
  maxSurge?: IntOrString;
  steps?: CanaryStep[];
  trafficRouting?: { maxTrafficWeight?: number };
  dynamicStableScale?: boolean;
  minPodsPerReplicaSet?: number;
}

export interface BlueGreen extends CommonStrategy {
  previewReplicaCount?: number;
  autoPromotionSeconds?: number;
}

export interface ArgoRollout extends KubeObject {
  spec: {
    replicas?: number;
    selector?: LabelSelector;
    template?: PodTemplate;
    workloadRef?: { apiVersion?: string; kind?: string; name?: string; scaleDown?: string };
    minReadySeconds?: number;
    paused?: boolean;
    restartAt?: Timestamp;
    strategy?: { canary?: Canary; blueGreen?: BlueGreen };
  };
  status?: {
    currentPodHash?: string;
    stableRS?: string;
    /** The rest is the model's own. Argo's hash of a template cannot be worked out here, so this is kept beside it. */
    templateHash?: string;
    stage?: number;
    /** When the present stage had all its pods, in milliseconds since 1970. */
    reachedAt?: number;
  };
}

declare module '../../kube/kinds.ts' {
  interface Kinds {
    Rollout: ArgoRollout;
  }
}
