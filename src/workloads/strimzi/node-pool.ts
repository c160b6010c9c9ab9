import type { View } from '../../control/view.ts';
import { keyFor, namespaceOf } from '../../kube/objects.ts';
import type { KubeObject, Labels, PodTemplate } from '../../kube/types/index.ts';
import { controlledPods, REPLICAS, withReplicasAt } from '../common.ts';
import type { CustomResource } from '../custom-resource.ts';
import { below, missing, podFieldIn } from '../pod-fields.ts';
import type { WorkloadKind } from '../workload-kind.ts';
import {
  CLUSTER_LABEL,
  componentLabels,
  disksOf,
  NODES_FIELDS,
  nodeTemplate,
  podFieldsUnder,
  podSetWithClaims,
} from './nodes.ts';
import type { Kafka, KafkaNodePool, StrimziPodSet } from './types.ts';

function clusterOf({ metadata }: KubeObject): string {
  return metadata.labels?.[CLUSTER_LABEL] ?? '';
}

function kafkaOf(view: View, pool: KafkaNodePool): Kafka | undefined {
  return view.get('Kafka', keyFor(pool.metadata.namespace, clusterOf(pool)));
}

export function poolsOf(view: View, { metadata }: Kafka): KafkaNodePool[] {
  return view.list('KafkaNodePool', metadata.namespace).filter((pool) => clusterOf(pool) === metadata.name);
}

function poolLabels(pool: KafkaNodePool): Labels {
  return { ...componentLabels(clusterOf(pool), 'kafka'), 'strimzi.io/pool-name': pool.metadata.name };
}

/** What a pool leaves out it takes from its Kafka. A pod template is taken whole or not at all. */
function template(pool: KafkaNodePool, kafka?: Kafka): PodTemplate {
  const { roles = [], resources = kafka?.spec.kafka?.resources } = pool.spec;
  const pod = pool.spec.template?.pod ?? kafka?.spec.kafka?.template?.pod;
  return nodeTemplate({ resources, template: { pod } }, 'kafka', {
    ...poolLabels(pool),
    'strimzi.io/broker-role': String(roles.includes('broker')),
    'strimzi.io/controller-role': String(roles.includes('controller')),
  });
}

function idsIn(view: View, set: StrimziPodSet): number[] {
  const pods = set.spec.pods ?? controlledPods(view, set);
  return pods.map(({ metadata }) => Number(metadata.name.slice(set.metadata.name.length + 1))).sort((a, b) => a - b);
}

/** Node ids are unique across a Kafka's pools. A pool keeps those that it has, and a new node takes the lowest free one. */
function idsOf(view: View, pool: KafkaNodePool, name: string): number[] {
  const sets = view.list('StrimziPodSet', namespaceOf(pool)).filter((set) => clusterOf(set) === clusterOf(pool));
  const own = view.get('StrimziPodSet', keyFor(pool.metadata.namespace, name));
  const { replicas = 1 } = pool.spec;
  const ids = own ? idsIn(view, own).slice(0, replicas) : [];
  const taken = new Set([...ids, ...sets.flatMap((set) => idsIn(view, set))]);
  for (let id = 0; ids.length < replicas; id++) if (!taken.has(id)) ids.push(id);
  return ids;
}

function makes(view: View, pool: KafkaNodePool): KubeObject[] {
  const name = `${clusterOf(pool)}-${pool.metadata.name}`;
  return podSetWithClaims(name, idsOf(view, pool, name), pool.spec, template(pool, kafkaOf(view, pool)));
}

function parts(view: View, pool: KafkaNodePool): KubeObject[] {
  return [
    view.get('StrimziPodSet', keyFor(pool.metadata.namespace, `${clusterOf(pool)}-${pool.metadata.name}`)) ?? [],
  ].flat();
}

export const kafkaNodePool: WorkloadKind<KafkaNodePool> & CustomResource<KafkaNodePool> = {
  ...withReplicasAt(REPLICAS),
  kind: 'KafkaNodePool',
  role: 'replicated',
  isStateful: true,
  immutable: [],
  template: (pool) => template(pool),
  podField: podFieldIn(podFieldsUnder('spec')),
  selector: (pool) => ({ matchLabels: poolLabels(pool) }),
  claimTemplates: ({ spec }) =>
    disksOf(spec).flatMap(({ claim }) => (claim ? { path: ['spec', 'storage'], claim } : [])),
  pods: (view, pool) => parts(view, pool).flatMap((set) => controlledPods(view, set)),
  parts,
  fields: { spec: { ...NODES_FIELDS, roles: '[]string' } },
  objections: (pool) => [
    ...missing(pool, 'spec.replicas'),
    ...below(0, pool, 'spec.replicas'),
    ...(clusterOf(pool)
      ? []
      : [
          {
            path: ['metadata', 'labels'],
            message: `must have ${CLUSTER_LABEL}`,
            suggestion: 'Give it the name of the Kafka.',
          },
        ]),
  ],
  makes,
  reads: ['Kafka'],
  gap: (view, pool) =>
    kafkaOf(view, pool)
      ? undefined
      : `its Kafka, ${clusterOf(pool)}, is not in the input, so its pods have no budget here`,
};
