import { joiner } from '../collections/joiner.ts';
import { type Identity, identityFor } from '../kube/identity.ts';
import { kindInfo, kindOf } from '../kube/kinds.ts';
import { type Key, keyFor } from '../kube/objects.ts';
import { claimNamesOf, daemonNodeOf } from '../kube/pods.ts';
import type {
  HorizontalPodAutoscaler,
  KubeObject,
  LabelSelector,
  OwnerReference,
  PersistentVolume,
  Pod,
  PodDisruptionBudget,
  Service,
  VolumeAttachment,
} from '../kube/types/index.ts';

export type IndexName =
  'namespace' | 'owner' | 'label' | 'node' | 'claim' | 'selector' | 'target' | 'volume' | 'daemon';

export interface Index {
  readonly name: IndexName;
  /** The part of the spec, labels or owners that the values follow from. While it is the same, an update skips the index. */
  basis(object: KubeObject): unknown;
  values(object: KubeObject): readonly string[];
}

function index<T extends KubeObject>(
  name: IndexName,
  basis: (object: T) => unknown,
  values: (object: T) => readonly string[],
): Index {
  return { name, basis, values } as Index;
}

/** For an index whose values follow from its basis and the namespace alone, which the pods of one template share. */
function sharedBySiblings({ name, basis, values }: Index): Index {
  let last: { basis: unknown; namespace: string | undefined; values: readonly string[] } | undefined;
  return index(name, basis, (object) => {
    const { namespace } = object.metadata;
    const part = basis(object);
    if (!last || last.basis !== part || last.namespace !== namespace)
      last = { basis: part, namespace, values: values(object) };
    return last.values;
  });
}

/** Whether an update surely leaves the object where it is in every index. */
export function isFiledAlike(before: KubeObject & { spec?: unknown }, after: KubeObject & { spec?: unknown }): boolean {
  return (
    before.spec === after.spec &&
    before.metadata.labels === after.metadata.labels &&
    before.metadata.ownerReferences === after.metadata.ownerReferences
  );
}

const [keyEntry, valueEntry] = [joiner('/'), joiner('=')];
const ownerInNamespace = joiner('/');

export function labelEntry(namespace: string | undefined, key: string, value: string): string {
  return valueEntry(keyEntry(namespace ?? '', key), value);
}

/** Where selectors are filed that need no one label, and so must be tried on every pod of the namespace. */
export function wildcardEntry(namespace: string | undefined): string {
  return keyEntry(namespace ?? '', '*');
}

/** Owners of a foreign kind are taken to share their dependent's namespace. */
export function ownerKey(dependent: KubeObject, kind: string, name: string): Key {
  const { namespace } = dependent.metadata;
  return namespace && kindInfo(kind)?.namespaced !== false ? ownerInNamespace(namespace, name) : name;
}

export function ownerIdentity(
  dependent: KubeObject,
  owner: Pick<OwnerReference, 'apiVersion' | 'kind' | 'name'>,
): Identity {
  const kind = kindOf(owner);
  return identityFor(kind, ownerKey(dependent, kind, owner.name));
}

export function selectorOf(object: Service | PodDisruptionBudget): LabelSelector | undefined {
  if (object.kind !== 'Service') return (object as PodDisruptionBudget).spec.selector;
  const matchLabels = (object as Service).spec?.selector;
  return matchLabels && { matchLabels };
}

const byNamespace = index<KubeObject>(
  'namespace',
  () => 0,
  ({ metadata }) => (metadata.namespace ? [metadata.namespace] : []),
);

const byOwner = index<KubeObject>(
  'owner',
  ({ metadata }) => metadata.ownerReferences,
  (object) => object.metadata.ownerReferences?.map((owner) => ownerIdentity(object, owner)) ?? [],
);

const bySelector = index<Service | PodDisruptionBudget>(
  'selector',
  ({ spec }) => spec?.selector,
  (object) => {
    const { namespace } = object.metadata;
    const [first] = Object.entries(selectorOf(object)?.matchLabels ?? {});
    return [first ? labelEntry(namespace, ...first) : wildcardEntry(namespace)];
  },
);

const COMMON: readonly Index[] = [byNamespace, byOwner];

/** Kept up on every write and never built late, so that lookups give one order in a fork and in a replay. */
const INDEXES = new Map<string, readonly Index[]>([
  [
    'Pod',
    [
      ...COMMON.map(sharedBySiblings),
      index<Pod>(
        'node',
        ({ spec }) => spec.nodeName,
        ({ spec }) => (spec.nodeName ? [spec.nodeName] : []),
      ),
      sharedBySiblings(
        index<Pod>(
          'label',
          ({ metadata }) => metadata.labels,
          ({ metadata }) =>
            Object.entries(metadata.labels ?? {}).map(([key, value]) => labelEntry(metadata.namespace, key, value)),
        ),
      ),
      index<Pod>(
        'daemon',
        ({ metadata }) => metadata.ownerReferences,
        (pod) => {
          const node = daemonNodeOf(pod);
          return node === undefined ? [] : [node];
        },
      ),
      index<Pod>(
        'claim',
        ({ spec }) => spec.volumes,
        (pod) => claimNamesOf(pod).map((name) => keyFor(pod.metadata.namespace, name)),
      ),
    ],
  ],
  [
    'ReplicaSet',
    // Those with no owner are filed under the empty key, for a Deployment to adopt.
    [
      byNamespace,
      { ...byOwner, values: (object) => (object.metadata.ownerReferences?.length ? byOwner.values(object) : ['']) },
    ],
  ],
  ['Service', [...COMMON, bySelector]],
  ['PodDisruptionBudget', [...COMMON, bySelector]],
  [
    'HorizontalPodAutoscaler',
    [
      ...COMMON,
      index<HorizontalPodAutoscaler>(
        'target',
        ({ spec }) => spec.scaleTargetRef,
        (autoscaler) => [ownerIdentity(autoscaler, { apiVersion: 'apps/v1', ...autoscaler.spec.scaleTargetRef })],
      ),
    ],
  ],
  [
    'PersistentVolume',
    [
      ...COMMON,
      // Volumes that no claim holds are filed under the empty key.
      index<PersistentVolume>(
        'claim',
        ({ spec }) => spec.claimRef,
        ({ spec }) => [spec.claimRef ? keyFor(spec.claimRef.namespace, spec.claimRef.name) : ''],
      ),
    ],
  ],
  [
    'VolumeAttachment',
    [
      index<VolumeAttachment>(
        'node',
        ({ spec }) => spec,
        ({ spec }) => [spec.nodeName],
      ),
      index<VolumeAttachment>(
        'volume',
        ({ spec }) => spec,
        ({ spec }) => [spec.source.persistentVolumeName ?? ''],
      ),
    ],
  ],
]);

export function indexesOf(kind: string): readonly Index[] {
  return INDEXES.get(kind) ?? COMMON;
}
