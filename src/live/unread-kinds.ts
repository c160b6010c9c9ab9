import type { NotModelled } from '../kube/inputs.ts';
import { CUSTOM_RESOURCES } from '../workloads/kinds.ts';

const UNSEEN_WORKLOADS = 'their pods still take up room, but are not replaced, rolled out or checked';
const UNSEEN_OPERATORS = 'what their operator has made is drilled as it is, and its pods are taken to be made again';
const UNSEEN_DEVICES = 'pods that claim devices may be called unschedulable when they are not';
const NO_VOLUME_LIMITS = 'limits on the volumes that a node can attach may be missed';

/** What it does to an answer when a kind cannot be read. Without a kind that is not listed here, there is no answer. */
const CONSEQUENCES: Readonly<Record<string, string>> = {
  Node: 'check and fix infer the nodes from the pods, and no other command can answer',
  Namespace: "namespace selectors and namespaces' node selectors may match wrongly",
  Service: 'the default spreading of pods behind a Service is left out of the scores',
  Event: "the scheduler's and the autoscalers' Events are not shown",
  LimitRange: 'new pods get no default requests, and no bounds are checked',
  ResourceQuota: 'a pod that a quota would refuse is taken to be created',
  PersistentVolume: "each claim's volume is taken to reach every node",
  PersistentVolumeClaim: 'each claim is taken to be of a volume that reaches every node',
  ReplicationController: UNSEEN_WORKLOADS,
  Deployment: UNSEEN_WORKLOADS,
  ReplicaSet: "a Deployment's pods cannot be told to be its own, and may be counted twice",
  StatefulSet: UNSEEN_WORKLOADS,
  DaemonSet: 'new nodes seem emptier than they would be, and DaemonSets are not checked',
  ControllerRevision: 'StatefulSets and DaemonSets may seem to need a rollout when they do not',
  Job: UNSEEN_WORKLOADS,
  CronJob: 'the Jobs that they will start are left out',
  HorizontalPodAutoscaler: 'workloads are taken to keep their present size',
  PodDisruptionBudget: 'drains and preemption seem free of budgets',
  PriorityClass: 'a class that a new pod names is taken to exist, and preemption may be wrong',
  RuntimeClass: 'a class that a new pod names is taken to exist, with no overhead or node selector',
  StorageClass: 'each class is taken to make zonal disks',
  CSINode: NO_VOLUME_LIMITS,
  CSIDriver: 'storage capacity and the time to attach a volume may be wrong',
  CSIStorageCapacity: 'new volumes may be judged to fit, or not to fit, wrongly',
  VolumeAttachment: NO_VOLUME_LIMITS,
  MutatingWebhookConfiguration: 'webhooks that change or refuse new pods may go unmentioned',
  ValidatingWebhookConfiguration: 'webhooks that refuse new pods while they are down may be missed',
  DeviceClass: UNSEEN_DEVICES,
  ResourceSlice: 'pods are placed as if every node had the devices that they claim',
  ResourceClaim: UNSEEN_DEVICES,
  ResourceClaimTemplate: UNSEEN_DEVICES,
  KnativeService: 'their Deployments are taken to keep their present size',
  ScaledObject: 'their HPAs are taken as they are, and nothing is scaled to or from zero',
  NodePool: 'the nodes that Karpenter would add, and its limits, are unknown',
  PlacementPolicy: "new pods are placed without the operator's policies",
  Headroom: 'spare capacity is not made up again once it is used',
};

/** The entry for a kind that could not be read, or nothing if no answer can do without the kind. */
export function unreadKind(kind: string, cause: string): NotModelled | undefined {
  const consequence = CONSEQUENCES[kind] ?? (CUSTOM_RESOURCES.has(kind) ? UNSEEN_OPERATORS : undefined);
  return consequence ? { message: `${cause}: ${consequence}`, unreadKind: kind } : undefined;
}
