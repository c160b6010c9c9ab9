import { sumOf } from '../../collections/lists.ts';
import type { View } from '../../control/view.ts';
import { controllerOf } from '../../kube/objects.ts';
import { isDaemonPod, isFinished, isMirrorPod } from '../../kube/pods.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { podRequests } from '../../kube/requests.ts';
import { hasLabels } from '../../kube/selectors.ts';
import { isTolerated, taintsOf } from '../../kube/taints.ts';
import type { Labels, Node, PodSpec, ResourceList, Toleration } from '../../kube/types/index.ts';
import { tolerationsOfPool } from '../dedicated-nodes/pools.ts';
import { enforcedWith } from '../matching.ts';
import { isPassing, wantsNode } from '../node-taints.ts';
import type { Headroom } from '../schema.ts';

/** Left free, so that a small new DaemonSet does not displace the placeholder before it is measured again. */
const MARGIN = 0.05;
const MEBIBYTE = 2 ** 20;
const ACCELERATOR = /\/(gpu|tpu|neuron|gaudi)$|^gpu\.intel\.com\/(i915|xe)$/;

/** The Headroom's own, and that of a dedicated pool which holds all its nodes. */
export function tolerationsOf({ spec }: Headroom, view: View): Toleration[] {
  const pools = enforcedWith(view, 'dedicatedNodes').filter((pool) =>
    hasLabels(spec.nodeSelector, pool.spec.dedicatedNodes.nodeSelector),
  );
  return [...(spec.tolerations ?? []), ...pools.slice(0, 1).flatMap((pool) => tolerationsOfPool(pool, view))];
}

function poolOf(headroom: Headroom, view: View): Node[] {
  const tolerations = tolerationsOf(headroom, view);
  return view
    .list('Node')
    .filter(
      (node) =>
        node.status?.allocatable?.cpu !== undefined &&
        hasLabels(node.metadata.labels, headroom.spec.nodeSelector) &&
        taintsOf(node).every((taint) => isPassing(taint) || isTolerated(taint, tolerations)),
    );
}

/** What runs on every node of this kind: its DaemonSets' pods, those yet to come, and its static pods. */
function residents(node: Node, view: View): PodSpec[] {
  const pods = view
    .podsOn(node.metadata.name)
    .filter((pod) => !isFinished(pod) && (isDaemonPod(pod) || isMirrorPod(pod)));
  const due = view.list('DaemonSet').filter((daemonSet) => wantsNode(daemonSet, node));
  const others = pods.filter((pod) => !due.some(({ metadata }) => metadata.uid === controllerOf(pod)?.uid));
  return [...due.map(({ spec }) => spec.template.spec), ...others.map(({ spec }) => spec)];
}

function formatted(requests: ResourceList): Labels {
  return Object.fromEntries(
    Object.entries(requests).map(([resource, amount]) => [
      resource,
      formatAmount(resource, amountOf(resource, amount)),
    ]),
  );
}

function measured(nodes: readonly Node[], view: View): Labels {
  const rooms = nodes.map((node) => ({ node, taken: residents(node, view).map(podRequests) }));
  const leastFree = (resource: string): number[] =>
    rooms
      .map(
        ({ node, taken }) =>
          amountOf(resource, node.status?.allocatable?.[resource] ?? 0) -
          sumOf(taken, (requests) => requests.get(resource) ?? 0),
      )
      .filter((amount) => amount > 0)
      .sort((a, b) => a - b);
  // A node that has just joined shows no GPUs until its device plugin starts, so one node's word is enough.
  const accelerator = nodes
    .flatMap(({ status }) => Object.keys(status?.allocatable ?? {}))
    .find((resource) => ACCELERATOR.test(resource) && leastFree(resource).length > 0);
  if (accelerator) return { [accelerator]: String(leastFree(accelerator)[0]) };
  const share = (resource: string, unit: number): string =>
    formatAmount(resource, Math.floor(((leastFree(resource)[0] ?? 0) * (1 - MARGIN)) / unit) * unit);
  return { cpu: share('cpu', 1), memory: share('memory', MEBIBYTE) };
}

/** What each placeholder requests; undefined while there is no node to measure. It fits the pool's smallest node. */
export function sizeOf(headroom: Headroom, view: View): Labels | undefined {
  const given = headroom.spec.slots?.requests ?? headroom.spec.nodeRequests;
  if (given) return formatted(given);
  const nodes = poolOf(headroom, view);
  return nodes.length > 0 ? measured(nodes, view) : undefined;
}
