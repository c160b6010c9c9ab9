import type { KubeObject, NodeAffinity, SpreadConstraint } from '../kube/types/index.ts';

export interface WeightedResource {
  name: string;
  weight?: number;
}

export interface ScoringStrategy {
  type?: string;
  resources?: WeightedResource[];
  requestedToCapacityRatio?: { shape?: { utilization: number; score: number }[] };
}

/** A profile's `pluginConfig`, by plugin name. */
export interface PluginArgs {
  NodeResourcesFit?: {
    ignoredResources?: string[];
    ignoredResourceGroups?: string[];
    scoringStrategy?: ScoringStrategy;
  };
  NodeResourcesBalancedAllocation?: { resources?: WeightedResource[] };
  NodeAffinity?: { addedAffinity?: NodeAffinity };
  PodTopologySpread?: { defaultingType?: string; defaultConstraints?: SpreadConstraint[] };
  InterPodAffinity?: { hardPodAffinityWeight?: number; ignorePreferredTermsOfExistingPods?: boolean };
  DefaultPreemption?: { minCandidateNodesPercentage?: number; minCandidateNodesAbsolute?: number };
}

export interface PluginSet {
  enabled?: { name: string; weight?: number }[];
  disabled?: { name: string }[];
}

export interface ProfileConfiguration {
  schedulerName?: string;
  /** By extension point. */
  plugins?: Record<string, PluginSet | undefined>;
  pluginConfig?: { name: string; args?: object }[];
}

export interface KubeSchedulerConfiguration extends KubeObject {
  profiles?: ProfileConfiguration[];
  extenders?: { urlPrefix?: string }[];
}

declare module '../kube/kinds.ts' {
  interface Kinds {
    KubeSchedulerConfiguration: KubeSchedulerConfiguration;
  }
}
