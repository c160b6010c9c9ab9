import { groupBy } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { DONE, type Outcome, RETRY } from '../control/reconciler.ts';
import type { View } from '../control/view.ts';
import { workloadIdentity, workloadName } from '../control/workloads.ts';
import { type Reply, update, type Writes } from '../control/writes.ts';
import { isEqual } from '../kube/json.ts';
import { keyFor, referenceTo } from '../kube/objects.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import type { PolicyContext } from './context.ts';
import type { PolicyWith } from './matching.ts';
import type { CapabilityName } from './schema.ts';

/** Why something is left alone, or needs attention. */
export interface Decline {
  readonly reason: string;
  readonly message: string;
}

export interface Note extends Decline {
  readonly object?: string;
}

export interface Report {
  /** What the capability does now; in Audit mode, what it would do. */
  readonly summary: string;
  readonly notes: readonly Note[];
  /** Pods that the notes already show to be stuck. Those that the scheduler refuses are found by their mark. */
  readonly stranded?: readonly Pod[];
  /** Why the policy is not Ready. */
  readonly unready?: Decline;
  /** When the report goes out of date by itself. */
  readonly recheckAt?: number;
}

/** `pods` are the unfinished ones for which this policy decides the capability. */
export type Reporter<Name extends CapabilityName> = (
  policy: PolicyWith<Name>,
  pods: readonly Pod[],
  context: PolicyContext,
) => Report;

export function noteOn(object: KubeObject, decline: Decline): Note {
  return { ...decline, object: keyFor(object.metadata.namespace, referenceTo(object)) };
}

/** At most one note a workload: that of the first of its pods to have one. */
export function notesByWorkload(view: View, pods: readonly Pod[], check: (pod: Pod) => Decline | undefined): Note[] {
  return [...groupBy(pods, (pod) => workloadIdentity(view, pod))].flatMap(([identity, members]) => {
    const { namespace, workload } = workloadName(identity);
    for (const pod of members) {
      const decline = check(pod);
      if (decline) return [{ ...decline, object: keyFor(namespace, workload) }];
    }
    return [];
  });
}

/** `2 nodes (n1 and n2)` */
export function countedNames(objects: readonly KubeObject[], noun: string): string {
  const names = listed(objects.map(({ metadata }) => metadata.name));
  return `${counted(objects.length, noun)}${names && ` (${names})`}`;
}

/** An object that is gone needs nothing more. */
export function succeeded(reply: Reply): boolean {
  return reply.ok || reply.code === 404;
}

export function outcomeOf(success: boolean): Outcome {
  return success ? DONE : RETRY;
}

/** Writes `wanted` unless it equals `object`, and tells whether the object is now as wanted. */
export function* bringTo<T extends KubeObject>(object: T, wanted: T): Writes<boolean> {
  return isEqual(object, wanted) || succeeded(yield* update(wanted));
}
