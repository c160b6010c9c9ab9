import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import type {
  ClaimSpec,
  ClaimTemplate,
  KubeObject,
  PodAffinity,
  PodDisruptionBudget,
  PodTemplate,
} from '../../kube/types/index.ts';
import { controlledPods, withReplicasAt } from '../common.ts';
import type { CustomResource } from '../custom-resource.ts';
import {
  below,
  labelled,
  MAIN_RESOURCES,
  PLACEMENT,
  POD_METADATA,
  passedOn,
  podFieldIn,
  RESOURCES,
  templateFrom,
} from '../pod-fields.ts';
import { oneByOne } from '../pod-set.ts';
import type { Member, WorkloadKind } from '../workload-kind.ts';
import { isPrimary, ROLE_LABEL, switchoverController } from './switchover.ts';
import type { PostgresCluster, Storage } from './types.ts';

export const CLUSTER_LABEL = 'cnpg.io/cluster';
const POD_FIELDS = {
  metadata: 'spec.inheritedMetadata',
  [MAIN_RESOURCES]: 'spec.resources',
  'spec.affinity.nodeAffinity': 'spec.affinity.nodeAffinity',
  'spec.affinity.podAffinity': 'spec.affinity.additionalPodAffinity',
  'spec.affinity.podAntiAffinity': 'spec.affinity.additionalPodAntiAffinity',
  ...passedOn(['nodeSelector', 'tolerations'], 'spec.affinity'),
  ...passedOn(['topologySpreadConstraints', 'priorityClassName', 'schedulerName']),
};
const STORAGE = { size: 'quantity', storageClass: 'string', pvcTemplate: 'core.v1.PersistentVolumeClaimSpec' };
const DEFAULT_STOP_DELAY = 1800;

function instanceLabels({ metadata }: PostgresCluster): Record<string, string> {
  return { [CLUSTER_LABEL]: metadata.name, 'cnpg.io/podRole': 'instance' };
}

function template(cluster: PostgresCluster): PodTemplate {
  const main = { name: 'postgres', image: cluster.spec.imageName ?? 'postgresql' };
  return labelled(templateFrom(cluster, POD_FIELDS, main), {
    ...instanceLabels(cluster),
    'app.kubernetes.io/name': 'postgresql',
    'app.kubernetes.io/instance': cluster.metadata.name,
    'app.kubernetes.io/component': 'database',
    'app.kubernetes.io/managed-by': 'cloudnative-pg',
  });
}

/** The user's anti-affinity, after the term by which the operator keeps the instances apart. */
function antiAffinityOf(cluster: PostgresCluster, own: PodAffinity = {}): PodAffinity {
  const { enablePodAntiAffinity = true, podAntiAffinityType, topologyKey } = cluster.spec.affinity ?? {};
  if (!enablePodAntiAffinity) return own;
  const term = { topologyKey: topologyKey || HOSTNAME_LABEL, labelSelector: { matchLabels: instanceLabels(cluster) } };
  const { requiredDuringSchedulingIgnoredDuringExecution: required = [] } = own;
  const { preferredDuringSchedulingIgnoredDuringExecution: preferred = [] } = own;
  return podAntiAffinityType === 'required'
    ? { ...own, requiredDuringSchedulingIgnoredDuringExecution: [term, ...required] }
    : {
        ...own,
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }, ...preferred],
      };
}

function claimSpecOf({ size, storageClass, pvcTemplate }: Storage): ClaimSpec {
  return {
    accessModes: ['ReadWriteOnce'],
    ...pvcTemplate,
    ...(storageClass && { storageClassName: storageClass }),
    ...(size !== undefined && { resources: { requests: { storage: size } } }),
  };
}

/** Each volume of an instance. The claim is named after the pod, with the claim template's name behind it. */
function claimTemplates({ spec }: PostgresCluster): { path: string[]; claim: ClaimTemplate }[] {
  const volumes = [['storage', '', spec.storage ?? {}] as const, ['walStorage', '-wal', spec.walStorage] as const];
  return volumes.flatMap(([field, name, storage]) =>
    storage ? { path: ['spec', field], claim: { metadata: { name }, spec: claimSpecOf(storage) } } : [],
  );
}

