// What the library promises. These types are published as they stand, so they import nothing of the engine's;
// the compiler holds the engine's results to them in index.ts.
import type { Rule, Severity } from '../drills/rules.ts';

export interface Options {
  /** Who runs the cluster. By default its Nodes tell. */
  readonly provider?: 'eks' | 'gke' | 'aks' | 'none';
  /** From `1.31` to `1.37`. By default the cluster's, or else 1.34. */
  readonly kubernetesVersion?: string;
  /** What the cluster already holds, as with `--snapshot`: Nodes, NodeGroups, workloads, or a parsed snapshot. */
  readonly existing?: readonly object[];
  /** The size of the built-in cluster, which is used when there is no Node or NodeGroup. By default 3; `check` fits it to the objects. */
  readonly nodes?: number;
  /** For objects that name none, and for the target of `explain`. */
  readonly namespace?: string;
  /** For breaking ties. By default 1. */
  readonly seed?: number;
}

export interface CheckOptions extends Options {
  /** How many orders of breaking ties to try: by default 8, or 1 above 1,000 pods. */
  readonly runs?: number;
  /** By default, all. */
  readonly rules?: readonly Rule[];
  /** For which findings fixes are searched. By default, errors. */
  readonly fixes?: 'none' | 'errors' | 'warnings' | 'notes';
  /** `full` cuts nothing on a large cluster. */
  readonly effort?: 'auto' | 'full';
}

export interface SimulateOptions extends Options {
  /** The name of the Scenario to play. By default the last among the objects. */
  readonly scenario?: string;
}

interface Result {
  readonly version: 1;
  /** The size of the built-in cluster, when that was used. */
  readonly builtInNodes?: number;
  /** What was in the input, could change the answer, and is left out or only assumed. */
  readonly notModelled: readonly { readonly namespace?: string; readonly object?: string; readonly message: string }[];
}

interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly spec?: unknown;
  readonly status?: unknown;
}

export interface Finding {
  readonly rule: Rule;
  readonly severity: Severity;
  /** With `existing`: whether the cluster has it without the change too. */
  readonly status?: 'new' | 'existing';
  readonly namespace: string;
  /** `deployment/web` */
  readonly workload: string;
  readonly summary: string;
  readonly runs: { readonly failed: number; readonly of: number };
  /** The size of the built-in cluster that ends it. */
  readonly nodesNeeded?: number;
  /** Replays the finding, when given to `simulate` with the same objects. */
  readonly scenario: KubeObject;
  readonly fixes: readonly {
    readonly title: string;
    readonly cost: string;
    readonly verified: boolean;
    /** What must be done by hand, or waited for. */
    readonly steps: readonly string[];
  }[];
}

export interface CheckResult extends Result {
  /** Errors first. */
  readonly findings: readonly Finding[];
  /** The workloads that some drill could say nothing about. With any here, having no finding is not having passed. */
  readonly notJudged: readonly {
    readonly namespace: string;
    readonly workload: string;
    readonly drills: readonly string[];
    readonly reason: string;
  }[];
}

export interface PlaceResult extends Result {
  readonly pods: readonly {
    readonly namespace: string;
    readonly name: string;
    /** `deployment/web`; null for a pod without a controller. */
    readonly owner: string | null;
    /** Null for a pod that stays Pending. */
    readonly node: string | null;
    /** kube-scheduler's, for a pod that stays Pending. */
    readonly message: string | null;
  }[];
  readonly nodes: readonly { readonly name: string; readonly zone: string | null }[];
  /** Workloads whose pods the API server would not create, which are therefore not among `pods`. */
  readonly refused: readonly { readonly namespace: string; readonly workload: string; readonly message: string }[];
}

export interface ExplainResult extends Result {
  readonly node: string | null;
  /** Why no node takes the pod, in Kubernetes' words. */
  readonly message: string | null;
  readonly nodes: readonly (
    | {
        readonly name: string;
        readonly feasible: true;
        readonly total: number;
        readonly scores: Readonly<Record<string, number>>;
      }
    | { readonly name: string; readonly feasible: false; readonly reasons: readonly string[] }
  )[];
  readonly preemption: { readonly node: string; readonly victims: readonly string[] } | null;
}

export interface SimulateResult extends Result {
  readonly workloads: readonly {
    readonly namespace: string;
    readonly workload: string;
    /** Serving pods, at the end. */
    readonly ready: number;
    readonly pending: number;
    readonly terminating: number;
    readonly succeeded: number;
    readonly failed: number;
    readonly created: number;
    /** Serving pods by node. */
    readonly nodes: Readonly<Record<string, number>>;
    /** The fewest serving pods, from the first step on. */
    readonly minReady: number;
    readonly downtimeSeconds: number;
    readonly condition: string | null;
  }[];
  readonly steps: readonly { readonly outcome: 'done' | 'blocked' }[];
  /** The verdicts on `spec.expect`. */
  readonly expectations: readonly {
    readonly workload?: string;
    readonly expectation: string;
    readonly expected: string;
    readonly actual: string;
    readonly passed: boolean;
  }[];
  readonly timeline: readonly {
    /** Seconds from the start. */
    readonly at: number;
    readonly reason: string;
    readonly namespace?: string;
    readonly object: string;
    readonly message: string;
  }[];
  /** The final state. */
  readonly objects: readonly KubeObject[];
}
