import { selects } from '../kube/selectors.ts';
import { MINUTE, SECOND } from '../kube/time.ts';
import type { LabelSelector, Pod } from '../kube/types/index.ts';

/** How a pod's containers behave. Durations are milliseconds; infinity is "never". */
export interface PodBehaviour {
  readonly selector?: LabelSelector;
  readonly image?: string;
  readonly startup: number;
  readonly shutdown: number;
  readonly runFor: number;
  readonly failsOn?: LabelSelector;
  readonly exitCode: number;
}

export const DEFAULT_BEHAVIOUR: PodBehaviour = {
  startup: 10 * SECOND,
  shutdown: 2 * SECOND,
  runFor: MINUTE,
  exitCode: 1,
};

/** The control plane's and the autoscaler's defaults, under the names of their flags. Durations are milliseconds. */
export const DEFAULT_TIMINGS = {
  nodeMonitorGracePeriod: 50 * SECOND,
  defaultUnreachableToleration: 300 * SECOND,
  defaultNotReadyToleration: 300 * SECOND,
  podMaxInUnschedulablePodsDuration: 5 * MINUTE,
  maxWaitForUnmount: 6 * MINUTE,
  horizontalPodAutoscalerSyncPeriod: 15 * SECOND,
  horizontalPodAutoscalerDownscaleStabilization: 5 * MINUTE,
  scanInterval: 10 * SECOND,
  scaleDownUnneededTime: 10 * MINUTE,
  scaleDownUnreadyTime: 20 * MINUTE,
  scaleDownDelayAfterAdd: 10 * MINUTE,
  maxPodEvictionTime: 2 * MINUTE,
  /** For nodes whose group does not say. */
  nodeBootTime: 2 * MINUTE,
};

export const DEFAULT_RATES = {
  nodeEvictionRate: 0.1,
  secondaryNodeEvictionRate: 0.01,
  largeClusterSizeThreshold: 50,
  unhealthyZoneThreshold: 0.55,
  horizontalPodAutoscalerTolerance: 0.1,
  scaleDownUtilizationThreshold: 0.5,
  expendablePodsPriorityCutoff: -10,
};

/** `check` turns the first four off, so that a drill sees only what it caused. */
export const DEFAULT_SWITCHES = {
  scaleDownEnabled: true,
  scaleToZeroEnabled: true,
  cronJobsEnabled: true,
  /** A Job's active deadline and its time to live. */
  jobTimersEnabled: true,
  skipNodesWithLocalStorage: true,
  /** Gives a snapshot's Knative revision that is at zero a pod, as `check` does to have something to drill. */
  wakeIdleRevisions: false,
  skipNodesWithSystemPods: true,
};

export const EXPANDERS = ['least-waste', 'random', 'most-pods', 'least-nodes', 'price'] as const;

export type Expander = (typeof EXPANDERS)[number];

type Flags = typeof DEFAULT_TIMINGS & typeof DEFAULT_RATES & typeof DEFAULT_SWITCHES & { expander: Expander };
/** Unless a Scenario sets these, they are as the cluster's provider and version have them. */
type ByPlatform = 'expander' | 'skipNodesWithLocalStorage' | 'nodeMonitorGracePeriod';

export type ClusterSettings = Omit<Flags, ByPlatform> & Partial<Pick<Flags, ByPlatform>>;

export const DEFAULT_CLUSTER: ClusterSettings = {
  ...DEFAULT_TIMINGS,
  ...DEFAULT_RATES,
  ...DEFAULT_SWITCHES,
  skipNodesWithLocalStorage: undefined,
  nodeMonitorGracePeriod: undefined,
};

/** Which of the nodes with the top score gets a pod. The real scheduler could choose any of them. */
export interface TieBreaks {
  /** These nodes first. */
  readonly nodes?: string[];
  /** Then the node, and failing that the zone, with the most pods of the same controller. */
  readonly together?: boolean;
}

export const RACES = ['interleaved', 'shuffled', 'mingled'] as const;

/** How one run decides what a real cluster leaves to chance. Only `World.draw` may look at it. */
export interface Order {
  readonly seed: number;
  readonly ties?: TieBreaks;
  /** Without it, everything happens in the order of the input. races.ts says what it changes. */
  readonly races?: (typeof RACES)[number];
}

export interface Settings extends Order {
  /** The orders of all the runs that start as this one does. */
  readonly orders?: readonly Order[];
  readonly pods: readonly PodBehaviour[];
  readonly cluster: Readonly<ClusterSettings>;
}

export const DEFAULT_SEED = 1;
export const DEFAULT_SETTINGS: Settings = { seed: DEFAULT_SEED, pods: [], cluster: DEFAULT_CLUSTER };

export function behaviourOf(settings: Settings, pod: Pod): PodBehaviour {
  const matches = ({ selector, image }: PodBehaviour): boolean =>
    (!selector || selects(selector, pod.metadata.labels)) &&
    (!image || pod.spec.containers.some((container) => container.image === image));
  return settings.pods.find(matches) ?? DEFAULT_BEHAVIOUR;
}
