import { unique } from '../../collections/lists.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf } from '../../kube/objects.ts';
import type {
  ClaimSpec,
  ClaimTemplate,
  KubeObject,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
} from '../../kube/types/index.ts';
import { podTemplateOf, workloadKind } from '../../workloads/index.ts';
import { DEFAULT_CLASS_ANNOTATION } from '../admission.ts';

const ASSUMED_KINDS = ['PriorityClass', 'RuntimeClass', 'StorageClass', 'PersistentVolumeClaim', 'PersistentVolume'];

function storageClass(name: string, annotations?: Record<string, string>): StorageClass {
  return {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name, annotations },
    provisioner: 'disk.csi.stowage.dev',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
}

function claimTemplatesOf(object: KubeObject): ClaimTemplate[] {
  return (
    workloadKind(object)
      ?.claimTemplates?.(object)
      .map(({ claim }) => claim) ?? []
  );
}

/** A volume that is set aside for the claim. Nothing tells where it is, so every node reaches it. */
function volumeFor({ metadata: { name, namespace }, spec }: PersistentVolumeClaim): PersistentVolume {
  const { accessModes, storageClassName, volumeMode, resources, volumeName = `${namespace}-${name}` } = spec;
  const capacity = { storage: resources?.requests?.storage ?? 0 };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: volumeName },
    spec: { accessModes, storageClassName, volumeMode, capacity, claimRef: { name, namespace } },
  };
}

function claimSpecsOf(object: KubeObject): ClaimSpec[] {
  if (isKind(object, 'PersistentVolumeClaim')) return [object.spec];
  const templates = claimTemplatesOf(object);
  const ephemeral =
    podTemplateOf(object)?.spec.volumes?.flatMap((volume) => volume.ephemeral?.volumeClaimTemplate ?? []) ?? [];
  return [...templates, ...ephemeral].map(({ spec }) => spec);
}

/** A class, claim or volume that an object names, that the input lacks, and that the real cluster is taken to have. */
export interface Assumption {
  readonly user: KubeObject;
  readonly madeUp: KubeObject;
}

function namedBy(object: KubeObject): KubeObject[] {
  const spec = podTemplateOf(object)?.spec;
  const made: (KubeObject & Record<string, unknown>)[] = [];
  const { priorityClassName, runtimeClassName } = (isKind(object, 'PlacementPolicy') ? object.spec.place : spec) ?? {};
  if (priorityClassName && !priorityClassName.match(/^system-(cluster|node)-critical$/)) {
    made.push({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: priorityClassName },
      value: spec?.priority ?? 0,
    });
  }
  if (runtimeClassName)
    made.push({
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: runtimeClassName },
      handler: runtimeClassName,
    });
  const ownClaims = claimTemplatesOf(object).map(({ metadata }) => metadata?.name);
  for (const { name, persistentVolumeClaim } of spec?.volumes ?? []) {
    if (!persistentVolumeClaim || ownClaims.includes(name)) continue;
    // Nothing is known of its access mode or zone, so it is one that stands in no pod's way.
    const claim = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } };
    made.push({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: persistentVolumeClaim.claimName, namespace: object.metadata.namespace },
      spec: claim,
    });
  }
  const classes = unique(
    claimSpecsOf(object).flatMap(({ storageClassName, volumeName }) =>
      storageClassName && !volumeName ? storageClassName : [],
    ),
  );
  return [...made, ...classes.map((name) => storageClass(name))];
}

/** A claim that names its volume, or that no class is to provision, counts on one that an administrator has made. */
function volumesFor(object: KubeObject, hasVolumes: boolean): PersistentVolume[] {
  if (!isKind(object, 'PersistentVolumeClaim')) return [];
  const { volumeName, storageClassName, selector } = object.spec;
  return volumeName || (!hasVolumes && (storageClassName === '' || selector)) ? [volumeFor(object)] : [];
}

export interface Assumed {
  readonly objects: readonly KubeObject[];
  readonly assumptions: readonly Assumption[];
}

/** Makes up what the input needs and lacks, of the kinds of which it cannot be known what the cluster has. */
export function assumeMissing(input: readonly KubeObject[], isUnseen: (kind: string) => boolean): Assumed {
  if (!ASSUMED_KINDS.some(isUnseen)) return { objects: [], assumptions: [] };
  const classes = input.filter((object) => isKind(object, 'StorageClass'));
  const hasDefault = classes.some(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true');
  const name = classes.some(({ metadata }) => metadata.name === 'standard') ? 'built-in' : 'standard';
  const defaults =
    hasDefault || !isUnseen('StorageClass') ? [] : [storageClass(name, { [DEFAULT_CLASS_ANNOTATION]: 'true' })];
  // A class that only pairs claims with the input's own volumes need not exist.
  const staticClasses = input.flatMap((object) =>
    isKind(object, 'PersistentVolume') ? storageClass(object.spec.storageClassName ?? '') : [],
  );
  const present = new Set([...input, ...defaults, ...staticClasses].map(identityOf));
  const hasVolumes = staticClasses.length > 0;
  const assumptions = input.flatMap((user) =>
    [...namedBy(user), ...volumesFor(user, hasVolumes)].flatMap((madeUp) =>
      isUnseen(madeUp.kind) && !present.has(identityOf(madeUp)) ? { user, madeUp } : [],
    ),
  );
  const madeUp = new Map(assumptions.map((assumption) => [identityOf(assumption.madeUp), assumption.madeUp]));
  const madeUpClasses = [...defaults, ...madeUp.values()].filter(({ kind }) => kind === 'StorageClass');
  // A made-up class provisions a disk on the first pod's node, and holds that pod's siblings to the node meanwhile.
  // A claim for many nodes is meant for a file share, which does neither.
  const shares = [...input, ...madeUp.values()]
    .filter((object) => isKind(object, 'PersistentVolumeClaim'))
    .filter(({ spec }) => !spec.volumeName && spec.accessModes?.some((mode) => mode.endsWith('Many')))
    .filter(({ spec }) => madeUpClasses.some(({ metadata }) => metadata.name === (spec.storageClassName ?? name)))
    .map(volumeFor);
  return { objects: [...defaults, ...madeUp.values(), ...shares], assumptions };
}