function member(cluster: PostgresCluster, name: string): Member {
  const { metadata, spec } = labelled(template(cluster), { 'cnpg.io/instanceName': name });
  const claims = claimTemplates(cluster).map(({ claim }) => ({ name: name + claim.metadata?.name, spec: claim.spec }));
  const volumes = claims.map((claim) => ({
    name: claim.name === name ? 'pgdata' : 'pg-wal',
    persistentVolumeClaim: { claimName: claim.name },
  }));
  const affinity = { ...spec.affinity, podAntiAffinity: antiAffinityOf(cluster, spec.affinity?.podAntiAffinity) };
  const terminationGracePeriodSeconds = cluster.spec.stopDelay ?? DEFAULT_STOP_DELAY;
  return { template: { metadata, spec: { ...spec, affinity, volumes, terminationGracePeriodSeconds } }, claims };
}

/** Instances are numbered from 1. A new one takes the next number, and the highest goes first. */
function names({ metadata, spec: { instances = 1 } }: PostgresCluster, present: readonly string[]): string[] {
  const serialOf = (name: string): number => Number(name.slice(metadata.name.length + 1)) || 0;
  const kept = present.toSorted((a, b) => serialOf(a) - serialOf(b)).slice(0, instances);
  const next = serialOf(kept.at(-1) ?? '') + 1;
  return [...kept, ...Array.from({ length: instances - kept.length }, (_, i) => `${metadata.name}-${next + i}`)];
}

/** One budget never lets the primary go, and from three instances on another lets one replica go at a time. */
function budgetsOf({ metadata, spec }: PostgresCluster): PodDisruptionBudget[] {
  const { instances = 1, enablePDB = true, nodeMaintenanceWindow: window } = spec;
  const isInMaintenance = window?.inProgress === true && window.reusePVC !== false;
  const budget = (name: string, role: string, minAvailable: number): PodDisruptionBudget => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name },
    spec: { minAvailable, selector: { matchLabels: { [CLUSTER_LABEL]: metadata.name, [ROLE_LABEL]: role } } },
  });
  if (!enablePDB || (isInMaintenance && instances === 1)) return [];
  const replicas = instances < 3 || isInMaintenance ? [] : [budget(metadata.name, 'replica', instances - 2)];
  return [budget(`${metadata.name}-primary`, 'primary', 1), ...replicas];
}

export const postgresCluster: WorkloadKind<PostgresCluster> & CustomResource<PostgresCluster> = {
  ...withReplicasAt(['spec', 'instances']),
  kind: 'Cluster',
  role: 'replicated',
  isStateful: true,
  immutable: [],
  template,
  podField: podFieldIn(POD_FIELDS),
  selector: (cluster) => ({ matchLabels: instanceLabels(cluster) }),
  claimTemplates,
  pods: controlledPods,
  rollout: oneByOne('CloudNativePG'),
  podSet: { names, member, isOrdered: true, goesLast: isPrimary },
  presume: (pods: readonly KubeObject[]) => ({ instances: pods.length }),
  fields: {
    spec: {
      instances: 'int32',
      imageName: 'string',
      enablePDB: 'boolean',
      stopDelay: 'int32',
      resources: RESOURCES,
      inheritedMetadata: POD_METADATA,
      storage: STORAGE,
      walStorage: STORAGE,
      nodeMaintenanceWindow: { inProgress: 'boolean', reusePVC: 'boolean' },
      topologySpreadConstraints: PLACEMENT.topologySpreadConstraints,
      priorityClassName: 'string',
      schedulerName: 'string',
      affinity: {
        enablePodAntiAffinity: 'boolean',
        podAntiAffinityType: 'string',
        topologyKey: 'string',
        nodeSelector: PLACEMENT.nodeSelector,
        tolerations: PLACEMENT.tolerations,
        nodeAffinity: 'core.v1.NodeAffinity',
        additionalPodAffinity: 'core.v1.PodAffinity',
        additionalPodAntiAffinity: 'core.v1.PodAntiAffinity',
      },
    },
    status: { currentPrimary: 'string' },
  },
  objections: (cluster) => below(1, cluster, 'spec.instances'),
  makes: (_, cluster) => budgetsOf(cluster),
  // With a replica to switch over to, the budgets are what keeps a drain safe.
  openBudget: ({ spec: { instances = 1 } }) =>
    instances > 1
      ? undefined
      : {
          title: 'let CloudNativePG make no budget',
          changes: [{ path: ['spec', 'enablePDB'], value: false }],
          tradeOff: 'A drain then stops the database without asking.',
        },
  controller: switchoverController,
};
