import { SECOND } from './time.ts';

export interface Version {
  readonly minor: number;
  /** The latest, if absent. */
  readonly patch?: number;
}

export const DEFAULT_VERSION: Version = { minor: 34, patch: 3 };
export const [OLDEST_MINOR, NEWEST_MINOR] = [31, 37];
export const MODELLED_VERSIONS = `1.${OLDEST_MINOR} to 1.${NEWEST_MINOR}`;

/** Reads `1.33`, `v1.33.4` and `v1.33.4-eks-1a2b3c`. */
export function parseVersion(text: string | undefined): Version | undefined {
  const [, minor, patch] = /^v?1\.(\d+)(?:\.(\d+))?(?:$|[-+])/.exec(text ?? '') ?? [];
  return minor === undefined
    ? undefined
    : { minor: Number(minor), patch: patch === undefined ? undefined : Number(patch) };
}

export function isModelled({ minor }: Version): boolean {
  return minor >= OLDEST_MINOR && minor <= NEWEST_MINOR;
}

/** What one version of Kubernetes, with the Cluster Autoscaler of that version, does by default where versions differ. */
export interface Features {
  readonly version: Version;
  readonly nodeMonitorGracePeriod: number;
  /** A pod's own `resources` count. Before, the API server dropped the field. */
  readonly podLevelResources: boolean;
  /** The API server merges a spread's `matchLabelKeys` into its selector. Before, only the scheduler read them. */
  readonly mergesSpreadLabelKeys: boolean;
  readonly dynamicResources: boolean;
  /** Without hints, any event that a plugin listens to has a pod tried again. */
  readonly queueingHints: boolean;
  /** The scheduler's message names the taint that a pod does not tolerate. */
  readonly namesTaints: boolean;
  /** Preemption does not try a node that is smaller than the pod. */
  readonly skipsTooSmallNodes: boolean;
  /** A pod holds what its kubelet reports, which differs from its spec during a resize. */
  readonly inPlaceResize: boolean;
  /** A sidecar's host ports count, and so do the requests of a bound pod's sidecars in the scores. */
  readonly sidecarPorts: boolean;
  readonly sidecarScores: boolean;
  /** A volume that is still attached counts against a node's limit, though no pod there uses it. */
  readonly countsAttachments: boolean;
  /** The scheduler's message counts the nodes that a plugin ruled out before filtering. */
  readonly tellsOfExcludedNodes: boolean;
  /** The scheduler's words for a node that a bound volume cannot reach. */
  readonly volumeAffinityReason: string;
  /** The same for a ReadWriteOncePod claim that is in use. */
  readonly claimInUseReason: string;
  /** The scheduler also tries an incoming pod's namespace selector on no labels at all, so a negative one matches everywhere. */
  readonly overmatchesNamespaces: boolean;
  /** BalancedAllocation skips a pod that requests nothing. */
  readonly balanceSkipsBestEffort: boolean;
  /** BalancedAllocation scores the change in balance that the pod makes, and not the balance that results. */
  readonly scoresChangeInBalance: boolean;
  /** An HPA's `behavior.*.tolerance` counts. */
  readonly hpaTolerance: boolean;
  readonly statefulSetMaxUnavailable: boolean;
  /** Cluster Autoscaler's default expander. */
  readonly expander: 'random' | 'least-waste';
  /** A kube-system pod without a budget keeps its node for an hour only. */
  readonly oldSystemPodsMayGo: boolean;
  /** `safe-to-evict: on-completion` is understood. */
  readonly evictOnCompletion: boolean;
}

export function featuresOf(version: Version): Features {
  const from = (minor: number): boolean => version.minor >= minor;
  return {
    version,
    nodeMonitorGracePeriod: (from(32) ? 50 : 40) * SECOND,
    podLevelResources: from(34),
    mergesSpreadLabelKeys: from(34),
    dynamicResources: from(34),
    queueingHints: from(32),
    namesTaints: !from(34),
    skipsTooSmallNodes: from(34),
    inPlaceResize: from(33),
    sidecarPorts: from(34),
    sidecarScores: from(32),
    countsAttachments: from(32),
    tellsOfExcludedNodes: from(32),
    volumeAffinityReason: from(33)
      ? "node(s) didn't match PersistentVolume's node affinity"
      : 'node(s) had volume node affinity conflict',
    claimInUseReason: from(34)
      ? 'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod'
      : 'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode',
    overmatchesNamespaces: from(34),
    balanceSkipsBestEffort: from(33),
    scoresChangeInBalance: from(36),
    hpaTolerance: from(35),
    // The gate was turned on in 1.35.0, off again in 1.35.4, and on for good in 1.37.
    statefulSetMaxUnavailable: from(37) || (version.minor === 35 && (version.patch ?? Number.POSITIVE_INFINITY) < 4),
    expander: from(33) ? 'least-waste' : 'random',
    oldSystemPodsMayGo: from(33),
    evictOnCompletion: from(36),
  };
}
