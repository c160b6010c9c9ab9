import { countOf, groupBy } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import type { View } from '../../control/view.ts';
import { findController, workloadIdentity, workloadName } from '../../control/workloads.ts';
import { canonicalJson } from '../../kube/json.ts';
import { controllerOf, keyFor, namespaceOf } from '../../kube/objects.ts';
import { claimNamesOf, isActive } from '../../kube/pods.ts';
import { matchesNodeSelector } from '../../kube/selectors.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import type { Scope } from '../context.ts';
import { RESIDENTS_ANNOTATION, readMark, withAnnotations } from '../marks.ts';
import { isInPool, nodesOfPool, opensPool, type Pool, strangersIn, strangersOn } from './pools.ts';

/*
 * A resident is a workload that ran in a pool before it was closed. Its later pods go elsewhere if they can, and are
 * let back in if they cannot, up to the number that it had there. The record is on the nodes, where no tenant can write.
 */

/** `shop/deployment/web`. The runs of a CronJob count as one workload. */
function residentName(pod: Pod, view: View): string {
  const controller = findController(view, pod);
  const cronJob = controller?.kind === 'Job' ? controllerOf(controller) : undefined;
  if (cronJob?.kind === 'CronJob') return `${namespaceOf(pod)}/cronjob/${cronJob.name}`;
  return `${namespaceOf(pod)}/${workloadName(workloadIdentity(view, pod)).workload}`;
}

function allowanceOf(name: string, nodes: readonly Node[]): number {
  const recorded = nodes.map((node) => readMark(node, RESIDENTS_ANNOTATION)[name]);
  return Math.max(0, ...recorded.filter((count) => typeof count === 'number'));
}

/** Adds the workloads that are on the node now. Each keeps the count that it was first seen with in this pool. */
export function withResidents(node: Node, pool: Pool, scope: Scope): Node {
  const { view } = scope;
  const recorded = readMark(node, RESIDENTS_ANNOTATION);
  const added = strangersOn(node, pool, scope)
    .filter(controllerOf)
    .map((pod) => residentName(pod, view))
    .filter((name) => !Object.hasOwn(recorded, name));
  if (added.length === 0) return node;
  const present = groupBy(strangersIn(pool, scope), (pod) => residentName(pod, view));
  const nodes = nodesOfPool(pool, view);
  const counts = added.map((name) => [name, allowanceOf(name, nodes) || (present.get(name)?.length ?? 1)]);
  return withAnnotations(node, {
    [RESIDENTS_ANNOTATION]: canonicalJson({ ...recorded, ...Object.fromEntries(counts) }),
  });
}

/** Covers a workload that had no pod when the pool was closed, such as a StatefulSet that was scaled to 0. */
function hasOlderDiskIn(pod: Pod, pool: Pool, view: View): boolean {
  const closedAt = parseTimestamp(pool.metadata.creationTimestamp) ?? 0;
  return claimNamesOf(pod).some((name) => {
    const claim = view.get('PersistentVolumeClaim', keyFor(pod.metadata.namespace, name));
    const volume = view.get('PersistentVolume', claim?.spec.volumeName ?? '');
    const reach = volume?.spec.nodeAffinity?.required;
    if (!claim || !reach || (parseTimestamp(claim.metadata.creationTimestamp) ?? 0) >= closedAt) return false;
    return view.list('Node').every((node) => isInPool(node, pool) || !matchesNodeSelector(reach, node));
  });
}

/** Whether this new pod of a stranger may enter the pool when it fits nowhere else. */
export function mayReturn(pod: Pod, pool: Pool, { view }: Scope): boolean {
  const controller = controllerOf(pod);
  if (!controller) return false;
  const nodes = nodesOfPool(pool, view);
  const allowance = allowanceOf(residentName(pod, view), nodes);
  if (allowance === 0) return hasOlderDiskIn(pod, pool, view);
  const hasEntered = (other: Pod): boolean =>
    other.spec.nodeName
      ? nodes.some(({ metadata }) => metadata.name === other.spec.nodeName)
      : opensPool(other.spec.tolerations, pool, view);
  // Counted for each controller, so that a rollout can start new pods before the old ones go.
  const siblings = view.lookup('Pod', 'owner', ownerIdentity(pod, controller));
  const others = siblings.filter((other) => isActive(other) && other.metadata.name !== pod.metadata.name);
  return countOf(others, hasEntered) < allowance || hasOlderDiskIn(pod, pool, view);
}
