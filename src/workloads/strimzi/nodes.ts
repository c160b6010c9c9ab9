import type {
  ClaimTemplate,
  KubeObject,
  Labels,
  PodDisruptionBudget,
  PodTemplate,
  Volume,
} from '../../kube/types/index.ts';
import type { Shape } from '../custom-resource.ts';
import {
  labelled,
  MAIN_RESOURCES,
  PLACEMENT,
  POD_METADATA,
  type PodFields,
  passedOn,
  RESOURCES,
  templateFrom,
} from '../pod-fields.ts';
import type { Disk, NodesSpec, StrimziPodSet } from './types.ts';

export const CLUSTER_LABEL = 'strimzi.io/cluster';

/** Strimzi's pod template has no node selector. */
const { nodeSelector: _, ...POD_SPEC } = PLACEMENT;
const DISK = { type: 'string', id: 'int32', size: 'quantity', class: 'string' };

export const NODES_FIELDS: Record<string, Shape> = {
  replicas: 'int32',
  resources: RESOURCES,
  storage: { ...DISK, volumes: [DISK] },
  template: { pod: { ...POD_SPEC, metadata: POD_METADATA }, podDisruptionBudget: { maxUnavailable: 'int32' } },
};

export function podFieldsUnder(holder: string): PodFields {
  return {
    metadata: `${holder}.template.pod.metadata`,
    [MAIN_RESOURCES]: `${holder}.resources`,
    ...passedOn(Object.keys(POD_SPEC), `${holder}.template.pod`),
  };
}

/** The labels of all of a Kafka's brokers and controllers, or of all its ZooKeepers. */
export function componentLabels(cluster: string, component: string): Labels {
  return { [CLUSTER_LABEL]: cluster, 'strimzi.io/kind': 'Kafka', 'strimzi.io/name': `${cluster}-${component}` };
}

export function nodeTemplate(spec: NodesSpec, component: string, labels: Labels): PodTemplate {
  const template = templateFrom({ spec }, podFieldsUnder('spec'), { name: component, image: 'quay.io/strimzi/kafka' });
  const cluster = labels[CLUSTER_LABEL] ?? '';
  return labelled(template, { 'app.kubernetes.io/name': component, 'app.kubernetes.io/instance': cluster, ...labels });
}

/** A node's volumes by name, each with its claim unless it is ephemeral. */
export function disksOf({ storage = {} }: NodesSpec): { name: string; claim?: ClaimTemplate }[] {
  const disks = storage.type === 'jbod' ? (storage.volumes ?? []) : [{ ...storage, id: undefined }];
  return disks.map(({ type, id, size = '1Gi', class: storageClassName }: Disk) => {
    const name = id === undefined ? 'data' : `data-${id}`;
    const spec = { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: size } } };
    return type === 'persistent-claim' ? { name, claim: { spec } } : { name };
  });
}

/** The pod set of the nodes with these ids, after the claims that its pods use. */
export function podSetWithClaims(
  name: string,
  ids: readonly number[],
  nodes: NodesSpec,
  template: PodTemplate,
): KubeObject[] {
  const disks = disksOf(nodes);
  const names = ids.map((id) => `${name}-${id}`);
  const pods = names.map((pod) => {
    const volumes = disks.map(
      (disk): Volume =>
        disk.claim
          ? { name: disk.name, persistentVolumeClaim: { claimName: `${disk.name}-${pod}` } }
          : { name: disk.name, emptyDir: {} },
    );
    return { metadata: { ...template.metadata, name: pod }, spec: { ...template.spec, volumes } };
  });
  const claims = names.flatMap((pod) =>
    disks.flatMap(({ name: disk, claim }) =>
      claim
        ? { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: `${disk}-${pod}` }, spec: claim.spec }
        : [],
    ),
  );
  const set: StrimziPodSet = {
    apiVersion: 'core.strimzi.io/v1beta2',
    kind: 'StrimziPodSet',
    metadata: { name, labels: template.metadata?.labels },
    spec: { selector: { matchLabels: template.metadata?.labels }, pods },
  };
  return [...claims, set];
}

/** A pod set cannot be scaled as a budget needs for `maxUnavailable`, so Strimzi turns that into `minAvailable`. */
export function budgetFor(
  cluster: string,
  component: string,
  nodes: number,
  { template }: NodesSpec,
): PodDisruptionBudget {
  const { maxUnavailable = 1 } = template?.podDisruptionBudget ?? {};
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: `${cluster}-${component}` },
    spec: {
      minAvailable: Math.max(0, nodes - maxUnavailable),
      selector: { matchLabels: componentLabels(cluster, component) },
    },
  };
}
