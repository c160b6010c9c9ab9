import { groupBy, memoize, unique } from '../collections/lists.ts';
import { workloadIdentity, workloadName } from '../control/workloads.ts';
import { controllerOf, isDeleting, keyOf } from '../kube/objects.ts';
import { claimNamesOf, isFinished } from '../kube/pods.ts';
import type { Container, Pod } from '../kube/types/index.ts';
import type { Decision } from '../scheduler/cluster.ts';
import { describeObstacles } from '../scheduler/describe.ts';
import type { World } from '../simulator/world.ts';
import { withoutUnnamedNodes } from './explain/causes.ts';
import { reasonsIn } from './explain/scheduler-message.ts';

/** Putting a cause into words asks every filter about every node. Rarer shapes keep kube-scheduler's reasons. */
const MOST_DESCRIBED = 30;

/** Pending pods that wait for the same reason. */
export interface Waiting {
  readonly cause: string;
  readonly decision: Decision;
  readonly pods: readonly [Pod, ...Pod[]];
}

export interface PendingGroup {
  /** In plain words. */
  readonly cause: string;
  /** kube-scheduler's message for the first pod; null if a node would take it. */
  readonly message: string | null;
  /** As `namespace/name`. */
  readonly pods: readonly string[];
  /** As `deployment/web`; a pod without a controller is its own. */
  readonly workloads: readonly string[];
  /** False if the pods are left to a scheduler that we do not know, which may well place them. */
  readonly modelled: boolean;
}

export function isPending(pod: Pod): boolean {
  return !pod.spec.nodeName && !isFinished(pod) && !isDeleting(pod);
}

const demands = memoize((containers: Container[]) =>
  JSON.stringify(containers.map(({ resources, ports, restartPolicy }) => [resources, ports, restartPolicy])),
);

/** Equal for pods that the filters cannot tell apart. */
function shapeOf(pod: Pod): string {
  const { containers, initContainers, volumes, hostname: _hostname, ...rest } = pod.spec;
  const { namespace, labels } = pod.metadata;
  // A service account's token has a random name in each pod.
  const disks = volumes?.filter(({ projected, persistentVolumeClaim }) => !projected && !persistentVolumeClaim);
  const parts = [
    namespace,
    labels,
    rest,
    disks,
    claimNamesOf(pod),
    pod.status?.nominatedNodeName,
    controllerOf(pod)?.name,
  ];
  return JSON.stringify(parts) + demands(containers) + (initContainers ? demands(initContainers) : '');
}

/** Pending pods that the scheduler treats alike, each shape decided once. */
export function pendingShapes({ cluster }: World, pods: readonly Pod[]): Omit<Waiting, 'cause'>[] {
  return [...groupBy(pods.filter(isPending), shapeOf).values()].map((alike) => ({
    decision: cluster.decide(alike[0] as Pod),
    pods: alike as [Pod, ...Pod[]],
  }));
}

function causeOf({ cluster }: World, pod: Pod, decision: Decision, rank: number): string {
  if (!cluster.handles(pod)) return `it waits for the scheduler ${pod.spec.schedulerName}, which is not modelled`;
  if (decision.fits) return 'a node would take it, but the scheduler has not placed it yet';
  if (rank >= MOST_DESCRIBED) return reasonsIn(decision.message).join('; ');
  return describeObstacles(withoutUnnamedNodes(cluster.explain(pod)));
}

/** The commonest cause first. */
export function byCause(world: World, shapes: readonly Omit<Waiting, 'cause'>[]): Waiting[] {
  const bySize = (a: { pods: readonly Pod[] }, b: { pods: readonly Pod[] }): number => b.pods.length - a.pods.length;
  const described = shapes
    .toSorted(bySize)
    .map((shape, rank) => ({ ...shape, cause: causeOf(world, shape.pods[0], shape.decision, rank) }));
  return [...groupBy(described, ({ cause }) => cause).values()]
    .map((alike) => ({ ...(alike[0] as Waiting), pods: alike.flatMap(({ pods }) => pods) as [Pod, ...Pod[]] }))
    .sort(bySize);
}

export function pendingGroup({ view, cluster }: World, { cause, decision, pods }: Waiting): PendingGroup {
  const workloads = unique(pods.map((pod) => workloadIdentity(view, pod))).map(
    (identity) => workloadName(identity).workload,
  );
  return {
    cause,
    message: decision.fits ? null : decision.message,
    pods: pods.map(keyOf),
    workloads,
    modelled: cluster.handles(pods[0]),
  };
}

export function isAnyPodStuck(result: { pending: readonly PendingGroup[]; refused: readonly unknown[] }): boolean {
  return result.pending.some(({ modelled }) => modelled) || result.refused.length > 0;
}
