import type {
  KubeObject,
  LabelSelector,
  Labels,
  ObjectMeta,
  PodSpec,
  Quantity,
  Resources,
} from '../../kube/types/index.ts';

export interface Disk {
  type?: string;
  id?: number;
  size?: Quantity;
  class?: string;
  volumes?: Disk[];
}

/** A node pool's spec, and the parts of a Kafka that describe pods in the same way. */
export interface NodesSpec {
  replicas?: number;
  roles?: string[];
  resources?: Resources;
  storage?: Disk;
  template?: {
    pod?: Partial<PodSpec> & { metadata?: { labels?: Labels } };
    podDisruptionBudget?: { maxUnavailable?: number };
  };
}

export interface Kafka extends KubeObject {
  spec: {
    kafka?: NodesSpec;
    zookeeper?: NodesSpec;
    entityOperator?: object;
    cruiseControl?: object;
    kafkaExporter?: object;
  };
}

export interface KafkaNodePool extends KubeObject {
  spec: NodesSpec;
}

export interface StrimziPodSet extends KubeObject {
  spec: { selector?: LabelSelector; pods?: { metadata: ObjectMeta; spec: PodSpec }[] };
}

declare module '../../kube/kinds.ts' {
  interface Kinds {
    Kafka: Kafka;
    KafkaNodePool: KafkaNodePool;
    StrimziPodSet: StrimziPodSet;
  }
}
