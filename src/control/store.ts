import { minBy } from '../collections/lists.ts';
import { MultiTable } from '../collections/multi-table.ts';
import { Table } from '../collections/table.ts';
import { type Kind, type Kinds, kindOf } from '../kube/kinds.ts';
import { controllerOf, type Key, keyOf, rememberKey } from '../kube/objects.ts';
import { selects } from '../kube/selectors.ts';
import type { KubeObject, LabelSelector, Pod } from '../kube/types/index.ts';
import {
  type Index,
  type IndexName,
  indexesOf,
  labelEntry,
  ownerIdentity,
  selectorOf,
  wildcardEntry,
} from './indexes.ts';
import type { Change, View } from './view.ts';

interface Shelf {
  readonly objects: Table<KubeObject>;
  /** In the order of `indexesOf(kind)`. */
  readonly indexes: readonly MultiTable[];
}

/** Indexed objects that fork in constant time: the simulator's etcd, and the operator's cache. */
export class Store implements View {
  private readonly shelves = new Map<string, Shelf>();

  static of(objects: Iterable<KubeObject>): Store {
    const store = new Store();
    for (const object of objects) store.put(object);
    return store;
  }

  fork(): Store {
    const fork = new Store();
    for (const [kind, { objects, indexes }] of this.shelves) {
      fork.shelves.set(kind, { objects: objects.fork(), indexes: indexes.map((index) => index.fork()) });
    }
    return fork;
  }

  put(object: KubeObject): Change {
    return this.replace(kindOf(object), keyOf(object), object);
  }

  remove(object: KubeObject): Change {
    return this.replace(kindOf(object), keyOf(object), undefined);
  }

  /** Every object of every kind. */
  all(): KubeObject[] {
    return [...this.shelves.values()].flatMap(({ objects }) => objects.values());
  }

  /** Objects of any kind that name the object with this identity as an owner. */
  dependentsOf(identity: string): KubeObject[] {
    return [...this.shelves.keys()].flatMap((kind) => this.lookup(kind as Kind, 'owner', identity));
  }

  get<K extends Kind>(kind: K, key: Key): Kinds[K] | undefined {
    const object = this.shelves.get(kind)?.objects.get(key);
    if (object && kind === 'Pod') rememberKey(object, key);
    return object as Kinds[K] | undefined;
  }

  /** The stored object of the same kind, namespace and name. */
  current(object: KubeObject): KubeObject | undefined {
    return this.shelves.get(kindOf(object))?.objects.get(keyOf(object));
  }

  find(identity: string): KubeObject | undefined {
    const colon = identity.indexOf(':');
    return this.shelves.get(identity.slice(0, colon))?.objects.get(identity.slice(colon + 1));
  }

  list<K extends Kind>(kind: K, namespace?: string): Kinds[K][] {
    if (namespace !== undefined) return this.lookup(kind, 'namespace', namespace);
    return (this.shelves.get(kind)?.objects.values() ?? []) as Kinds[K][];
  }

  count(kind: Kind): number {
    return this.shelves.get(kind)?.objects.size ?? 0;
  }

  lookup<K extends Kind>(kind: K, index: IndexName, value: string): Kinds[K][] {
    const objects = this.shelves.get(kind)?.objects;
    if (!objects?.size) return [];
    return (
      this.index(kind, index)
        ?.members(value)
        .map((key) => objects.get(key) as Kinds[K]) ?? []
    );
  }

  podsOn(node: string): Pod[] {
    return this.lookup('Pod', 'node', node);
  }

  controlledBy<K extends Kind>(kind: K, owner: KubeObject): Kinds[K][] {
    const { name, uid } = owner.metadata;
    return this.lookup(
      kind,
      'owner',
      ownerIdentity(owner, { apiVersion: owner.apiVersion, kind: owner.kind, name }),
    ).filter((object) => {
      const controller = controllerOf(object);
      // Hand-written objects have no uid; the name then has to do.
      return controller?.name === name && (!uid || !controller.uid || controller.uid === uid);
    });
  }

  selectPods(namespace: string, selector: LabelSelector | undefined): Pod[] {
    if (!selector) return [];
    const labels = this.index('Pod', 'label');
    const entries = Object.entries(selector.matchLabels ?? {}).map((label) => labelEntry(namespace, ...label));
    const rarest = minBy(entries, (entry) => labels?.count(entry) ?? 0);
    const candidates = rarest === undefined ? this.list('Pod', namespace) : this.lookup('Pod', 'label', rarest);
    return candidates.filter((pod) => selects(selector, pod.metadata.labels));
  }

  selecting<K extends 'PodDisruptionBudget' | 'Service'>(kind: K, pod: Pod): Kinds[K][] {
    if (this.count(kind) === 0) return [];
    const { namespace, labels } = pod.metadata;
    const entries = Object.entries(labels ?? {}).map((label) => labelEntry(namespace, ...label));
    return [...entries, wildcardEntry(namespace)]
      .flatMap((entry) => this.lookup(kind, 'selector', entry))
      .filter((object) => selects(selectorOf(object), labels));
  }

  private index(kind: string, name: IndexName): MultiTable | undefined {
    return this.shelves.get(kind)?.indexes[indexesOf(kind).findIndex((index) => index.name === name)];
  }

  private replace(kind: string, key: Key, after: KubeObject | undefined): Change {
    const definitions = indexesOf(kind);
    let shelf = this.shelves.get(kind);
    if (!shelf) {
      shelf = { objects: new Table(), indexes: definitions.map(() => new MultiTable()) };
      this.shelves.set(kind, shelf);
    }
    const before = shelf.objects.get(key);
    if (after) shelf.objects.set(key, after);
    else shelf.objects.delete(key);
    for (let position = 0; position < definitions.length; position++) {
      const definition = definitions[position] as Index;
      if (before && after && definition.basis(before) === definition.basis(after)) continue;
      const index = shelf.indexes[position] as MultiTable;
      const wanted = after ? definition.values(after) : [];
      for (const value of before ? definition.values(before) : [])
        if (!wanted.includes(value)) index.remove(value, key);
      for (const value of wanted) index.add(value, key);
    }
    return { kind, key, before, after };
  }
}
