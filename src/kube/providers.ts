import { HOUR, MINUTE, SECOND } from './time.ts';

export const PROVIDER_NAMES = ['eks', 'gke', 'aks', 'none'] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

export const ON_TIMEOUT = ['force', 'stop', 'skip'] as const;

/** How the nodes of a pool are replaced. */
export interface RollingUpgrade {
  /** How many nodes at a time get their successor before they are drained, and how many only afterwards. */
  readonly maxSurge: number;
  readonly maxUnavailable: number;
  readonly drainTimeout: number;
  /** The node is removed with whatever still runs on it, the upgrade stops, or the node is left cordoned. */
  readonly onTimeout: (typeof ON_TIMEOUT)[number];
  /** Fewer nodes may be drained at once than have a successor. */
  readonly mostDraining?: number;
  /** Every old node is cordoned before the first drain, so that no pod moves twice. */
  readonly cordonsAll?: boolean;
  /** A pod that comes back to the cordoned node is evicted again. */
  readonly drainsUntilEmpty?: boolean;
}

/** What a managed service does in its own way. */
export interface Provider {
  readonly name: ProviderName;
  readonly title: string;
  /** Labels that only its nodes have, and what its builds add to the version. */
  readonly nodeLabel?: RegExp;
  readonly versionMark?: RegExp;
  /** It runs the admission plugin ExtendedResourceToleration. */
  readonly toleratesExtendedResources: boolean;
  readonly hasEc2?: boolean;
  readonly spot: { readonly notice: number; readonly honoursBudgets: boolean };
  /** Where its Cluster Autoscaler differs from upstream's defaults. */
  readonly expander?: 'random';
  readonly localStorageKeepsNodes: boolean;
  upgrade(pool: { readonly zones: number; readonly isSpot: boolean }, maxUnavailable?: number): RollingUpgrade;
  /** What its upgrade does about a drain that cannot finish, as a sentence. */
  readonly afterBlockedDrain?: string;
}

const none: Provider = {
  name: 'none',
  title: 'Kubernetes',
  toleratesExtendedResources: false,
  spot: { notice: 2 * MINUTE, honoursBudgets: true },
  localStorageKeepsNodes: true,
  upgrade: (_, maxUnavailable = 0) => ({
    maxSurge: maxUnavailable > 0 ? 0 : 1,
    maxUnavailable,
    drainTimeout: Number.POSITIVE_INFINITY,
    onTimeout: 'force',
  }),
};

const eks: Provider = {
  name: 'eks',
  title: 'EKS',
  nodeLabel: /^eks\.amazonaws\.com\/|^alpha\.eksctl\.io\/|^karpenter\.k8s\.aws\//,
  versionMark: /-eks/,
  toleratesExtendedResources: true,
  hasEc2: true,
  spot: { notice: 2 * MINUTE, honoursBudgets: true },
  localStorageKeepsNodes: true,
  // EKS adds at least a node in each zone, and up to twice that. The least is what can be counted on.
  upgrade: ({ zones }, maxUnavailable = 1) => ({
    maxSurge: Math.max(zones, maxUnavailable),
    maxUnavailable: 0,
    mostDraining: Math.max(1, maxUnavailable),
    cordonsAll: true,
    drainsUntilEmpty: true,
    drainTimeout: 15 * MINUTE,
    onTimeout: 'stop',
  }),
  afterBlockedDrain:
    'An upgrade of an EKS node group fails after 15 minutes with PodEvictionFailure, unless it is forced.',
};

const gke: Provider = {
  name: 'gke',
  title: 'GKE',
  nodeLabel: /^cloud\.google\.com\/gke-/,
  versionMark: /-gke\./,
  toleratesExtendedResources: true,
  spot: { notice: 30 * SECOND, honoursBudgets: false },
  localStorageKeepsNodes: false,
  // A spot pool does not wait for its new node.
  upgrade: ({ isSpot }, maxUnavailable = 0) => ({
    maxSurge: isSpot ? 0 : 1,
    maxUnavailable,
    drainTimeout: HOUR,
    onTimeout: 'force',
  }),
  afterBlockedDrain: 'A GKE upgrade waits for an hour, and then deletes the pod whatever its budget.',
};

const aks: Provider = {
  name: 'aks',
  title: 'AKS',
  nodeLabel: /^kubernetes\.azure\.com\/|^karpenter\.azure\.com\//,
  toleratesExtendedResources: true,
  spot: { notice: 30 * SECOND, honoursBudgets: true },
  expander: 'random',
  localStorageKeepsNodes: false,
  // A spot pool has no surge and no drain.
  upgrade: ({ isSpot }, maxUnavailable = 0) =>
    isSpot
      ? { maxSurge: 0, maxUnavailable, drainTimeout: 0, onTimeout: 'force' }
      : { maxSurge: maxUnavailable > 0 ? 0 : 1, maxUnavailable, drainTimeout: 30 * MINUTE, onTimeout: 'stop' },
  afterBlockedDrain: 'An AKS upgrade stops after 30 minutes, and leaves the pool half upgraded.',
};

export const PROVIDERS: Readonly<Record<ProviderName, Provider>> = { eks, gke, aks, none };
