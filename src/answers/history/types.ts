/** Why a pod that is wanted does not serve, the causes that say the most first. */
export const DELAYS = [
  /** Its machine is dead, and the control plane still takes it for Ready. */
  'unnoticed',
  /** Its machine is known to be dead, and nothing has evicted it yet. */
  'tolerating',
  /** Its Node is deleted, and the garbage collector has yet to come. */
  'orphaned',
  /** Pending, with a node on its way for it. */
  'booting',
  'pending',
  /** Held back from the scheduler by a scheduling gate. */
  'gated',
  'attaching',
  'starting',
  /** Terminating on a dead machine. */
  'stranded',
  'stopping',
] as const;

export type Delay = (typeof DELAYS)[number];
export type PodState = Delay | 'serving' | 'succeeded' | 'failed' | 'gone';
export type NodeState = 'ready' | 'cordoned' | 'unnoticed' | 'unreachable' | 'gone';

/** A value that holds from `at`, in seconds since the start, until the next in its series. */
export interface Phase<T> {
  readonly at: number;
  readonly value: T;
}

export interface PodHistory {
  readonly name: string;
  /** An index into `History.workloads`. */
  readonly workload: number;
  node?: string;
  readonly states: Phase<PodState>[];
  /** While it was Pending: an index into `History.refusals`. */
  readonly refusals: Phase<number>[];
}

export interface NodeHistory {
  readonly name: string;
  readonly zone?: string;
  readonly states: Phase<NodeState>[];
}

export interface WorkloadHistory {
  readonly namespace: string;
  readonly workload: string;
  readonly serving: Phase<number>[];
  /** Empty for a workload that asks for no steady number of pods, such as a Job. */
  readonly wanted: Phase<number>[];
  /** A Headroom's, whose pods serve nobody and are there to be preempted. */
  placeholder?: boolean;
  /** What `load` steps had its pods use together, and what each requests, in millicores. */
  load?: { readonly total: Phase<number>[]; readonly request: number };
}

export interface Refusal {
  /** kube-scheduler's words. */
  readonly message: string;
  /** Ours: which pod, which taint, how much is missing. */
  readonly cause?: string;
}

/** What became of every pod and node in one run. Plain data, so that a page can embed it. */
export interface History {
  readonly duration: number;
  readonly nodes: readonly NodeHistory[];
  readonly pods: readonly PodHistory[];
  readonly workloads: readonly WorkloadHistory[];
  readonly refusals: readonly Refusal[];
}
