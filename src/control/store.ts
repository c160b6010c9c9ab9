import { minBy } from '../collections/lists.ts';
import { type Identity, keyIn, kindIn } from '../kube/identity.ts';
import { type Kind, type Kinds, kindOf } from '../kube/kinds.ts';
import { controllerOf, hasOtherController, type Key, keyOf } from '../kube/objects.ts';
import { DEFAULT_PLATFORM, type Platform } from '../kube/platform.ts';
import { selects } from '../kube/selectors.ts';
import type { KubeObject, LabelSelector, Pod } from '../kube/types/index.ts';
import { Indexer } from './indexer.ts';
import { type IndexName, indexesOf, labelEntry, ownerIdentity, selectorOf, wildcardEntry } from './indexes.ts';
import type { Change, View } from './view.ts';

const NONE: readonly never[] = [];

/** Indexed objects that fork in constant time: the simulator's etcd, and the operator's cache. */
export class Store implements View {
  private readonly indexers = new Map<string, Indexer>();
  /** Those that no fork can see. A trial writes few kinds, and shares the indexers of the others for good. */
  private readonly unshared = new Map<string, Indexer>();

  constructor(readonly platform = DEFAULT_PLATFORM) {}

  static of(objects: Iterable<KubeObject>, platform?: Platform): Store {
    const store = new Store(platform);
    for (const object of objects) store.put(object);
    return store;
  }

  fork(): Store {
    return this.only(this.indexers.keys());
  }

  only(kinds: Iterable<string>): Store {
    const fork = new Store(this.platform);
    for (const kind of kinds) {
      const indexer = this.indexers.get(kind);
      if (indexer) fork.indexers.set(kind, indexer);
      this.unshared.delete(kind);
    }
    return fork;
  }

  put(object: KubeObject): Change {
    const kind = kindOf(object);
    const key = keyOf(object);
    return { kind, key, before: this.writable(kind).put(key, object), after: object };
  }

  remove(object: KubeObject): Change {
    const kind = kindOf(object);
    const key = keyOf(object);
    const before = this.indexers.has(kind) ? this.writable(kind).remove(key) : undefined;
    return { kind, key, before, after: undefined };
  }

  /** Every object of every kind. */
  all(): KubeObject[] {
    return [...this.indexers.values()].flatMap((indexer) => indexer.all());
  }

  /** Objects of any kind that name the object with this identity as an owner. */
  dependentsOf(identity: Identity): KubeObject[] {
    const dependents: KubeObject[][] = [];
    for (const indexer of this.indexers.values())
      if (indexer.count('owner', identity) > 0) dependents.push(indexer.lookup('owner', identity));
    return dependents.flat();
  }

  get<K extends Kind>(kind: K, key: Key): Kinds[K] | undefined {
    return this.indexers.get(kind)?.get(key) as Kinds[K] | undefined;
  }

  /** The stored object of the same kind, namespace and name. */
  current(object: KubeObject): KubeObject | undefined {
    return this.indexers.get(kindOf(object))?.get(keyOf(object));
  }

  find(identity: Identity): KubeObject | undefined {
    return this.indexers.get(kindIn(identity))?.get(keyIn(identity));
  }

  list<K extends Kind>(kind: K, namespace?: string): readonly Kinds[K][] {
    if (namespace !== undefined) return this.lookup(kind, 'namespace', namespace);
    return (this.indexers.get(kind)?.all() ?? NONE) as readonly Kinds[K][];
  }

  kinds(): string[] {
    return [...this.indexers.keys()];
  }

  count(kind: Kind): number {
    return this.indexers.get(kind)?.size ?? 0;
  }

  lookup<K extends Kind>(kind: K, index: IndexName, value: string): Kinds[K][] {
    return (this.indexers.get(kind)?.lookup(index, value) ?? []) as Kinds[K][];
  }

  podsOn(node: string): Pod[] {
    return this.lookup('Pod', 'node', node);
  }

  controlledBy<K extends Kind>(kind: K, owner: KubeObject): Kinds[K][] {
    const { name } = owner.metadata;
    return this.lookup(
      kind,
      'owner',
      ownerIdentity(owner, { apiVersion: owner.apiVersion, kind: owner.kind, name }),
    ).filter((object) => controllerOf(object)?.name === name && !hasOtherController(object, owner));
  }

  selectPods(namespace: string, selector: LabelSelector | undefined): Pod[] {
    if (!selector) return [];
    const pods = this.indexers.get('Pod');
    const entries = Object.entries(selector.matchLabels ?? {}).map((label) => labelEntry(namespace, ...label));
    const rarest = minBy(entries, (entry) => pods?.count('label', entry) ?? 0);
    const candidates = rarest === undefined ? this.list('Pod', namespace) : this.lookup('Pod', 'label', rarest);
    return candidates.filter((pod) => selects(selector, pod.metadata.labels));
  }

  selecting<K extends 'PodDisruptionBudget' | 'Service'>(kind: K, pod: Pod): Kinds[K][] {
    if (this.count(kind) === 0) return [];
    const { namespace, labels } = pod.metadata;
    const candidates: Kinds[K][] = [];
    for (const key in labels)
      candidates.push(...this.lookup(kind, 'selector', labelEntry(namespace, key, labels[key] as string)));
    candidates.push(...this.lookup(kind, 'selector', wildcardEntry(namespace)));
    return candidates.filter((object) => selects(selectorOf(object), labels));
  }

  private writable(kind: string): Indexer {
    let indexer = this.unshared.get(kind);
    if (!indexer) {
      indexer = this.indexers.get(kind)?.fork() ?? new Indexer(indexesOf(kind));
      this.indexers.set(kind, indexer);
      this.unshared.set(kind, indexer);
    }
    return indexer;
  }
}
