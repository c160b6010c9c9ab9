import type { Change, View } from '../control/view.ts';
import type { Node, Pod, Taint } from '../kube/types/index.ts';
import type { NodeList } from './cache/node-list.ts';
import type { NodeTable } from './cache/node-table.ts';
import type { CountBySlot } from './cache/pod-counts.ts';
import type { PodInfo } from './cache/pod-info.ts';
import type { NodeSnapshot } from './cache/snapshot.ts';
import type { Topology } from './cache/topology.ts';
import type { PluginArgs } from './configuration.ts';

/** One attempt to schedule one pod. Nothing changes while it lasts. */
export interface Cycle {
  readonly pod: Pod;
  readonly info: PodInfo;
  readonly view: View;
  readonly table: NodeTable;
  readonly snapshot: NodeSnapshot;
  readonly args: PluginArgs;
  /** Whether what a disruption budget allows is read from its status or worked out from the pods. */
  readonly budgets: 'status' | 'derived';
}

/** One node as it would be with its nominated pods, or without some victims. */
export interface PodOverlay {
  readonly added: readonly PodInfo[];
  readonly removed: readonly PodInfo[];
}

export const AS_IT_IS: PodOverlay = { added: [], removed: [] };

export interface Status {
  /** In kube-scheduler's words. */
  readonly reasons: readonly string[];
  /** Whether removing pods from the node could help. */
  readonly resolvable: boolean;
}

/** One thing that keeps a pod off one node. */
export interface Obstacle {
  readonly plugin: string;
  /** In kube-scheduler's words. */
  readonly reason: string;
  /** What the node does, such as `holds a pod of app=web`: the same for all nodes that share the obstacle. */
  readonly cause: string;
  /** This node's own pod, label or missing amount; empty if the cause says it all. */
  readonly detail: string;
  /** The pod is refused before any node is tried, and `cause` is a whole clause. */
  readonly everywhere?: boolean;
  /** The pod names the nodes that it may go to, as a DaemonSet's does, and this is not one of them. */
  readonly isUnnamed?: boolean;
  /** The pods in the way. */
  readonly pods?: readonly Pod[];
  readonly resource?: string;
  /** How much more of `resource` the node would need, in the units of `amountOf`. */
  readonly missing?: number;
  readonly taint?: Taint;
  readonly topologyKey?: string;
  /** The name of a claim in the pod's namespace. */
  readonly claim?: string;
}

export type Finding = Omit<Obstacle, 'plugin'>;

/** A count of pods by domain. */
export interface Reading {
  readonly topology: Topology;
  readonly pods: CountBySlot;
}

export interface Filter {
  /** Set if the verdict on a node rests on nothing but its domains and these counts in them. */
  readonly readings?: readonly Reading[];
  /** Set if the verdict on a node rests on the Node alone. Filters with equal keys give equal verdicts. */
  readonly nodeKey?: string;
  /** The same, if it rests on the Node and the pods on it. */
  readonly loadKey?: string;
  /** Set if a refusal that is not `resolvable` stands until a Node, a device or a claim for one changes. */
  readonly judgesEquipment?: true;
  /** The only nodes worth trying. */
  readonly nodeNames?: ReadonlySet<string> | undefined;
  /** Set if it refuses with no other status. */
  readonly onlyStatus?: Status | undefined;
  filter(slot: number, overlay: PodOverlay): Status | undefined;
  /** Drops the nodes that `filter` would refuse as they are, only faster. */
  narrow?(nodes: NodeList): void;
  /** Adds the statuses of these refused nodes to the tally, faster than asking `filter` about each. */
  tally?(refused: NodeList, tally: Map<Status, number>): void;
  /** For people, about a node that `filter` refused: one finding for each reason, or more. It may be slow. */
  explain(slot: number, overlay: PodOverlay): Finding[];
}

/** The pod can go nowhere, whatever the nodes are like. */
export interface Veto {
  readonly veto: Pick<Obstacle, 'reason' | 'cause' | 'claim'>;
}

export interface Scorer {
  /** Set if every node gets the same score. */
  readonly isFlat?: boolean;
  /** As for a filter. */
  readonly readings?: readonly Reading[];
  /** Set if a node's score rests on the Node and its pods alone. Scorers with equal keys give equal scores. */
  readonly loadKey?: string;
  /** Adds each feasible node's normalised score, times the weight, to its slot of `totals`. */
  add(nodes: NodeList, totals: Int32Array, weight: number): void;
}

/** A change, as kube-scheduler's event handlers sort it. */
export interface ClusterEvent {
  readonly change: Change;
  readonly node?: { readonly before: Node | undefined; readonly after: Node | undefined };
  /** Another pod, each side only if it holds a place on a node. */
  readonly pod?: { readonly before: Pod | undefined; readonly after: Pod | undefined };
  /** An update of the waiting pod itself. */
  readonly self?: { readonly before: Pod; readonly after: Pod };
}

export interface Plugin {
  readonly name: string;
  /** Its default weight, if it scores. */
  readonly weight?: number;
  /**
   * The steps whose result rests on the pod's spec alone, and so serves the next pod with the same spec too. Only they
   * and the filters of claims may give cache keys.
   */
  readonly bySpec?: { readonly preFilter?: true; readonly preScore?: true };
  /** Undefined if the plugin has nothing to check for this pod. */
  preFilter?(cycle: Cycle): Filter | Veto | undefined;
  /** Undefined if the plugin skips this pod. */
  preScore?(cycle: Cycle): Scorer | undefined;
  /** The queueing hint: whether the event requeues a pod that this plugin refused. */
  queueingHint?(pod: Pod, event: ClusterEvent, view: View): boolean;
}

export function resolvable(...reasons: string[]): Status {
  return { reasons, resolvable: true };
}

export function unresolvable(...reasons: string[]): Status {
  return { reasons, resolvable: false };
}

export function podsIn({ snapshot }: Cycle, slot: number, overlay: PodOverlay): readonly PodInfo[] {
  const { pods } = snapshot.info(slot);
  return overlay === AS_IT_IS ? pods : [...pods.filter((pod) => !overlay.removed.includes(pod)), ...overlay.added];
}

/** By how much the overlay changes a sum over the node's pods. */
export function shift(overlay: PodOverlay, amount: (pod: PodInfo) => number | boolean): number {
  if (overlay === AS_IT_IS) return 0;
  let sum = 0;
  for (const pod of overlay.added) sum += Number(amount(pod));
  for (const pod of overlay.removed) sum -= Number(amount(pod));
  return sum;
}

export function podsOf({ view }: Cycle, infos: readonly PodInfo[]): Pod[] {
  return infos.flatMap(({ key }) => view.get('Pod', key) ?? []);
}
