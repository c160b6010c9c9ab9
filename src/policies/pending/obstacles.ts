import { groupBy, unique } from '../../collections/lists.ts';
import { isActive, isDaemonPod, isFinished } from '../../kube/pods.ts';
import { isTolerated, taintsOf } from '../../kube/taints.ts';
import type { Node, Pod, Taint, Toleration } from '../../kube/types/index.ts';
import type { Cluster } from '../../scheduler/cluster.ts';
import { including, withSpec } from '../affinity.ts';
import type { PolicyContext, Scope } from '../context.ts';
import { isStranger, poolOfNode } from '../dedicated-nodes/pools.ts';
import { mayReturn } from '../dedicated-nodes/residents.ts';
import { nodesFor } from '../fit.ts';
import { GUARD_TOLERATION } from '../guard-node/admit.ts';
import { yieldsTo } from '../guard-node/plan.ts';
import { GUARD_TAINT } from '../marks.ts';
import { governing, isPlaceholder } from '../matching.ts';
import { withoutOurTaints } from '../node-taints.ts';
import { isStage } from '../stage-init/stages.ts';
import type { Cause } from './restrictions.ts';

/** A taint of ours that keeps a pod off a node. */
export interface Barrier extends Cause {
  readonly node: string;
  readonly toleration: Toleration;
  /** Whether the policy lets this pod pass when it fits nowhere else. */
  yields(): boolean;
}

function guardBarriers(pod: Pod, { metadata: { name } }: Node, scope: Scope): Barrier[] {
  const guarded = scope.view.podsOn(name).filter((other) => !isFinished(other) && !isDaemonPod(other));
  return unique(guarded.flatMap((other) => governing('guardNode', other, scope) ?? [])).map((policy) => ({
    policy,
    capability: 'guardNode',
    node: name,
    toleration: GUARD_TOLERATION,
    yields: () => yieldsTo(pod, policy, scope),
  }));
}

function poolBarriers(pod: Pod, node: Node, taint: Taint, scope: Scope): Barrier[] {
  const policy = poolOfNode(node, scope.view);
  if (!policy) return [];
  // A stage pod is placed by its own policy, and has none of the labels by which it could belong here.
  const yields = (): boolean =>
    isDaemonPod(pod) || (!isStage(pod) && (!isStranger(pod, policy, scope) || mayReturn(pod, policy, scope)));
  const toleration = { ...taint, operator: 'Equal' };
  return [{ policy, capability: 'dedicatedNodes', node: node.metadata.name, toleration, yields }];
}

export function barriersTo(pod: Pod, scope: Scope): Barrier[] {
  return scope.view.list('Node').flatMap((node) => {
    const theirs = taintsOf(withoutOurTaints(node));
    return taintsOf(node)
      .filter((taint) => !theirs.includes(taint) && !isTolerated(taint, pod.spec.tolerations))
      .flatMap((taint) =>
        taint.key === GUARD_TAINT ? guardBarriers(pod, node, scope) : poolBarriers(pod, node, taint, scope),
      );
  });
}

/** Only appends, which is all that the API server allows on a pod that exists. */
export function past(pod: Pod, barriers: readonly Barrier[]): Pod {
  return withSpec(pod, {
    tolerations: including(
      pod.spec.tolerations,
      barriers.map(({ toleration }) => toleration),
    ),
  });
}

/**
 * The barriers of one node that the pod may pass, and past which it would run. A toleration opens every node with the
 * same taint, so none is given if the pod could then go to a node whose policy does not yield.
 */
export function wayIn(pod: Pod, barriers: readonly Barrier[], cluster: Cluster): Barrier[] | undefined {
  // The answer is the same for every node of one policy.
  const kinds = groupBy(barriers, ({ policy, capability }) => `${capability} ${policy.metadata.name}`);
  const yielding = [...kinds.values()].filter(([first]) => first?.yields()).flat();
  if (yielding.length === 0) return undefined;
  const firm = new Set(barriers.filter((barrier) => !yielding.includes(barrier)).map(({ node }) => node));
  const node = nodesFor(past(pod, yielding), cluster).find((name) => !firm.has(name));
  const way = yielding.filter((barrier) => barrier.node === node);
  const isSafe = way.length > 0 && !cluster.feasibleNodes(past(pod, way)).some((name) => firm.has(name));
  return isSafe ? way : undefined;
}

/** The placeholders on one node whose room the pod needs, and cannot take because it may not preempt them. */
export function placeholdersInTheWay(pod: Pod, context: PolicyContext): Pod[] {
  const { view, operatorNamespace } = context;
  const placeholders = view
    .list('Pod', operatorNamespace)
    .filter((other) => isPlaceholder(other, context) && other.spec.nodeName && isActive(other));
  if (placeholders.length === 0) return [];
  const cluster = context.forkCluster();
  for (const placeholder of placeholders) cluster.remove(placeholder);
  const [node] = nodesFor(pod, cluster);
  return placeholders.filter((placeholder) => {
    if (placeholder.spec.nodeName !== node) return false;
    cluster.put(placeholder);
    if (node !== undefined && cluster.feasibleNodes(pod).includes(node)) return false;
    cluster.remove(placeholder);
    return true;
  });
}
