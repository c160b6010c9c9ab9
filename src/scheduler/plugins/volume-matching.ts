import { compareText } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { isDeleting, keyOf } from '../../kube/objects.ts';
import { wholeValue } from '../../kube/quantity.ts';
import { labelValue, matchesNodeTerm, selects } from '../../kube/selectors.ts';
import type {
  CSIStorageCapacity,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
} from '../../kube/types/index.ts';
import { classNameOf } from './claims.ts';

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

/** A claim that waits for its first consumer, with all that could serve it. */
export interface WaitingClaim {
  readonly claim: PersistentVolumeClaim;
  readonly storageClass: StorageClass;
  /** The one set aside for it, else those on offer, the smallest first. */
  readonly volumes: readonly PersistentVolume[];
  /** The pools that are large enough; undefined if the driver publishes none. */
  readonly pools: readonly CSIStorageCapacity[] | undefined;
}

/** What a waiting claim would get on one node. */
export type Provision = PersistentVolume | 'new volume' | 'other node' | 'no volume' | 'wrong topology' | 'no space';

export function requestedSize({ spec }: PersistentVolumeClaim): number {
  return wholeValue(spec.resources?.requests?.storage ?? 0);
}

function sizeOf({ spec }: PersistentVolume): number {
  return wholeValue(spec.capacity?.storage ?? 0);
}

/** A volume's node affinity is matched against labels only: `matchFields` always pass. */
export function reaches(node: Node, { spec }: PersistentVolume): boolean {
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms;
  return (
    terms?.some(({ matchExpressions, matchFields }) =>
      matchExpressions?.length ? matchesNodeTerm({ matchExpressions }, node) : Boolean(matchFields?.length),
    ) ?? true
  );
}

function couldHold(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  return (
    classNameOf(volume) === classNameOf(claim) &&
    sizeOf(volume) >= requestedSize(claim) &&
    (volume.spec.volumeMode ?? 'Filesystem') === (claim.spec.volumeMode ?? 'Filesystem') &&
    (volume.spec.volumeAttributesClassName ?? '') === (claim.spec.volumeAttributesClassName ?? '') &&
    !isDeleting(volume)
  );
}

function isOnOffer(volume: PersistentVolume, { spec }: PersistentVolumeClaim): boolean {
  return (
    (volume.status?.phase ?? 'Available') === 'Available' &&
    selects(spec.selector ?? {}, volume.metadata.labels) &&
    (spec.accessModes ?? []).every((mode) => volume.spec.accessModes?.includes(mode))
  );
}

function poolsFor(view: View, claim: PersistentVolumeClaim, storageClass: StorageClass): WaitingClaim['pools'] {
  if (!view.get('CSIDriver', storageClass.provisioner)?.spec.storageCapacity) return undefined;
  return view.list('CSIStorageCapacity').filter(({ storageClassName, maximumVolumeSize, capacity }) => {
    const largest = maximumVolumeSize ?? capacity;
    return (
      storageClassName === storageClass.metadata.name &&
      largest !== undefined &&
      wholeValue(largest) >= requestedSize(claim)
    );
  });
}

export function waitingClaim(view: View, claim: PersistentVolumeClaim, storageClass: StorageClass): WaitingClaim {
  const filedUnder = (key: string): PersistentVolume[] =>
    view.lookup('PersistentVolume', 'claim', key).filter((volume) => couldHold(volume, claim));
  const reserved = filedUnder(keyOf(claim)).find(
    ({ spec }) => !spec.claimRef?.uid || spec.claimRef.uid === claim.metadata.uid,
  );
  const volumes = reserved ? [reserved] : filedUnder('').filter((volume) => isOnOffer(volume, claim));
  volumes.sort((a, b) => sizeOf(a) - sizeOf(b) || compareText(a.metadata.name, b.metadata.name));
  return { claim, storageClass, volumes, pools: poolsFor(view, claim, storageClass) };
}

function allowsTopology({ allowedTopologies }: StorageClass, { metadata: { labels } }: Node): boolean {
  if (!allowedTopologies?.length) return true;
  return allowedTopologies.some(
    ({ matchLabelExpressions: all = [] }) =>
      all.length > 0 && all.every(({ key, values }) => values.some((value) => value === labelValue(labels, key))),
  );
}

function provision({ storageClass, pools }: WaitingClaim, node: Node): Provision {
  if (storageClass.provisioner === 'kubernetes.io/no-provisioner') return 'no volume';
  if (!allowsTopology(storageClass, node)) return 'wrong topology';
  return !pools || pools.some(({ nodeTopology }) => selects(nodeTopology, node.metadata.labels))
    ? 'new volume'
    : 'no space';
}

/** Serves the claims on one node, in the order in which kube-scheduler would meet their failures. */
export function provisionsOn(node: Node, claims: readonly WaitingClaim[]): Map<WaitingClaim, Provision> {
  const provisions = new Map<WaitingClaim, Provision>();
  const selectedNode = ({ claim }: WaitingClaim): string | undefined => claim.metadata.annotations?.[SELECTED_NODE];
  const started = claims.filter((each) => selectedNode(each) !== undefined);
  for (const each of started) if (selectedNode(each) !== node.metadata.name) return provisions.set(each, 'other node');
  for (const each of started) provisions.set(each, provision(each, node));
  const taken: PersistentVolume[] = [];
  for (const each of claims) {
    if (provisions.has(each)) continue;
    const volume = each.volumes.find((candidate) => !taken.includes(candidate) && reaches(node, candidate));
    if (volume) taken.push(volume);
    provisions.set(each, volume ?? provision(each, node));
  }
  return provisions;
}
