import type { Reconciler } from '../control/reconciler.ts';
import type { Webhook } from '../control/webhook.ts';
import type { Refusal, Reply, Write, Writes } from '../control/writes.ts';
import { isEqual } from '../kube/json.ts';
import type { Kind } from '../kube/kinds.ts';
import { isMirrorPod } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import type { PolicyContext, Scope } from './context.ts';
import { evictOthers } from './dedicated-nodes/evict-others.ts';
import { taintPool } from './dedicated-nodes/taint-pool.ts';
import { retimePods } from './failover/retime-pods.ts';
import { withFailover } from './failover/tolerations.ts';
import { guardNodes } from './guard-node/guard-nodes.ts';
import { keepHeadroom } from './headroom/keep-headroom.ts';
import { STAGE_LABEL } from './marks.ts';
import { enforcedPolicies, namesNamespace, protectedNamespaces } from './matching.ts';
import { BINDING_KIND, failClosed, RULE_KIND } from './place/fail-closed.ts';
import { hasNodeSelector } from './place/namespace-selector.ts';
import { withPlacement } from './placement.ts';
import { withRetryElsewhere } from './retry-elsewhere/admit.ts';
import { recordFailures } from './retry-elsewhere/record-failures.ts';
import { admitStage, withStageGate } from './stage-init/admit.ts';
import { runStages } from './stage-init/run-stages.ts';
import { awayFromEvicted, holdEviction } from './start-before-evict/admit.ts';
import { finishEvictions } from './start-before-evict/finish-evictions.ts';
import { reportStatus } from './status.ts';

export type { PolicyContext } from './context.ts';
export { ADMISSION_KINDS } from './place/fail-closed.ts';

export const policyReconcilers: readonly Reconciler<PolicyContext>[] = [
  failClosed,
  taintPool,
  evictOthers,
  guardNodes,
  recordFailures,
  runStages,
  finishEvictions,
  retimePods,
  keepHeadroom,
  reportStatus,
];

export const policyWebhook: Webhook<PolicyContext> = {
  admitPod(pod, context): Reply<Pod> {
    if (isMirrorPod(pod)) return { ok: true, object: pod };
    if (pod.metadata.labels?.[STAGE_LABEL] !== undefined) return admitStage(pod, context);
    const placed = withPlacement(pod, context);
    if (!placed.ok) return placed;
    const steered = awayFromEvicted(withRetryElsewhere(placed.object, context), context.view);
    const admitted = withStageGate(withFailover(steered, context), context);
    return { ok: true, object: isEqual(admitted, pod) ? pod : admitted };
  },
  *admitEviction(pod, context, dryRun): Writes<Refusal | undefined> {
    // Held, a dry run would loop until its timeout.
    return dryRun ? undefined : yield* holdEviction(pod, context);
  },
};

/** The namespaces whose pods the webhooks must not be asked about: the protected ones, unless someone opts them in. */
export function excludedNamespaces(scope: Scope): string[] {
  const { view } = scope;
  return protectedNamespaces(scope).filter(
    (namespace) =>
      !hasNodeSelector(namespace, view) && !enforcedPolicies(view).some((policy) => namesNamespace(policy, namespace)),
  );
}

/** What the policies read, besides what the scheduler behind `forkCluster()` does. */
export const POLICY_READS: readonly Kind[] = [
  'PlacementPolicy',
  'Headroom',
  'Namespace',
  'Node',
  'Pod',
  'Service',
  'Deployment',
  'ReplicaSet',
  'StatefulSet',
  'ControllerRevision',
  'DaemonSet',
  'Job',
  'PodDisruptionBudget',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'RuntimeClass',
  'PriorityClass',
  'LimitRange',
  'ResourceQuota',
  RULE_KIND,
  BINDING_KIND,
];

/** What they write, besides Events. Deployments are written only in the operator's own namespace. */
export const POLICY_WRITES: Readonly<Partial<Record<Kind, readonly Write['verb'][]>>> = {
  PlacementPolicy: ['updateStatus'],
  Headroom: ['updateStatus'],
  Node: ['update'],
  Pod: ['create', 'update', 'delete', 'evict'],
  Job: ['update'],
  Deployment: ['create', 'update', 'delete'],
  PriorityClass: ['create', 'update', 'delete'],
  [RULE_KIND]: ['create', 'update', 'delete'],
  [BINDING_KIND]: ['create', 'update', 'delete'],
};
