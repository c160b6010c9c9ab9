import { unique } from '../collections/lists.ts';
import type { Reconciler } from '../control/reconciler.ts';
import type { Write } from '../control/writes.ts';
import type { Kind } from '../kube/kinds.ts';
import type { PolicyContext, Scope } from './context.ts';
import { keepDaemonPods } from './daemon-pods.ts';
import { evictOthers } from './dedicated-nodes/evict-others.ts';
import { taintPool } from './dedicated-nodes/taint-pool.ts';
import { retimePods } from './failover/retime-pods.ts';
import { guardNodes } from './guard-node/guard-nodes.ts';
import { keepHeadroom } from './headroom/keep-headroom.ts';
import { enforcedPolicies, namesNamespace, protectedNamespaces } from './matching.ts';
import { mendPending } from './pending/mend-pending.ts';
import { BINDING_KIND, failClosed, RULE_KIND } from './place/fail-closed.ts';
import { hasNodeSelector } from './place/namespace-selector.ts';
import { recordFailures } from './retry-elsewhere/record-failures.ts';
import { runStages } from './stage-init/run-stages.ts';
import { finishEvictions } from './start-before-evict/finish-evictions.ts';
import { reportStatus } from './status.ts';

export { policyWebhook } from './admission.ts';
export type { OperatorSettings, PolicyContext } from './context.ts';
export { ADMISSION_KINDS } from './place/fail-closed.ts';

export const policyReconcilers: readonly Reconciler<PolicyContext>[] = [
  failClosed,
  taintPool,
  evictOthers,
  guardNodes,
  keepDaemonPods,
  recordFailures,
  runStages,
  finishEvictions,
  retimePods,
  keepHeadroom,
  mendPending,
  reportStatus,
];

/** The namespaces whose pods the webhooks must not be asked about: the protected ones, unless someone opts them in. */
export function excludedNamespaces(scope: Scope): string[] {
  const { view } = scope;
  const unnamed = protectedNamespaces(scope).filter(
    (namespace) =>
      !hasNodeSelector(namespace, scope) && !enforcedPolicies(view).some((policy) => namesNamespace(policy, namespace)),
  );
  return unique([...unnamed, ...(scope.excludedNamespaces ?? [])]);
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
