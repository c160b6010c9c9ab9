import { countOf } from '../../../collections/lists.ts';
import { counted } from '../../../collections/words.ts';
import { isFiledAlike } from '../../../control/indexes.ts';
import { DONE, type Outcome, on, wakeAt } from '../../../control/reconciler.ts';
import { event, update, type Writes } from '../../../control/writes.ts';
import { isNodeReady } from '../../../kube/nodes.ts';
import { isActive } from '../../../kube/pods.ts';
import { withTaint } from '../../../kube/taints.ts';
import { formatDuration, MINUTE, nextTick } from '../../../kube/time.ts';
import type { Node, Pod } from '../../../kube/types/index.ts';
import { Slot } from '../../memory.ts';
import { LAST_SCALE_UP, nodesByGroup } from '../../node-groups/instances.ts';
import { autoscaledGroups, hasGroups } from '../../node-groups/nodes.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import { withoutTaint } from '../../operations/machines.ts';
import type { Controller, World } from '../../world.ts';
import { type Kept, keptBy } from '../autoscaler.ts';
import { ClusterSimulation } from '../cluster-simulation.ts';
import { blockerOf } from './drain-rules.ts';
import { LAST_FAILED_REMOVAL, REMOVALS, startRemoval } from './node-removal.ts';
import { exemptionOf, measureNode, moveOff, spareNodes, type Underused } from './unneeded.ts';

const CANDIDATE_TAINT = 'DeletionCandidateOfClusterAutoscaler';
const RECHECK_UNREMOVABLE = 5 * MINUTE;
const DELAY_AFTER_FAILURE = 3 * MINUTE;
const MOST_AT_ONCE = 10;
const NEVER = Number.POSITIVE_INFINITY;

interface Refused {
  readonly why: string;
  readonly at: number;
  /** The world's, so that a node is not tried again while nothing has changed. */
  readonly revision: number;
  readonly until: number;
}

/** Both by node name. */
const UNNEEDED_SINCE = new Slot<number>();
const UNREMOVABLE = new Slot<Refused>();

/** Spares a scan the pods of the nodes on which nothing has come or gone. */
const MEASURED = new Slot<{ readonly node: Node; readonly group: NodeGroup; readonly candidate?: Underused }>();

function measure(world: World, group: NodeGroup, node: Node): Underused | undefined {
  const known = world.memory(MEASURED).get(node.metadata.name);
  if (known?.node === node && known.group === group) return known.candidate;
  const measured = measureNode(world, group, node);
  const candidate = 'kept' in measured ? undefined : measured;
  world.memory(MEASURED).set(node.metadata.name, { node, group, candidate });
  return candidate;
}

function ownGroups({ view }: World): NodeGroup[] {
  return autoscaledGroups(view).filter(({ status }) => !status?.karpenter);
}

/** When the node may go, if it stays unneeded from now on. */
export function removableAt(world: World, node: Node): number {
  const { scaleDownUnneededTime, scaleDownDelayAfterAdd } = world.settings.cluster;
  return Math.max(
    (world.memory(UNNEEDED_SINCE).get(node.metadata.name) ?? world.now) + scaleDownUnneededTime,
    (world.memory(LAST_SCALE_UP).get('') ?? -NEVER) + scaleDownDelayAfterAdd,
    (world.memory(LAST_FAILED_REMOVAL).get('') ?? -NEVER) + DELAY_AFTER_FAILURE,
  );
}

function podObstacle(world: World, pods: readonly Pod[]): Kept | undefined {
  const [blocker] = pods.flatMap((pod) => blockerOf(world, pod) ?? []);
  return blocker && keptBy(blocker);
}

/** When the node is next worth the work of finding its pods other nodes. */
function nextLook(world: World, candidate: Underused): number {
  const { name } = candidate.node.metadata;
  if (world.memory(UNNEEDED_SINCE).has(name)) return removableAt(world, candidate.node);
  const refused = world.memory(UNREMOVABLE).get(name);
  if (!refused) return world.now;
  return refused.revision === world.revision ? refused.until : refused.at + RECHECK_UNREMOVABLE;
}

function* markNeeded(world: World, node: Node): Writes<void> {
  if (world.memory(UNNEEDED_SINCE).delete(node.metadata.name)) yield* update(withoutTaint(node, CANDIDATE_TAINT));
}

function* markUnneeded(world: World, { node, why }: Underused): Writes<void> {
  const { name } = node.metadata;
  world.memory(UNREMOVABLE).delete(name);
  world.memory(UNNEEDED_SINCE).set(name, world.now);
  yield event(
    node,
    'NodeUnneeded',
    `${name} is unneeded: ${why}; it may go after ${formatDuration(world.settings.cluster.scaleDownUnneededTime)}`,
  );
  yield* update(withTaint(node, { key: CANDIDATE_TAINT, effect: 'PreferNoSchedule' }));
}

