import type { NodeHistory, Phase, PodState } from '../../simulator/recording/states.ts';

export interface PodHistory {
  readonly name: string;
  /** An index into `History.workloads`. */
  readonly workload: number;
  node?: string;
  readonly states: Phase<PodState>[];
  /** While it was Pending: an index into `History.refusals`. */
  readonly refusals: Phase<number>[];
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

export interface SchedulingFailure {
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
  readonly refusals: readonly SchedulingFailure[];
}
