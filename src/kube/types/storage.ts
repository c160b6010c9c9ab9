import type { KubeObject, LabelSelector, NodeSelector, ObjectMeta, Quantity, ResourceList } from './meta.ts';

export interface ClaimSpec {
  accessModes?: string[];
  storageClassName?: string;
  volumeName?: string;
  volumeMode?: string;
  volumeAttributesClassName?: string;
  selector?: LabelSelector;
  resources?: { requests?: ResourceList };
}

export interface ClaimTemplate {
  metadata?: Partial<ObjectMeta>;
  spec: ClaimSpec;
}

export interface PersistentVolumeClaim extends KubeObject {
  spec: ClaimSpec;
  status?: { phase?: string; accessModes?: string[]; capacity?: ResourceList };
}

export interface PersistentVolume extends KubeObject {
  spec: {
    capacity?: ResourceList;
    accessModes?: string[];
    storageClassName?: string;
    volumeMode?: string;
    volumeAttributesClassName?: string;
    persistentVolumeReclaimPolicy?: string;
    claimRef?: { namespace?: string; name: string; uid?: string };
    nodeAffinity?: { required?: NodeSelector };
    csi?: { driver: string; volumeHandle: string };
    local?: { path: string };
    hostPath?: { path: string };
    [source: string]: unknown;
  };
  status?: { phase?: string };
}

export interface StorageClass extends KubeObject {
  provisioner: string;
  volumeBindingMode?: string;
  reclaimPolicy?: string;
  allowedTopologies?: { matchLabelExpressions?: { key: string; values: string[] }[] }[];
}

export interface CSINode extends KubeObject {
  spec: { drivers?: { name: string; topologyKeys?: string[] | null; allocatable?: { count?: number } }[] };
}

export interface CSIDriver extends KubeObject {
  spec: { attachRequired?: boolean; storageCapacity?: boolean };
}

export interface CSIStorageCapacity extends KubeObject {
  storageClassName: string;
  nodeTopology?: LabelSelector;
  capacity?: Quantity;
  maximumVolumeSize?: Quantity;
}

export interface VolumeAttachment extends KubeObject {
  spec: { attacher: string; nodeName: string; source: { persistentVolumeName?: string } };
  status?: { attached: boolean };
}
