import { SECOND } from './time.ts';

export interface Version {
  readonly minor: number;
  /** The latest, if absent. */
  readonly patch?: number;
}

export const DEFAULT_VERSION: Version = { minor: 34, patch: 3 };
export const [OLDEST_MINOR, NEWEST_MINOR] = [31, 37];

/** What one version of Kubernetes, with the Cluster Autoscaler of that version, does by default where versions differ. */
export interface Features {
  readonly version: Version;
  readonly nodeMonitorGracePeriod: number;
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
    expander: from(33) ? 'least-waste' : 'random',
    oldSystemPodsMayGo: from(33),
    evictOnCompletion: from(36),
  };
}
