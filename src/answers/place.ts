import { compareText } from '../collections/lists.ts';
import { workloadIdentity, workloadName } from '../control/workloads.ts';
import type { Inputs } from '../kube/inputs.ts';
import { isNodeReady, zoneOf } from '../kube/nodes.ts';
import { controllerOf, keyOf, namespaceOf } from '../kube/objects.ts';
import { isFinished } from '../kube/pods.ts';
import { amountOf } from '../kube/quantity.ts';
import { formatTaint, taintsOf } from '../kube/taints.ts';
import type { Node } from '../kube/types/index.ts';
import type { Cluster } from '../scheduler/cluster.ts';
import { type DeployOptions, deploy } from '../simulator/deploy.ts';
import { type Basis, basisOf } from './basis.ts';
import { byCause, type PendingGroup, pendingGroup, pendingShapes } from './pending.ts';
import { type RefusedPod, refusedPods } from './refusals.ts';
import { isInScope, type Scope } from './scope.ts';

export interface PlacedPod {
  readonly namespace: string;
  readonly name: string;
  /** `deployment/web`; null for a pod without a controller. */
  readonly owner: string | null;
  readonly node: string | null;
  /** kube-scheduler's, for a pod that stays Pending. */
  readonly message: string | null;
  /** On a cluster that has pods, set for those that it does not have yet. */
  readonly new?: true;
}

export interface NodeLoad {
  readonly name: string;
  readonly zone: string | null;
  readonly ready: boolean;
  readonly taints: readonly string[];
  /** Of all its pods, reported or not. CPU is in millicores, and memory in bytes. */
  readonly requested: Readonly<Record<string, number>>;
  readonly allocatable: Readonly<Record<string, number>>;
}

export interface PlaceResult extends Basis {
  readonly version: 1;
  /** Finished pods take up no room, and are left out. */
  readonly pods: readonly PlacedPod[];
  readonly nodes: readonly NodeLoad[];
  readonly pending: readonly PendingGroup[];
  readonly refused: readonly RefusedPod[];
}

/** In one order, whichever the input wrote them in. */
function byName(amounts: Iterable<readonly [string, number]>): Record<string, number> {
  return Object.fromEntries([...amounts].sort(([a], [b]) => compareText(a, b)));
}

function loadOf(cluster: Cluster, node: Node): NodeLoad {
  const { name } = node.metadata;
  const allocatable = Object.entries(node.status?.allocatable ?? {}).map(
    ([resource, quantity]) => [resource, amountOf(resource, quantity)] as const,
  );
  return {
    name,
    zone: zoneOf(node) ?? null,
    ready: isNodeReady(node),
    taints: taintsOf(node).map(formatTaint),
    requested: byName(cluster.requestedOn(name)),
    allocatable: byName(allocatable),
  };
}

/** Deploys the input, and tells where every pod lands and what stays Pending. */
export function place(
  inputs: Inputs,
  { scope = {}, ...options }: DeployOptions & { readonly scope?: Scope } = {},
): PlaceResult {
  const deployed = deploy(inputs, options, 'placed');
  const { world } = deployed;
  const { view } = world;
  const reported = view
    .list('Pod')
    .filter((pod) => !isFinished(pod) && isInScope(scope, pod.metadata.namespace, pod.metadata.labels));
  const shapes = pendingShapes(world, reported);
  const messages = new Map(
    shapes.flatMap(({ decision, pods }) => (decision.fits ? [] : pods.map((pod) => [pod, decision.message] as const))),
  );
  const known = new Set(inputs.existing.filter(({ kind }) => kind === 'Pod').map(keyOf));
  const pods = reported.map(
    (pod): PlacedPod => ({
      namespace: namespaceOf(pod),
      name: pod.metadata.name,
      owner: controllerOf(pod) ? workloadName(workloadIdentity(view, pod)).workload : null,
      node: pod.spec.nodeName || null,
      message: messages.get(pod) ?? null,
      new: (known.size > 0 && !known.has(keyOf(pod))) || undefined,
    }),
  );
  return {
    version: 1,
    pods: pods.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name)),
    nodes: view.list('Node').map((node) => loadOf(world.cluster, node)),
    pending: byCause(world, shapes).map((waiting) => pendingGroup(world, waiting)),
    refused: refusedPods(world, inputs, scope),
    ...basisOf(deployed),
  };
}
