import type { Source } from './errors.ts';
import type { Version } from './features.ts';
import type { Identity } from './identity.ts';
import type { ProviderName } from './providers.ts';
import type { KubeObject, LabelSelector } from './types/index.ts';

/** Something in the input that could change the answer, and that we leave out or only assume. */
export interface NotModelled {
  readonly environment?: string;
  readonly namespace?: string;
  /** `kind/name`, when it is about one object. */
  readonly object?: string;
  readonly message: string;
  /** It may make pods that no drill saw, so `check` counts it as not judged. */
  readonly mayMakePods?: true;
  /** A kind that could not be read from the cluster, as `kindOf` names it. */
  readonly unreadKind?: string;
}

/** What every question is asked about. Namespaced objects carry their namespace; none needs its defaults. */
export interface Inputs {
  /** What the cluster already holds: a snapshot, or a live cluster. */
  readonly existing: readonly KubeObject[];
  /** What is applied on top, in order. */
  readonly applied: readonly KubeObject[];
  /** As `kubectl apply --prune -l`: existing objects that match and are not applied are deleted. */
  readonly prune?: LabelSelector;
  /** The size of the built-in cluster, if it comes to be used. */
  readonly builtInNodes?: number;
  /** When `existing` was read, in milliseconds since 1970. */
  readonly takenAt?: number;
  /** The Kubernetes version that `existing` was read from, such as `v1.34.3`. */
  readonly serverVersion?: string;
  /** The API versions that a live cluster serves, such as `apps/v1`. Charts ask for them. */
  readonly apiVersions?: readonly string[];
  /** The version to judge by, whatever the cluster says. */
  readonly kubernetesVersion?: Version;
  /** Who runs the cluster. By default its nodes tell. */
  readonly provider?: ProviderName;
  /** The salt of the hashes that stand for private values in `existing`. Only the snapshot's owner has it. */
  readonly salt?: string;
  /** Gaps known from reading, such as a kind that RBAC forbids. */
  readonly notModelled?: readonly NotModelled[];
  /** Where the object with this identity, or one of its fields, was written. */
  readonly locate?: (identity: Identity, path?: readonly (string | number)[]) => Source | undefined;
}
