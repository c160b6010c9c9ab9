import { sumOf } from '../collections/lists.ts';
import { workloadName } from '../control/workloads.ts';
import { subjectOf } from '../drills/observing/subjects.ts';
import type { Inputs } from '../kube/inputs.ts';
import { isNodeReady } from '../kube/nodes.ts';
import { SECOND } from '../kube/time.ts';
import type { Node } from '../kube/types/index.ts';
import { type Kept, keptBy } from '../simulator/autoscaling/autoscaler.ts';
import { autoscalerOf } from '../simulator/autoscaling/autoscalers.ts';
import { type DeployOptions, deploy } from '../simulator/deploy.ts';
import { TYPE_LABEL } from '../simulator/node-groups/instance-types.ts';
import { listPriceOf } from '../simulator/node-groups/known-types.ts';
import { groupOfNode } from '../simulator/node-groups/nodes.ts';
import { findNodes } from '../simulator/scenario/targets.ts';
import type { World } from '../simulator/world.ts';
import { type Basis, basisOf } from './basis.ts';

export interface NodeFate {
  /** `Karpenter` or `Cluster Autoscaler`; null if none looks after the node. */
  readonly autoscaler: string | null;
  readonly group: string | null;
  readonly verdict: 'stays' | 'goes';
  /** For a node that stays, the kind of the cause. */
  readonly reason?: Kept['kept'] | 'no-autoscaler' | 'not-ready';
  /** Said of the node: `it is 80% full`. */
  readonly why: string;
  /** The pods that the autoscaler will not evict. */
  readonly blockers: readonly {
    readonly namespace: string;
    readonly pod: string;
    readonly workload: string;
    readonly why: string;
  }[];
  /** Until it goes, or until what keeps it ends by itself. */
  readonly inSeconds?: number;
  /** If it goes, or would but for its blockers: the pods that move, the types of the nodes that come, and the gain. */
  readonly move?: {
    readonly pods: number;
    readonly replacements: readonly string[];
    readonly hourlySaving: number | null;
  };
}

export interface NodeExplanation extends NodeFate, Basis {
  readonly version: 1;
  readonly node: string;
  readonly instanceType: string | null;
  readonly hourlyCost: number | null;
}

function costOf(world: World, node: Node): number | undefined {
  return groupOfNode(world, node)?.spec.hourlyCost ?? listPriceOf(world.view, node);
}

function fateOf(world: World, node: Node): NodeFate {
  const group = groupOfNode(world, node);
  const stays = { autoscaler: null, group: group?.metadata.name ?? null, verdict: 'stays', blockers: [] } as const;
  if (!group?.spec.autoscale)
    return { ...stays, reason: 'no-autoscaler', why: 'nothing shows that an autoscaler looks after it' };
  const autoscaler = autoscalerOf(group);
  const common = { ...stays, autoscaler: autoscaler.name };
  const secondsTo = (time: number | undefined): number | undefined => time && Math.max(0, (time - world.now) / SECOND);
  const kept = ({ kept: reason, why, until }: Kept): NodeFate => ({
    ...common,
    reason,
    why,
    inSeconds: secondsTo(until),
  });
  if (!isNodeReady(node))
    return { ...common, reason: 'not-ready', why: 'it is not Ready, so it is not judged by its use' };
  const candidate = autoscaler.consider(world, group, node);
  if ('kept' in candidate) return kept(candidate);
  const blockers = candidate.blockers.map(({ pod, why }) => ({
    ...workloadName(subjectOf(world.view, pod)),
    pod: pod.metadata.name,
    why,
  }));
  const relocation = autoscaler.relocate(world, candidate);
  if ('kept' in relocation) return { ...kept(relocation), blockers };
  const { replacements, why } = relocation;
  const saving =
    (costOf(world, node) ?? Number.NaN) - sumOf(replacements, (other) => costOf(world, other) ?? Number.NaN);
  const move = {
    pods: candidate.pods.length,
    replacements: replacements.map(({ metadata }) => metadata.labels?.[TYPE_LABEL] ?? metadata.name),
    hourlySaving: Number.isNaN(saving) ? null : Math.round(saving * 1e4) / 1e4,
  };
  // The node is held for as long as the blocker that lasts longest.
  const [longest] = candidate.blockers.toSorted(
    (a, b) => (b.until ?? Number.MAX_VALUE) - (a.until ?? Number.MAX_VALUE),
  );
  return longest
    ? { ...kept(keptBy(longest)), blockers, move }
    : { ...common, verdict: 'goes', why, inSeconds: secondsTo(candidate.dueAt), move };
}

/** Why its autoscaler keeps the node, or when it would go and what that saves. */
export function explainNode(inputs: Inputs, name: string, options: DeployOptions = {}): NodeExplanation {
  const deployed = deploy(inputs, options);
  const { world } = deployed;
  const [node] = findNodes(world.view, name) as [Node];
  const fate = fateOf(world, node);
  const basis = basisOf(deployed);
  const isAboutIt = (object: string | undefined): boolean =>
    object === undefined || [`nodepool/${fate.group}`, `nodegroup/${fate.group}`].includes(object);
  return {
    version: 1,
    node: name,
    instanceType: node.metadata.labels?.[TYPE_LABEL] ?? null,
    hourlyCost: costOf(world, node) ?? null,
    ...fate,
    ...basis,
    notModelled: basis.notModelled.filter(({ object }) => isAboutIt(object)),
  };
}
