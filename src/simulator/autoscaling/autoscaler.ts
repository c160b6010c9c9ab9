import type { Node, Pod, Requirement } from '../../kube/types/index.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import type { World } from '../world.ts';

/**
 * A node autoscaler: Cluster Autoscaler or Karpenter. Only `remove` and `onSpotNotice` change the world. The rest are
 * questions, which its own controllers ask as well as the drills and `explain`.
 *
 * Say that a pod of 6 CPU is Pending. At the next scan `provision` answers with one new node for it, and `scale-up.ts`
 * boots that. Had it answered with none, `rejection` would tell for each group why not. Later the workload shrinks, and
 * someone asks what becomes of the node:
 *
 *     const candidate = autoscaler.consider(world, group, node); // Kept, if the node is exempt or too full.
 *     if ('kept' in candidate || candidate.blockers.length > 0) return;
 *     const move = autoscaler.relocate(world, candidate); // Kept, if a pod would have nowhere to go.
 *     if (!('kept' in move)) autoscaler.remove(world, candidate, move);
 *
 * A third autoscaler is one more folder beside the two, a line in `autoscalers.ts`, and its controllers in the list of all.
 */
export interface Autoscaler {
  readonly name: string;
  /** How often it looks for Pending pods, and from when one of them counts. */
  scanInterval(world: World): number;
  eligibleAt(pod: Pod): number;
  /** The nodes to add for these Pending pods. `promised` has those for which a node is booting already. */
  provision(world: World, pods: readonly Pod[], promised: ReadonlyMap<Pod, string>): Provisioning;
  /** Why the group adds no node for the pod; undefined if it would add one. */
  rejection(world: World, group: NodeGroup, pod: Pod): GroupRejection | undefined;
  /** Whether it would think of removing the node at all. This is quick. */
  consider(world: World, group: NodeGroup, node: Node): Candidate | Kept;
  /** Whether the candidate's pods have somewhere to go, blockers aside. This runs the scheduler for each of them. */
  relocate(world: World, candidate: Candidate): Move | Kept;
  remove(world: World, candidate: Candidate, move: Move): void;
  /** Called when the cloud announces that it will take the node back. */
  onSpotNotice?(world: World, node: Node): void;
  /** What had to be assumed of the group, as a sentence. */
  assumptions(world: World, group: NodeGroup): string | undefined;
}

/** The nodes that one group would add, and the pods that they are for. */
export interface Expansion {
  readonly group: NodeGroup;
  readonly nodes: readonly Node[];
  readonly placed: ReadonlyMap<Pod, string>;
  /** The real cluster may not be able to get such nodes. */
  readonly isUncertain?: boolean;
}

export interface Provisioning {
  readonly expansions: readonly Expansion[];
  /** The pods that fit a node that is there or booting. */
  readonly housed: ReadonlyMap<Pod, string>;
  /** The pods for which this scan does nothing. */
  readonly homeless: readonly Pod[];
}

/** A requirement of a NodePool that is in a pod's way, and what it would have to become. Without `to`, it has to go. */
export interface Widening {
  readonly index: number;
  readonly from: Requirement;
  readonly to?: Requirement;
}

export interface GroupRejection {
  readonly state: 'at-maximum' | 'would-not-fit' | 'below-cutoff';
  readonly message: string;
  /** The one of a NodePool's `limits` that is reached. */
  readonly limit?: string;
  readonly widenings?: readonly Widening[];
}

/** Why an autoscaler will not evict a pod. */
export interface Blocker {
  readonly pod: Pod;
  readonly kind: 'annotation' | 'budget' | 'controller' | 'local-storage' | 'system';
  /** Said of the pod: `has no controller`. */
  readonly why: string;
  /** When it stops blocking by itself. */
  readonly until?: number;
}

/** A node that its autoscaler would like to be rid of. */
export interface Candidate {
  readonly group: NodeGroup;
  readonly node: Node;
  /** Those that would have to move. */
  readonly pods: readonly Pod[];
  readonly blockers: readonly Blocker[];
  /** When it would go, if nothing changed meanwhile. */
  readonly dueAt: number;
}

/** Why a node stays. */
export interface Kept {
  readonly kept: 'at-minimum' | 'too-full' | 'exempt' | 'policy' | 'pool-budget' | 'pod' | 'no-room';
  /** Said of the node: `it is 80% full`. */
  readonly why: string;
  /** When that ends by itself. */
  readonly until?: number;
  /** The pod that blocks, or that has nowhere to go. */
  readonly pod?: Pod;
}

/** How a node can go. */
export interface Move {
  /** Said of the node: `its pods fit elsewhere`. */
  readonly why: string;
  /** The nodes that boot first. */
  readonly replacements: readonly Node[];
}

export function keptBy({ pod, why, until }: Blocker): Kept {
  return { kept: 'pod', why: `${pod.metadata.name} ${why}`, until, pod };
}
