import { unique } from '../collections/lists.ts';
import { KINDS, type KindInfo } from '../kube/kinds.ts';
import type { KubeObject, Timestamp } from '../kube/types/index.ts';
import { ADMISSION_KINDS, POLICY_READS } from '../policies/index.ts';
import { NAME, SECRET_NAME } from './names.ts';

export const LEASE = 'Lease.coordination.k8s.io';
export const CLUSTER_ROLE = 'ClusterRole.rbac.authorization.k8s.io';
export const MUTATING_WEBHOOKS = 'MutatingWebhookConfiguration';
export const VALIDATING_WEBHOOKS = 'ValidatingWebhookConfiguration';

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: Timestamp;
    renewTime?: Timestamp;
    leaseTransitions?: number;
  };
}

export interface Secret extends KubeObject {
  data?: Record<string, string>;
}

declare module '../kube/kinds.ts' {
  interface Kinds {
    Secret: Secret;
    [LEASE]: Lease;
    [CLUSTER_ROLE]: KubeObject;
  }
}

/** A kind that the operator caches. The chart's read rights are derived from these. */
export interface Resource {
  /** As `kindOf` names it. */
  readonly kind: string;
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Only the object of this name is read; if namespaced, in the operator's namespace. */
  readonly only?: string;
}

/** What the scheduler filters by, beyond what the policies read themselves. */
const SCHEDULER_READS = [
  'Namespace',
  'Node',
  'Pod',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'PodDisruptionBudget',
  'StorageClass',
  'CSINode',
  'CSIDriver',
  'CSIStorageCapacity',
  'VolumeAttachment',
  'DeviceClass',
  'ResourceSlice',
  'ResourceClaim',
  'ResourceClaimTemplate',
];

function everyObjectOf(kind: string): Resource {
  const { apiVersion, resource, namespaced } = { ...KINDS, ...ADMISSION_KINDS }[kind] as Required<KindInfo>;
  return { kind, apiVersion, plural: resource, namespaced };
}

function ownObjectOf(kind: string, plural: string, scope: 'cluster' | 'namespace', only = NAME): Resource {
  const [, ...group] = kind.split('.');
  const apiVersion = group.length > 0 ? `${group.join('.')}/v1` : 'v1';
  return { kind, apiVersion, plural, namespaced: scope === 'namespace', only };
}

export const RESOURCES: readonly Resource[] = [
  ...unique([...SCHEDULER_READS, ...POLICY_READS]).map(everyObjectOf),
  ...[MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map((kind) => ({ ...everyObjectOf(kind), only: NAME })),
  ownObjectOf(CLUSTER_ROLE, 'clusterroles', 'cluster'),
  ownObjectOf('Secret', 'secrets', 'namespace', SECRET_NAME),
  ownObjectOf(LEASE, 'leases', 'namespace'),
];

export function resourceOf(kind: string): Resource | undefined {
  return RESOURCES.find((resource) => resource.kind === kind);
}

export function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace?: string): string {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${root}${namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
}
