import { claimNamesOf } from '../../src/kube/pods.ts';
import { ZONE } from '../support/builders.ts';
import type { Api } from './api.ts';
import { detach, mirror, persist } from './mirror.ts';

const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

/** A stand-in for every CSI driver: it makes zonal disks, attaches them at once, and deletes them when released. */
export class Storage {
  private readonly claims: Map<string, any>;
  private readonly volumes: Map<string, any>;
  private readonly drivers: Map<string, any>;

  constructor(
    private readonly api: Api,
    signal: AbortSignal,
  ) {
    const write = (call: () => Promise<unknown>) => detach(persist(call, signal));
    this.drivers = mirror(api, 'CSIDriver', signal);
    this.claims = mirror(api, 'PersistentVolumeClaim', signal, (claim, gone) => {
      if (!gone && !claim.spec.volumeName && claim.metadata.annotations?.[PROVISIONER])
        write(() => this.provision(claim));
    });
    this.volumes = mirror(api, 'PersistentVolume', signal, (volume, gone) => {
      const { metadata, spec, status } = volume;
      const ours = metadata.annotations?.[PROVISIONED_BY] && spec.persistentVolumeReclaimPolicy === 'Delete';
      if (!gone && ours && status.phase === 'Released' && !metadata.deletionTimestamp) write(() => api.delete(volume));
    });
    mirror(api, 'VolumeAttachment', signal, (attachment, gone) => {
      if (!gone && !attachment.status.attached)
        write(() => api.patch(attachment, { status: { attached: true } }, 'status'));
    });
  }

  claimsBound(pod: any) {
    return this.volumesOf(pod).every(Boolean);
  }

  /** The pod's volumes that need attaching, named as a Node's status names them. */
  disksOf(pod: any) {
    const skipping = [...this.drivers.values()].filter(({ spec }) => !spec.attachRequired);
    return this.volumesOf(pod)
      .map((volume) => volume?.spec.csi)
      .filter((csi) => csi && !skipping.some(({ metadata }) => metadata.name === csi.driver))
      .map(({ driver, volumeHandle }) => `kubernetes.io/csi/${driver}^${volumeHandle}`);
  }

  private volumesOf(pod: any) {
    return claimNamesOf(pod).map((name) => {
      const claim = [...this.claims.values()].find(
        ({ metadata }) => metadata.name === name && metadata.namespace === pod.metadata.namespace,
      );
      return [...this.volumes.values()].find(({ metadata }) => metadata.name === claim?.spec.volumeName);
    });
  }

  /** The selected node's zone; for a class that binds at once, the first that it allows, or the first node's. */
  private async zoneFor(claim: any, storageClass: any) {
    const selected = claim.metadata.annotations[SELECTED_NODE];
    if (selected) return (await this.api.get('Node', selected)).metadata.labels?.[ZONE];
    const allowed = storageClass.allowedTopologies?.[0].matchLabelExpressions.find(({ key }: any) => key === ZONE);
    return allowed?.values[0] ?? (await this.api.list('Node'))[0]?.metadata.labels?.[ZONE];
  }

  private async provision(claim: any) {
    const { name, namespace, uid, annotations } = claim.metadata;
    const { accessModes, storageClassName, volumeMode, resources } = claim.spec;
    const storageClass = await this.api.get('StorageClass', storageClassName);
    if (storageClass.volumeBindingMode === 'WaitForFirstConsumer' && !annotations[SELECTED_NODE]) return;
    const zone = await this.zoneFor(claim, storageClass);
    const inZone = { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }] };
    await this.api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: storageClass.provisioner } },
      spec: {
        accessModes,
        storageClassName,
        volumeMode,
        capacity: { storage: resources.requests.storage },
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
        csi: { driver: storageClass.provisioner, volumeHandle: uid },
        nodeAffinity: zone && { required: inZone },
      },
    });
  }
}
