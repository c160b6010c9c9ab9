import { minBy, unique } from '../../collections/lists.ts';
import { pick } from '../../collections/random.ts';
import { DONE, type Outcome, on } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { create, remove, update, updateStatus, type Writes } from '../../control/writes.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { type Key, keyFor, keyOf } from '../../kube/objects.ts';
import { wholeValue } from '../../kube/quantity.ts';
import { selects } from '../../kube/selectors.ts';
import type { Node, PersistentVolume, PersistentVolumeClaim, StorageClass } from '../../kube/types/index.ts';
import { withDefaultClass } from '../admission.ts';
import type { Controller, World } from '../world.ts';

const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
/** Provisioners that carve volumes out of the node's own disks. */
const NODE_LOCAL_PROVISIONER = /local|hostpath|topolvm|lvm|zfs|directpv/i;

function sizeOf({ spec }: PersistentVolume): number {
  return wholeValue(spec.capacity?.storage ?? 0);
}

function suits(volume: PersistentVolume, { spec }: PersistentVolumeClaim): boolean {
  return (
    (volume.spec.storageClassName ?? '') === (spec.storageClassName ?? '') &&
    (volume.spec.volumeMode ?? 'Filesystem') === (spec.volumeMode ?? 'Filesystem') &&
    sizeOf(volume) >= wholeValue(spec.resources?.requests?.storage ?? 0) &&
    (spec.accessModes ?? []).every((mode) => volume.spec.accessModes?.includes(mode)) &&
    (!spec.selector || selects(spec.selector, volume.metadata.labels))
  );
}

function existingVolumeFor(
  view: View,
  claim: PersistentVolumeClaim,
  waitsForPod: boolean,
): PersistentVolume | undefined {
  if (claim.spec.volumeName) return view.get('PersistentVolume', claim.spec.volumeName);
  const [reserved] = view
    .lookup('PersistentVolume', 'claim', keyOf(claim))
    .filter(({ status }) => status?.phase !== 'Released');
  if (reserved || waitsForPod) return reserved;
  return minBy(
    view.lookup('PersistentVolume', 'claim', '').filter((volume) => suits(volume, claim)),
    sizeOf,
  );
}

/** A class that binds at once picks a zone with no regard for the pod. */
function anyZone(world: World, claim: PersistentVolumeClaim, storageClass: StorageClass): string | undefined {
  const allowed = storageClass.allowedTopologies
    ?.flatMap((term) => term.matchLabelExpressions ?? [])
    .flatMap(({ key, values }) => (key.endsWith('zone') ? values : []));
  const zones = allowed?.length
    ? allowed
    : unique(world.view.list('Node').flatMap((node) => node.metadata.labels?.[ZONE_LABEL] ?? []));
  return world.draw(({ seed }) => pick(zones, seed, keyOf(claim)));
}

function provision(
  world: World,
  claim: PersistentVolumeClaim,
  storageClass: StorageClass,
  node: Node | undefined,
): PersistentVolume {
  const { accessModes, volumeMode, resources } = claim.spec;
  const name = `pvc-${claim.metadata.uid}`;
  const key = node && NODE_LOCAL_PROVISIONER.test(storageClass.provisioner) ? HOSTNAME_LABEL : ZONE_LABEL;
  const value = node ? node.metadata.labels?.[key] : anyZone(world, claim, storageClass);
  // A volume for many nodes is a file share, which every zone reaches.
  const pinned = value !== undefined && !accessModes?.includes('ReadWriteMany');
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      accessModes,
      volumeMode,
      capacity: { storage: resources?.requests?.storage ?? 0 },
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy ?? 'Delete',
      claimRef: { name: claim.metadata.name, namespace: claim.metadata.namespace },
      csi: { driver: storageClass.provisioner, volumeHandle: name },
      nodeAffinity: pinned
        ? { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }] } }
        : undefined,
    },
  };
}

function* bind(claim: PersistentVolumeClaim, volume: PersistentVolume): Writes<void> {
  const { name, namespace, uid, annotations } = claim.metadata;
  const reserved = yield* update({ ...volume, spec: { ...volume.spec, claimRef: { name, namespace, uid } } });
  if (reserved.ok) yield* updateStatus({ ...reserved.object, status: { phase: 'Bound' } });
  const metadata = { ...claim.metadata, annotations: { ...annotations, [BIND_COMPLETED]: 'yes' } };
  const bound = yield* update({ ...claim, metadata, spec: { ...claim.spec, volumeName: volume.metadata.name } });
  const { accessModes, capacity } = volume.spec;
  if (bound.ok) yield* updateStatus({ ...bound.object, status: { phase: 'Bound', accessModes, capacity } });
}

function* release(view: View, claim: Key): Writes<void> {
  for (const volume of view
    .lookup('PersistentVolume', 'claim', claim)
    .filter(({ status }) => status?.phase === 'Bound')) {
    if (volume.spec.persistentVolumeReclaimPolicy === 'Delete') yield remove(volume);
    else yield* updateStatus({ ...volume, status: { phase: 'Released' } });
  }
}

function unboundClaims(view: View): Key[] {
  return view
    .list('PersistentVolumeClaim')
    .filter(({ status }) => status?.phase !== 'Bound')
    .map(keyOf);
}

/** Binds claims to the volumes that they name or match, and provisions the rest. */
export const volumeBinder: Controller = {
  name: 'persistent volume',
  triggers: [
    on('PersistentVolumeClaim', ({ key }) => [key]),
    on('PersistentVolume', ({ before, after }, view) => {
      const claim = after?.spec.claimRef;
      if (claim) return after.status?.phase === 'Bound' ? [] : [keyFor(claim.namespace, claim.name)];
      return after && !before ? unboundClaims(view) : [];
    }),
    on('StorageClass', (_, view) => unboundClaims(view)),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const { view } = world;
    const stored = view.get('PersistentVolumeClaim', key);
    if (!stored) yield* release(view, key);
    if (!stored || (stored.status?.phase === 'Bound' && stored.metadata.annotations?.[BIND_COMPLETED])) return DONE;
    const claim = stored.spec.volumeName ? stored : withDefaultClass(view, stored);
    if (claim !== stored) {
      yield* update(claim);
      return DONE;
    }
    const storageClass = view.get('StorageClass', claim.spec.storageClassName ?? '');
    const waitsForPod = storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
    let volume = existingVolumeFor(view, claim, waitsForPod);
    const node = view.get('Node', claim.metadata.annotations?.[SELECTED_NODE] ?? '');
    const provisions =
      storageClass && storageClass.provisioner !== 'kubernetes.io/no-provisioner' && (node || !waitsForPod);
    if (!volume && !claim.spec.volumeName && provisions) {
      const made = yield* create(provision(world, claim, storageClass, node));
      if (made.ok) volume = made.object;
    }
    const holder = volume?.spec.claimRef;
    if (volume && (!holder || keyFor(holder.namespace, holder.name) === key)) yield* bind(claim, volume);
    if (!volume && claim.status?.phase === undefined) yield* updateStatus({ ...claim, status: { phase: 'Pending' } });
    return DONE;
  },
};
