import { sumOf } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import type { Deployment, KubeObject, PodTemplate } from '../../kube/types/index.ts';
import { controlledPods, withReplicasAt } from '../common.ts';
import type { CustomResource, Setting } from '../custom-resource.ts';
import { below, missing, podFieldIn } from '../pod-fields.ts';
import type { WorkloadKind } from '../workload-kind.ts';
import { poolsOf } from './node-pool.ts';
import {
  budgetFor,
  CLUSTER_LABEL,
  componentLabels,
  disksOf,
  NODES_FIELDS,
  nodeTemplate,
  podFieldsUnder,
  podSetWithClaims,
} from './nodes.ts';
import type { Kafka, NodesSpec } from './types.ts';

/** The helpers that a Kafka may ask for. Each is a Deployment of one replica. */
const HELPERS = {
  entityOperator: 'entity-operator',
  cruiseControl: 'cruise-control',
  kafkaExporter: 'kafka-exporter',
} as const;

function templateOf({ metadata }: Kafka, component: string, nodes: NodesSpec): PodTemplate {
  return nodeTemplate(nodes, component, componentLabels(metadata.name, component));
}

/** The pods of a Kafka that has no node pools, or of its ZooKeeper. */
function ownNodes(kafka: Kafka, component: string, nodes: NodesSpec | undefined): KubeObject[] {
  if (!nodes?.replicas) return [];
  const { name } = kafka.metadata;
  const ids = Array.from({ length: nodes.replicas }, (_, id) => id);
  return [
    ...podSetWithClaims(`${name}-${component}`, ids, nodes, templateOf(kafka, component, nodes)),
    budgetFor(name, component, nodes.replicas, nodes),
  ];
}

function helpersOf(kafka: Kafka): Deployment[] {
  return Object.entries(HELPERS).flatMap(([field, component]) => {
    const helper = kafka.spec[field as keyof typeof HELPERS];
    if (!helper) return [];
    const { name } = kafka.metadata;
    const selector = { matchLabels: componentLabels(name, component) };
    const spec = { replicas: 1, selector, template: templateOf(kafka, component, helper) };
    return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: `${name}-${component}` }, spec };
  });
}

function makes(view: View, kafka: Kafka): KubeObject[] {
  const { kafka: brokers = {}, zookeeper } = kafka.spec;
  const pools = poolsOf(view, kafka);
  const pooled = sumOf(pools, ({ spec }) => spec.replicas ?? 1);
  return [
    ...ownNodes(kafka, 'zookeeper', zookeeper),
    ...(pools.length > 0
      ? [budgetFor(kafka.metadata.name, 'kafka', pooled, brokers)]
      : ownNodes(kafka, 'kafka', brokers)),
    ...helpersOf(kafka),
  ];
}

/** The pod sets of its node pools belong to those, so they are told by their labels. */
function parts(view: View, kafka: Kafka): KubeObject[] {
  const { name, namespace } = kafka.metadata;
  const sets = view
    .list('StrimziPodSet', namespace)
    .filter(({ spec }) => spec.selector?.matchLabels?.[CLUSTER_LABEL] === name);
  return [...view.controlledBy('Deployment', kafka), ...sets];
}

const HELPER_FIELDS = { resources: NODES_FIELDS.resources ?? 'any', template: NODES_FIELDS.template ?? 'any' };

export const kafka: WorkloadKind<Kafka> & CustomResource<Kafka> = {
  ...withReplicasAt(['spec', 'kafka', 'replicas']),
  kind: 'Kafka',
  role: 'replicated',
  isStateful: true,
  immutable: [],
  template: (object) => templateOf(object, 'kafka', object.spec.kafka ?? {}),
  podField: podFieldIn(podFieldsUnder('spec.kafka')),
  selector: ({ metadata }) => ({ matchLabels: componentLabels(metadata.name, 'kafka') }),
  claimTemplates: ({ spec }) =>
    (['kafka', 'zookeeper'] as const).flatMap((field) =>
      disksOf(spec[field] ?? {}).flatMap(({ claim }) => (claim ? { path: ['spec', field, 'storage'], claim } : [])),
    ),
  pods: (view, object) => parts(view, object).flatMap((part) => controlledPods(view, part)),
  parts,
  fields: {
    spec: {
      kafka: NODES_FIELDS,
      zookeeper: NODES_FIELDS,
      ...Object.fromEntries(Object.keys(HELPERS).map((field) => [field, HELPER_FIELDS])),
    },
  },
  objections: (object) => [
    ...missing(object, 'spec.kafka'),
    ...below(0, object, 'spec.kafka.replicas', 'spec.zookeeper.replicas'),
  ],
  makes,
  openBudget({ spec }, { metadata }): Setting | undefined {
    const field = metadata.name.endsWith('-zookeeper') ? 'zookeeper' : 'kafka';
    const path = ['spec', field, 'template', 'podDisruptionBudget', 'maxUnavailable'];
    if (spec[field]?.template?.podDisruptionBudget?.maxUnavailable !== 0) return undefined;
    const tradeOff = "If Strimzi's Drain Cleaner is installed, it moves the pods and needs the budget closed.";
    return { title: 'let Strimzi allow one pod to be away', changes: [{ path, value: 1 }], tradeOff };
  },
  reads: ['KafkaNodePool'],
  gap(view, object, isApplied): string | undefined {
    if (object.spec.kafka?.replicas || poolsOf(view, object).length > 0) return undefined;
    const cause = 'none of its KafkaNodePools is in the input';
    if (view.selectPods(object.metadata.namespace ?? '', kafka.selector(object)).length === 0)
      return `${cause}, so its brokers are left out`;
    return isApplied ? `${cause}, so its brokers stay as they are, whatever this changes` : undefined;
  },
};
