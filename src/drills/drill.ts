import type { Identity } from '../kube/identity.ts';
import type { Path } from '../kube/json.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Trouble } from './observing/trouble.ts';
import type { Rule, Severity } from './rules.ts';
import type { Stage, Trial } from './staging/stage.ts';

/** Something that went wrong, as plain data. */
export interface Fault {
  readonly rule: Rule;
  readonly severity: Severity;
  /** The identity of the workload, or budget, that it is about. */
  readonly subject: Identity;
  /** Continues the subject's name: `never finishes a rollout`. */
  readonly headline: string;
  /** Warnings with the same cause share one entry of the text report. */
  readonly cause?: SharedCause;
  /** For an outage, how long it lasts; infinity if it had not ended. */
  readonly downtime?: number;
  /** The pod that is stuck, if one is. */
  readonly trouble?: Trouble;
  /** The identities of other objects that play a part: the budget that blocks, the workload that is needed. */
  readonly related?: readonly Identity[];
  /** For a `placement-leak`: whether the pod can get out of its own pool, into another's, or onto another system. */
  readonly leak?: 'outward' | 'inward' | 'system';
  /** The field at fault, within the subject. */
  readonly field?: Path;
}

/** A fault, with the trial that shows it. It lives no longer than its drill; what is kept of it is a `Recorded`. */
export interface Observation extends Fault {
  readonly trial: Trial;
  /** Why, in a few sentences. It may be slow, and is called only for the observation that a finding keeps. */
  explain(): string;
}

export interface SharedCause {
  /** Continues a count of workloads: `run a single replica`. */
  readonly headline: string;
  /** Continues one workload's name, where the cause spans several rules. */
  readonly singular?: string;
  readonly explanation: string;
}

/**
 * Disturbs forks of a settled cluster, and says what broke. A new drill is one file and one line in index.ts.
 *
 * Take the drain drill. It `concerns` every workload whose pods a drain would evict. Its `run` asks the stage for the
 * occupied nodes, and plays `{ drain: node }` for each, which gives a trial: the cluster before and after, and a log of
 * how many pods served meanwhile. If `deployment/web` had none for ten seconds, it yields a `drain-outage` about that.
 * `check` calls `run` once in each run, and merges the observations into findings. A workload that the drill concerns,
 * and of which it observed nothing, has passed.
 */
export interface Drill {
  readonly name: string;
  readonly rules: readonly Rule[];
  /** Whether it has anything to try on this workload, in this cluster. */
  concerns(workload: KubeObject, stage: Stage): boolean;
  /** Why a workload that it concerns, and whose pods run, cannot pass it all the same. Continues "not judged:". */
  whyUnjudged?(workload: KubeObject, stage: Stage): string | undefined;
  /** Takes its workloads and nodes from the stage, which may be focused on a few. */
  run(stage: Stage): Iterable<Observation>;
}
