import { kindOf } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { argoRollout } from './argo-rollouts/index.ts';
import { postgresCluster } from './cloudnative-pg/cluster.ts';
import { pooler } from './cloudnative-pg/pooler.ts';
import { cronJob } from './cron-job.ts';
import type { CustomResource } from './custom-resource.ts';
import { daemonSet } from './daemon-set.ts';
import { DEFINITION_ANNOTATION, type DefinedKind, definedKind } from './defined/index.ts';
import { SHIPPED_DEFINITIONS } from './defined/shipped.ts';
import { deployment } from './deployment/index.ts';
import { job } from './job.ts';
import { scaledObject } from './keda.ts';
import { knativeService } from './knative/index.ts';
import { pod } from './pod.ts';
import { observedReplicas, unknownController } from './pod-set.ts';
import { PROMETHEUS_OPERATOR_KINDS } from './prometheus-operator.ts';
import { replicaSet } from './replica-set.ts';
import { statefulSet } from './stateful-set.ts';
import { kafka } from './strimzi/kafka.ts';
import { kafkaNodePool } from './strimzi/node-pool.ts';
import { strimziPodSet } from './strimzi/pod-set.ts';
import type { WorkloadKind } from './workload-kind.ts';

const CUSTOM_WORKLOADS: readonly (WorkloadKind & CustomResource)[] = [
  argoRollout,
  postgresCluster,
  pooler,
  strimziPodSet,
  kafkaNodePool,
  kafka,
  ...PROMETHEUS_OPERATOR_KINDS,
  ...SHIPPED_DEFINITIONS.map(definedKind),
];

/** Every kind of workload. Results list workloads in this order, and a name alone means the first kind that has it. */
export const WORKLOAD_KINDS: readonly WorkloadKind[] = [
  pod,
  deployment,
  statefulSet,
  daemonSet,
  job,
  cronJob,
  replicaSet,
  knativeService,
  ...CUSTOM_WORKLOADS,
];

/** The kinds of other projects that Stowage reads, by name. */
export const CUSTOM_RESOURCES: ReadonlyMap<string, CustomResource> = new Map(
  [...CUSTOM_WORKLOADS, scaledObject].map((resource) => [resource.kind, resource]),
);

const BY_NAME = new Map(WORKLOAD_KINDS.map((kind) => [kind.kind, kind]));
/** By the text of their definition. */
const DEFINED = new Map<string, DefinedKind>();

function definedKindOf({ metadata }: KubeObject): DefinedKind | undefined {
  const text = metadata.annotations?.[DEFINITION_ANNOTATION];
  if (text && !DEFINED.has(text)) DEFINED.set(text, definedKind(JSON.parse(text)));
  return text ? DEFINED.get(text) : undefined;
}

export function customResourceOf(object: KubeObject): CustomResource | undefined {
  return object.apiVersion.includes('.') ? (definedKindOf(object) ?? CUSTOM_RESOURCES.get(kindOf(object))) : undefined;
}

/** A kind that only `Kind.group` names has an identity in results because it controls pods. */
export function workloadKindNamed(kind: string): WorkloadKind | undefined {
  return BY_NAME.get(kind) ?? (kind.includes('.') ? unknownController : undefined);
}

export function workloadKindOfObject(object: KubeObject): WorkloadKind | undefined {
  if (!object.apiVersion.includes('.')) return BY_NAME.get(kindOf(object));
  const defined = definedKindOf(object);
  const kind = defined ? (defined.hasPods(object) ? defined : undefined) : BY_NAME.get(kindOf(object));
  const isOnlySeen = observedReplicas(object) !== undefined && !kind?.podSet && !kind?.template(object);
  return isOnlySeen ? unknownController : kind;
}
