import type { View } from '../control/view.ts';
import type { FieldChange } from '../kube/edits.ts';
import type { Path } from '../kube/json.ts';
import type {
  ClaimSpec,
  ClaimTemplate,
  IntOrString,
  KubeObject,
  LabelSelector,
  Pod,
  PodTemplate,
} from '../kube/types/index.ts';
import type { Setting } from './custom-resource.ts';

/**
 * What a workload's pods are for. `replicated` pods serve, and are made again when they go. A `daemon`'s pods belong to
 * their nodes. `batch` pods run to an end. A `bare` pod has no controller, and nothing makes it again.
 */
export type Role = 'replicated' | 'daemon' | 'batch' | 'bare';

export interface RolloutLimits {
  readonly maxSurge?: IntOrString;
  readonly maxUnavailable?: IntOrString;
}

/** How a workload replaces its pods when their template changes. */
export interface Rollout<T extends KubeObject = KubeObject> {
  /** The changes by which `kubectl rollout restart`, or the kind's own tool, replaces every pod. */
  restart(workload: T, timestamp: string): FieldChange[];
  /**
   * `rolling` replaces a few pods at a time, and `recreate` stops all before it starts any. A `paused` rollout waits to
   * be resumed, and one that is `on-delete` for a person to delete each pod.
   */
  strategy(workload: T): 'rolling' | 'recreate' | 'paused' | 'on-delete';
  /** How many pods may run beyond the replicas, and how many may be missing. A daemon counts nodes. */
  limits(workload: T): { readonly surge: number; readonly unavailable: number };
  /** Why the controller does not just go on while a new pod is stuck, as a sentence. */
  whyStuck(view: View, workload: T): string;
  /** Why it stops pods that were still needed, as a sentence without its full stop. */
  whyOutage(workload: T): string;
  /** Whether a rollout that has come to rest left old pods behind, although no new pod is stuck. */
  isUnfinished?(workload: T): boolean;
  /** The changes to a manifest that make it roll within these limits. Absent if the kind has no such settings. */
  withLimits?(written: T, limits: RolloutLimits): FieldChange[];
  /** Another setting by which a rollout that lacks room needs less of it. */
  makeRoom?(workload: T): Setting | undefined;
  /** The changes to a manifest that make it stop every old pod first. */
  readonly toRecreate?: readonly FieldChange[];
  /** The label by which the pods of one revision are told from the next, for `matchLabelKeys`. */
  readonly revisionLabel?: string;
}

/** One pod of a pod set, and the claims that are made for it. */
export interface Member {
  readonly template: PodTemplate;
  readonly claims: readonly { readonly name: string; readonly spec: ClaimSpec }[];
}

/** The pods that a cluster shows are made again as they were, but for what has since changed in `member`. */
export interface PodSet<T extends KubeObject = KubeObject> {
  /** The names of the pods that it wants, given those that it has. */
  names(set: T, present: readonly string[]): readonly string[];
  /** Undefined if the object does not describe that pod. */
  member(set: T, name: string): Member | undefined;
  /** A new member is made only once those before it are Ready. */
  readonly isOrdered?: boolean;
  /** Whether a rollout leaves this pod to the end. */
  goesLast?(pod: Pod): boolean;
}

/** What the API server refuses to change. `changedImmutableField` applies it. */
export interface Immutability<T extends KubeObject = KubeObject> {
  readonly immutable: readonly Path[];
  /** The exceptions: whether it lets this one value within such a field change all the same. */
  mayChange?(before: T, after: T, path: Path): boolean;
}

/**
 * All that the engine knows about one kind of workload. Drills, fixes and answers ask this, and so never name a kind.
 *
 * A kind either controls pods itself, as a Deployment does through its ReplicaSets, or has `parts`: other workloads
 * that it makes, as a Knative Service makes Deployments. Findings name the workload that controls the pods. Fixes edit
 * its root owner, which is what a person wrote.
 *
 * For example, take the finding that `deployment/hello-00001-deployment` has one replica. `rootOwnerOf` leads to the
 * Knative Service `hello`, whose kind answers `scale(hello, 2)` with a change to its `min-scale` annotation. Once that
 * is applied, `parts(view, hello)` ends in the Deployment of the new revision, and the drill is repeated on that. The
 * same remedy sets `spec.replicas` on a plain Deployment, and it does not know the difference.
 *
 * A kind that keeps a pod template in the usual place starts from `withTemplateAt`:
 *
 * ```ts
 * export const replicaSet: WorkloadKind<ReplicaSet> = {
 *   ...withTemplateAt(['spec', 'template']),
 *   ...withReplicasAt(['spec', 'replicas']),
 *   kind: 'ReplicaSet',
 *   role: 'replicated',
 *   immutable: [['spec', 'selector']],
 * };
 * ```
 */
export interface WorkloadKind<T extends KubeObject = KubeObject> extends Immutability<T> {
  /** As `kindOf` names it. */
  readonly kind: string;
  readonly role: Role;
  /** Its pods keep their names and claims, so one is replaced only once it is gone, even from a dead node. */
  readonly isStateful?: boolean;

  /** Its pods, as far as the object describes them. */
  template(workload: T): PodTemplate | undefined;
  /** Where the object keeps a field of that template, such as `['spec', 'tolerations']`. Undefined if it cannot say it. */
  podField(workload: T, field: Path): Path | undefined;
  /** Selects its pods, of this revision and of later ones. */
  selector(workload: T): LabelSelector | undefined;
  /** The claims that each pod gets for itself, and where the object keeps each. */
  claimTemplates?(workload: T): { readonly path: Path; readonly claim: ClaimTemplate }[];
  /** Every pod that it has, finished and terminating ones too. */
  pods(view: View, workload: T): Pod[];

  /** How many pods it wants at once. Undefined if the object does not say. */
  replicas(workload: T): number | undefined;
  /** The field that says so. */
  readonly replicasField?: Path;
  /** The changes that make it keep this many pods. Absent if it cannot be scaled. */
  scale?(workload: T, replicas: number): FieldChange[];
  /** Absent if a changed template replaces no pod, or if its parts do that. */
  readonly rollout?: Rollout<T>;
  /** For a kind that only makes pods when its time comes: whether that will ever be. A `trigger` step starts a run. */
  isScheduled?(workload: T): boolean;

  /** For a controller that makes its pods one by one, with no ReplicaSet or StatefulSet in between. */
  readonly podSet?: PodSet<T>;
  /** The spec that an object of this kind must have had, when a cluster shows only the pods or ReplicaSets that it controls. */
  presume?(controlled: readonly KubeObject[]): object;
  /** The other object that holds its pod template, if it only refers to one. */
  templateHolder?(view: View, workload: T): KubeObject | undefined;

  /** The workloads that it has made and that control its pods, the newest last. */
  parts?(view: View, workload: T): KubeObject[];
  /** Whether a result's `deployment/web` is a part of the object of this name, which may be gone by then. */
  namesPart?(name: string, part: string): boolean;
  /** Its parts are revisions, each of which takes over from the one before. Otherwise they run side by side. */
  readonly hasRevisions?: boolean;
  /** The object of this kind that a part belongs to, where no owner reference leads there. */
  ownerOf?(view: View, part: KubeObject): T | undefined;
  /** What the kind's own admission webhook makes of a manifest. */
  admit?(workload: T): T;
  /** Its controller may refuse placement fields, so a PlacementPolicy is the surer way to set them. */
  readonly restrictsPlacement?: boolean;
  /** What a person must see to before this change can be applied, as sentences. */
  prerequisites?(view: View, before: T, after: T): string[];
}
