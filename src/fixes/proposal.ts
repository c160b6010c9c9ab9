import type { Action } from '../drills/staging/stage.ts';
import type { Edit } from '../kube/edits.ts';
import type { Identity } from '../kube/identity.ts';
import type { Symptom } from './symptom.ts';

/** How far a change strays from what the author meant. The search tries the cheapest first. */
export const PRICE = {
  /** Writes what was plainly meant. */
  slip: 1,
  /** Keeps every rule, and tunes how it is met. */
  tuning: 2,
  /** Adds a rule, or pods. */
  addition: 3,
  /** Gives up a guarantee. */
  loosening: 4,
  /** Costs machines, or needs our operator. */
  outlay: 5,
  /** Hurts others, or the workload. Even `--unsafe` writes it only for an error that has no other cure. */
  drastic: 9,
  /** Takes away what the author asked for, and may defeat the workload's purpose. It is listed, and never written. */
  sacrifice: 12,
} as const;

/** Something that a person must do beside applying the edits. It needs no text where the title says it all. */
export interface ManualStep {
  readonly text?: string;
  /** A change that no edit can make, for the simulator. A fix that has one is never written. */
  readonly actions?: readonly Action[];
  /** The identity of a workload whose pods must be made anew. */
  readonly restarts?: Identity;
}

/** A change that might cure a finding. It is offered only once it has been tried. */
export interface Proposal {
  /** Continues "Fix:", in lower case. */
  readonly title: string;
  /** The title for any count, if two proposals that differ only in their counts are to be told as one. */
  readonly tally?: { readonly count: number; titleFor(count: number): string };
  readonly price: number;
  readonly edits: readonly Edit[];
  /**
   * Why `fix --write` may make it unasked: it corrects a slip, or it changes how a rollout or a drain proceeds and the
   * drills show that the workload keeps serving meanwhile. Without this it takes `--unsafe`.
   */
  readonly safety?: 'slip' | 'if it keeps serving';
  readonly manual?: ManualStep;
  /** What is given up that no drill measures, as a sentence. */
  readonly tradeOff?: string;
  /** Proposals for the same setting are alternatives, and are never combined. By default, the title. */
  readonly setting?: string;
  /** It is worth trying only if no other value for its setting is a cure. */
  readonly isFallback?: boolean;
  /** If running pods stand in its way, it is still worth telling to someone who has none yet. */
  readonly suitsFirstDeploy?: boolean;
}

/** A new remedy is one file in remedies/ and one line in its list. It may propose freely: what changes nothing is dropped. */
export type Remedy = (symptom: Symptom) => Iterable<Proposal>;
