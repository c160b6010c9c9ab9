import type { Node, Pod } from '../../kube/types/index.ts';
import type { NodeGroup } from '../node-groups/schema.ts';
import type { World } from '../world.ts';
import type { Blocker } from './removability.ts';

/** Where the node autoscalers differ. */
export interface Autoscaler {
  readonly name: string;
  /** The annotation that keeps a node, and the taint of one that is being drained. */
  readonly exemption: string;
  readonly doomedTaint: string;
  /** The taint of a node that is unneeded and not yet being drained. */
  readonly candidateTaint?: string;
  /** Whether the pod neither adds a node nor keeps one. */
  isExpendable(world: World, pod: Pod): boolean;
  isTooFull(world: World, utilization: number): boolean;
  blockerOf(world: World, pod: Pod): Blocker | undefined;
  /** Whether its own budgets let one more of the group's nodes go. */
  mayDisrupt(world: World, group: NodeGroup, members: readonly Node[], isEmpty: boolean): boolean;
  /** How long a node must have been unneeded, and whether recent scale-ups and failures hold it back too. */
  unneededTime(world: World, group: NodeGroup): number;
  readonly coolsDown: boolean;
  evictionPatience(world: World): number;
}
