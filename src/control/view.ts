import type { Identity } from '../kube/identity.ts';
import type { Kind, Kinds } from '../kube/kinds.ts';
import type { Key } from '../kube/objects.ts';
import type { Platform } from '../kube/platform.ts';
import type { KubeObject, LabelSelector, Pod } from '../kube/types/index.ts';
import type { IndexName } from './indexes.ts';

/** A cluster's objects, read-only. In a real cluster it is a cache, and may lag behind the API server. */
export interface View {
  readonly platform: Platform;
  get<K extends Kind>(kind: K, key: Key): Kinds[K] | undefined;
  /** By `identityOf`, for objects of any kind. */
  find(identity: Identity): KubeObject | undefined;
  /** In order of arrival. The list of a whole kind stays the very same one, in forks too, until that kind is written to. */
  list<K extends Kind>(kind: K, namespace?: string): readonly Kinds[K][];
  /** These kinds as they are now, and no other. */
  only(kinds: readonly Kind[]): View;
  /** Every kind that it holds, or has held. */
  kinds(): string[];
  count(kind: Kind): number;
  /** The objects filed under `value` in one of the indexes of indexes.ts. */
  lookup<K extends Kind>(kind: K, index: IndexName, value: string): Kinds[K][];
  /** Bound to the node, finished ones too. */
  podsOn(node: string): Pod[];
  /** The objects whose controller is `owner`. */
  controlledBy<K extends Kind>(kind: K, owner: KubeObject): Kinds[K][];
  selectPods(namespace: string, selector: LabelSelector | undefined): Pod[];
  /** The budgets or Services whose selector matches the pod. */
  selecting<K extends 'PodDisruptionBudget' | 'Service'>(kind: K, pod: Pod): Kinds[K][];
}

/** One write as a watch sees it: no `before` for a creation, no `after` for a removal. */
export interface Change<T extends KubeObject = KubeObject> {
  readonly kind: string;
  readonly key: Key;
  readonly before: T | undefined;
  readonly after: T | undefined;
}
