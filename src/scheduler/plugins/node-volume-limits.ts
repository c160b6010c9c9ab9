import { countOf } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { keyOf } from '../../kube/objects.ts';
import type { CSINode, PersistentVolume, PersistentVolumeClaim, Volume } from '../../kube/types/index.ts';
import type { PodInfo } from '../cache/pod-info.ts';
import { departedPod, ownClaimWritten, wasWritten } from '../events.ts';
import { type Cycle, type Filter, type Plugin, type PodOverlay, podsIn, resolvable } from '../framework.ts';
import { findClaim, findClass } from './claims.ts';

const REASON = 'node(s) exceed max volume count';
const REFUSED = resolvable(REASON);

interface Attachment {
  readonly driver: string;
  readonly handle: string;
  /** The in-tree plugin that the driver stands in for. */
  readonly migrated?: string;
}

/** The other in-tree plugins count on every node. This one counts only where the CSINode says that it has been migrated. */
const PORTWORX = 'kubernetes.io/portworx-volume';

const IN_TREE = [
  { source: 'awsElasticBlockStore', id: 'volumeID', plugin: 'kubernetes.io/aws-ebs', driver: 'ebs.csi.aws.com' },
  { source: 'gcePersistentDisk', id: 'pdName', plugin: 'kubernetes.io/gce-pd', driver: 'pd.csi.storage.gke.io' },
  { source: 'azureDisk', id: 'diskURI', plugin: 'kubernetes.io/azure-disk', driver: 'disk.csi.azure.com' },
  { source: 'cinder', id: 'volumeID', plugin: 'kubernetes.io/cinder', driver: 'cinder.csi.openstack.org' },
  { source: 'portworxVolume', id: 'volumeID', plugin: PORTWORX, driver: 'pxd.portworx.com' },
];

function inTreeAttachment(volume: Volume | PersistentVolume['spec']): Attachment | undefined {
  const known = IN_TREE.find(({ source }) => volume[source]);
  const handle = known && (volume[known.source] as Record<string, string>)[known.id];
  return known && handle ? { driver: known.driver, handle, migrated: known.plugin } : undefined;
}

/** A claim with no volume yet counts against the driver that will provision it. */
function claimAttachment(view: View, claim: PersistentVolumeClaim): Attachment | undefined {
  const spec = view.get('PersistentVolume', claim.spec.volumeName ?? '')?.spec;
  if (spec) return spec.csi ? { driver: spec.csi.driver, handle: spec.csi.volumeHandle } : inTreeAttachment(spec);
  const provisioner = findClass(view, claim)?.provisioner;
  if (!provisioner) return undefined;
  const known = IN_TREE.find(({ plugin }) => plugin === provisioner);
  return { driver: known?.driver ?? provisioner, handle: `claim ${keyOf(claim)}`, migrated: known?.plugin };
}

function attachmentsOf(view: View, { namespace, claims, spec }: PodInfo): Attachment[] {
  const claimed = claims.map((name) => {
    const claim = findClaim(view, namespace, name);
    return claim && claimAttachment(view, claim);
  });
  return [...claimed, ...(spec.volumes ?? []).map(inTreeAttachment)].filter((each) => each !== undefined);
}

function handlesOf(attachments: readonly Attachment[], driver: string, { metadata }: CSINode): Set<string> {
  const migrations = metadata.annotations?.['storage.alpha.kubernetes.io/migrated-plugins']?.split(',');
  const counted = attachments.filter(
    (each) => each.driver === driver && (each.migrated !== PORTWORX || migrations?.includes(PORTWORX)),
  );
  return new Set(counted.map(({ handle }) => handle));
}

/** The drivers whose limit on this node the pod's volumes would pass. */
function overflows(
  cycle: Cycle,
  wanted: readonly Attachment[],
  slot: number,
  overlay: PodOverlay,
): { driver: string; attached: number; limit: number }[] {
  const { view, snapshot } = cycle;
  const name = snapshot.names[slot] as string;
  const csiNode = view.get('CSINode', name);
  if (!csiNode) return [];
  const lingering = view.platform.features.countsAttachments ? view.lookup('VolumeAttachment', 'node', name) : [];
  const atMost = (snapshot.volumeCounts[slot] as number) + lingering.length + wanted.length;
  return (csiNode.spec.drivers ?? []).flatMap(({ name: driver, allocatable }) => {
    const limit = allocatable?.count;
    if (limit === undefined || (atMost <= limit && overlay.added.length === 0)) return [];
    const inUse = podsIn(cycle, slot, overlay).flatMap((pod) => attachmentsOf(view, pod));
    const attached = handlesOf(inUse, driver, csiNode);
    const added = countOf(handlesOf(wanted, driver, csiNode), (handle) => !attached.has(handle));
    for (const { spec } of lingering) {
      const csi = view.get('PersistentVolume', spec.source.persistentVolumeName ?? '')?.spec.csi;
      if (csi && spec.attacher === driver) attached.add(csi.volumeHandle);
    }
    return added > 0 && attached.size + added > limit ? { driver, attached: attached.size, limit } : [];
  });
}

export const nodeVolumeLimits: Plugin = {
  name: 'NodeVolumeLimits',
  preFilter(cycle): Filter | undefined {
    if (!cycle.info.spec.volumes || cycle.view.count('CSINode') === 0) return undefined;
    const wanted = attachmentsOf(cycle.view, cycle.info);
    if (wanted.length === 0) return undefined;
    return {
      filter: (slot, overlay) => (overflows(cycle, wanted, slot, overlay).length > 0 ? REFUSED : undefined),
      explain: (slot, overlay) =>
        overflows(cycle, wanted, slot, overlay).map(({ driver, attached, limit }) => ({
          reason: REASON,
          cause: `cannot attach more volumes of ${driver}`,
          detail: `${attached} of ${limit} attached`,
        })),
    };
  },
  queueingHint(pod, event): boolean {
    const { kind, before, after } = event.change;
    const freed = departedPod(event)?.spec.volumes ?? [];
    return (
      freed.some((volume) => volume.persistentVolumeClaim || volume.ephemeral || inTreeAttachment(volume)) ||
      wasWritten(event, 'CSINode') ||
      (ownClaimWritten(pod, event) && !before) ||
      (kind === 'VolumeAttachment' && !after)
    );
  },
};
