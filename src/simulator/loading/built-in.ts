import { unique } from '../../collections/lists.ts';
import { isKind } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL, REGION_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { identityOf } from '../../kube/objects.ts';
import { templateOf } from '../../kube/pods.ts';
import type { ClaimSpec, KubeObject, Node, StorageClass } from '../../kube/types/index.ts';
import { DEFAULT_CLASS_ANNOTATION } from '../admission.ts';
import { DEFAULT_ALLOCATABLE, PLATFORM_LABELS } from '../node-groups/nodes.ts';

export const BUILT_IN_NODES = 3;
const ZONES = ['zone-a', 'zone-b', 'zone-c'];

/** The built-in cluster's node with this number, counted from 1. */
export function builtInNode(number: number): Node {
  const name = `node-${number}`;
  const labels = {
    ...PLATFORM_LABELS,
    'beta.kubernetes.io/os': 'linux',
    'beta.kubernetes.io/arch': 'amd64',
    [HOSTNAME_LABEL]: name,
    [REGION_LABEL]: 'region-1',
    [ZONE_LABEL]: ZONES[(number - 1) % ZONES.length] as string,
  };
  return { apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, status: { allocatable: DEFAULT_ALLOCATABLE } };
}

function storageClass(name: string, annotations?: Record<string, string>): StorageClass {
  return {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name, annotations },
    provisioner: 'disk.csi.stowage.dev',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
}

function claimSpecsOf(object: KubeObject): ClaimSpec[] {
  if (isKind(object, 'PersistentVolumeClaim')) return [object.spec];
  const templates = isKind(object, 'StatefulSet') ? (object.spec.volumeClaimTemplates ?? []) : [];
  const ephemeral =
    templateOf(object)?.spec.volumes?.flatMap((volume) => volume.ephemeral?.volumeClaimTemplate ?? []) ?? [];
  return [...templates, ...ephemeral].map(({ spec }) => spec);
}

/** A class or claim that an object names, that the input lacks, and that the built-in cluster makes up. */
export interface Assumption {
  readonly user: KubeObject;
  readonly madeUp: KubeObject;
}

function namedBy(object: KubeObject): KubeObject[] {
  const spec = templateOf(object)?.spec;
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
  const ownClaims = isKind(object, 'StatefulSet')
    ? (object.spec.volumeClaimTemplates ?? []).map(({ metadata }) => metadata?.name)
    : [];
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

export interface BuiltInCluster {
  readonly objects: readonly KubeObject[];
  readonly assumptions: readonly Assumption[];
}

export function builtInCluster(input: readonly KubeObject[], nodes: number): BuiltInCluster {
  const classes = input.filter((object) => isKind(object, 'StorageClass'));
  const hasDefault = classes.some(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true');
  const name = classes.some(({ metadata }) => metadata.name === 'standard') ? 'built-in' : 'standard';
  const defaults = hasDefault ? [] : [storageClass(name, { [DEFAULT_CLASS_ANNOTATION]: 'true' })];
  // A class that only pairs claims with the input's own volumes need not exist.
  const staticClasses = input.flatMap((object) =>
    isKind(object, 'PersistentVolume') ? storageClass(object.spec.storageClassName ?? '') : [],
  );
  const present = new Set([...input, ...defaults, ...staticClasses].map(identityOf));
  const assumptions = input.flatMap((user) =>
    namedBy(user).flatMap((madeUp) => (present.has(identityOf(madeUp)) ? [] : { user, madeUp })),
  );
  const madeUp = new Map(assumptions.map((assumption) => [identityOf(assumption.madeUp), assumption.madeUp]));
  return {
    objects: [...Array.from({ length: nodes }, (_, i) => builtInNode(i + 1)), ...defaults, ...madeUp.values()],
    assumptions,
  };
}
