import type { Reconciler } from '../control/reconciler.ts';
import type { View } from '../control/view.ts';
import type { FieldChange } from '../kube/edits.ts';
import type { Path } from '../kube/json.ts';
import type { Kind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/types/index.ts';

/**
 * The fields that Stowage reads of another project's kind. A text names a scalar, such as `int32`, or one of
 * Kubernetes' own types, such as `[]core.v1.Toleration`. A list of one shape stands for a list of that shape.
 */
export type Shape = string | readonly [Shape] | { readonly [field: string]: Shape };

/** Why an operator would refuse an object whose fields all have the right shape. */
export interface Objection {
  readonly path: Path;
  readonly message: string;
  readonly suggestion?: string;
}

/** A change to a resource that a fix may offer. */
export interface Setting {
  readonly title: string;
  readonly changes: readonly FieldChange[];
  readonly tradeOff?: string;
}

/**
 * Another project's kind, and what its operator does about it. Most operators only turn their resource into other
 * objects, which `makes` says: a Prometheus with two replicas makes one StatefulSet with two replicas.
 *
 * In a running cluster those objects are there already, and hold more than `makes` knows. They are left as they are,
 * and when the resource changes they get just the difference between what it made before and what it makes now.
 */
export interface CustomResource<T extends KubeObject = KubeObject> {
  /** As `kindOf` names it. */
  readonly kind: string;
  /** Any other field is passed over, and is left out of snapshots, since it may hold a secret. */
  readonly fields: { readonly spec: Shape; readonly status?: Shape };
  objections?(object: T): Objection[];
  /** The objects that its operator keeps. They get its namespace, and it as their controller. */
  makes?(view: View, object: T): KubeObject[];
  /** The other kinds in its namespace that `makes` reads. */
  readonly reads?: readonly Kind[];
  /** Where it says what one of those objects has in this field, so that a fix can change it there. */
  fieldFor?(object: T, made: KubeObject, field: Path): Path | undefined;
  /** The setting that makes its operator take one of its budgets away, or open it. */
  openBudget?(object: T, budget: KubeObject): Setting | undefined;
  /** What else its operator does. */
  readonly controller?: Reconciler;
  /** What is assumed about it, where that could change a verdict. */
  gap?(view: View, object: T, isApplied: boolean): string | undefined;
}