function* markUnremovable(world: World, { node }: Underused, why: string, until = NEVER): Writes<void> {
  const { name } = node.metadata;
  const refusals = world.memory(UNREMOVABLE);
  if (refusals.get(name)?.why !== why) yield event(node, 'ScaleDownBlocked', `${name} stays: ${why}`);
  yield* markNeeded(world, node);
  refusals.set(name, { why, at: world.now, revision: world.revision, until });
}

/** The nodes that hold little enough to go, the emptiest first. The others are needed. */
function* findCandidates(world: World, members: ReadonlyMap<string | undefined, readonly Node[]>): Writes<Underused[]> {
  const candidates: Underused[] = [];
  for (const group of ownGroups(world)) {
    const nodes = members.get(group.metadata.name) ?? [];
    const canShrink = spareNodes(world, group, nodes) > 0;
    for (const node of nodes) {
      const { name } = node.metadata;
      if (!world.view.get('Node', name) || world.memory(REMOVALS).has(name)) continue;
      const candidate = canShrink && isNodeReady(node) ? measure(world, group, node) : undefined;
      if (candidate) candidates.push(candidate);
      else yield* markNeeded(world, node);
    }
  }
  return candidates.sort((a, b) => a.utilization - b.utilization);
}

/** Returns when to scan again, were nothing else to happen. */
function* scan(world: World): Writes<number> {
  const members = nodesByGroup(world);
  const unneeded = world.memory(UNNEEDED_SINCE);
  const candidates = yield* findCandidates(world, members);
  const isDestination = (name: string): boolean => !unneeded.has(name);
  const leaving = new Set<string>();
  let simulation: ClusterSimulation | undefined;
  let next = NEVER;
  for (const candidate of candidates) {
    const { group, node, pods } = candidate;
    const { name } = node.metadata;
    if (nextLook(world, candidate) <= world.now) {
      const nodes = (members.get(group.metadata.name) ?? []).filter(({ metadata }) => !leaving.has(metadata.name));
      const isDue = unneeded.has(name);
      const ahead = isDue ? 0 : countOf(nodes, ({ metadata }) => unneeded.has(metadata.name));
      // Empty nodes go together, the others one at a time.
      const mustWait = isDue && (leaving.size >= MOST_AT_ONCE || (pods.length > 0 && world.memory(REMOVALS).size > 0));
      if (mustWait || spareNodes(world, group, nodes) <= ahead || spareNodes(world, group, nodes, node) <= 0) continue;
      simulation ??= new ClusterSimulation(world);
      const obstacle = exemptionOf(node) ?? podObstacle(world, pods) ?? moveOff(world, simulation, node, isDestination);
      if (obstacle) yield* markUnremovable(world, candidate, obstacle.why, obstacle.until);
      else if (!isDue) yield* markUnneeded(world, candidate);
      else {
        const since = formatDuration(world.now - (unneeded.get(name) ?? 0));
        unneeded.delete(name);
        startRemoval(
          world,
          group,
          withoutTaint(node, CANDIDATE_TAINT),
          `it has been unneeded for ${since}${pods.length > 0 ? `, and its ${counted(pods.length, 'pod')} can move` : ''}`,
        );
        if (!world.memory(REMOVALS).has(name)) leaving.add(name);
        continue;
      }
    }
    next = Math.min(next, nextLook(world, candidate));
  }
  return next;
}

export const scaleDownController: Controller = {
  name: 'scale-down',
  triggers: [on('NodeGroup', () => [''])],
  *reconcile(_, world): Writes<Outcome> {
    const { scaleDownEnabled, scanInterval } = world.settings.cluster;
    if (!scaleDownEnabled || ownGroups(world).length === 0) return DONE;
    if (world.now % scanInterval !== 0 || world.now === world.start) return wakeAt(nextTick(world.now, scanInterval));
    if (world.queue.isBusy()) return wakeAt(world.now);
    const next = Math.max(world.now + 1, yield* scan(world));
    return { next: 'poll', every: scanInterval, orAt: Math.ceil(next / scanInterval) * scanInterval };
  },
};

function weighsAlike(before: Pod, after: Pod): boolean {
  return (
    isFiledAlike(before, after) &&
    before.metadata.annotations === after.metadata.annotations &&
    isActive(before) === isActive(after)
  );
}

/** Forgets what was measured of a node when its pods change. The key is the node's name. */
export const nodeLoadWatcher: Controller = {
  name: 'node load',
  triggers: [
    on('Pod', ({ before, after }, view) => {
      const node = (after ?? before)?.spec.nodeName;
      return node !== undefined && !(before && after && weighsAlike(before, after)) && hasGroups(view) ? [node] : [];
    }),
  ],
  // biome-ignore lint/correctness/useYield: this is the autoscaler's own memory, so there is nothing to write
  *reconcile(name, world): Writes<Outcome> {
    world.memory(MEASURED).delete(name);
    return DONE;
  },
};
