import { DONE, type Outcome, on, wakeAt } from '../../../control/reconciler.ts';
import { event, type Writes } from '../../../control/writes.ts';
import { isNodeReady } from '../../../kube/nodes.ts';
import { isActive, isDaemonPod } from '../../../kube/pods.ts';
import { nextTick, SECOND } from '../../../kube/time.ts';
import type { Node } from '../../../kube/types/index.ts';
import { Slot } from '../../memory.ts';
import { BOOTING, nodesByGroup } from '../../node-groups/instances.ts';
import { groupNameOf, hasGroups } from '../../node-groups/nodes.ts';
import { END_OF_SCENARIO } from '../../scenario/end.ts';
import type { Controller, World } from '../../world.ts';
import { type Candidate, type Kept, keptBy } from '../autoscaler.ts';
import {
  allowanceLeft,
  consider,
  consolidate,
  LAST_POD_EVENT,
  podsToMove,
  quietAt,
  simulateWithout,
} from './consolidation.ts';
import { DRIFTED, driftsAll, expiryOf, isDrifted, replaceDrifted } from './drift.ts';
import { karpenterPools, type Pool, poolOf } from './pool.ts';
import { TERMINATIONS, terminate } from './termination.ts';

const POLL = 10 * SECOND;
const MOST_AT_ONCE = 100;
const NEVER = Number.POSITIVE_INFINITY;

/** Why each node was last kept, so that it is said once. */
const LAST_SAID = new Slot<string>();

interface Member {
  readonly pool: Pool;
  readonly node: Node;
}

/** One turn of Karpenter's loop. It takes the first action that it finds, in the order of the methods here. */
class Round {
  /** When something may be done, were nothing else to happen. */
  next = NEVER;
  readonly kept = new Map<Node, string>();
  private readonly members: readonly Member[];
  /** Consolidation moves no pod onto a node whose own `consolidateAfter` is still running. */
  private readonly unsettled = new Set<string>();

  constructor(private readonly world: World) {
    const nodes = nodesByGroup(world);
    const isStaying = ({ metadata: { name } }: Node): boolean =>
      !world.memory(BOOTING).has(name) && !world.memory(TERMINATIONS).has(name);
    this.members = karpenterPools(world.view).flatMap((pool) =>
      (nodes.get(pool.name) ?? []).filter(isStaying).map((node) => ({ pool, node })),
    );
  }

  /** Expiry asks no budget and no pod, and does not wait for the new node. */
  expire(): boolean {
    const { world } = this;
    const end = world.memory(END_OF_SCENARIO).get('') ?? world.now;
    for (const { pool, node } of this.members) {
      const at = expiryOf(world, pool, node);
      // Every node expires some day, so a timer for each would keep the cluster from ever being at rest.
      if (at <= end) this.next = Math.min(this.next, at);
      if (at > world.now) continue;
      terminate(world, [node], simulateWithout(world, [node]).scheduler.nodes(), 'it has expired', false);
      return true;
    }
    return false;
  }

  drift(isDue: (member: Member) => boolean): boolean {
    const { world } = this;
    const isEmpty = ({ node }: Member): number => Number(podsToMove(world, node).length === 0);
    for (const { pool, node } of this.members.filter(isDue).sort((a, b) => isEmpty(b) - isEmpty(a))) {
      const move = replaceDrifted(world, pool, node);
      if ('kept' in move) {
        this.keep(node, move);
        continue;
      }
      terminate(world, [node], move.replacements, move.why);
      return true;
    }
    return false;
  }

  consolidate(): boolean {
    for (const { pool, node } of this.members) {
      const at = quietAt(this.world, pool, node);
      if (at <= this.world.now) continue;
      this.unsettled.add(node.metadata.name);
      this.next = Math.min(this.next, at);
    }
    const candidates = this.candidates();
    const empty = this.withinBudgets(
      candidates.filter(({ pods }) => pods.length === 0),
      'Empty',
    );
    if (empty.length > 0) return this.tryTogether(empty);
    const several = this.withinBudgets(candidates, 'Underutilized').slice(0, MOST_AT_ONCE);
    // Halving finds how many of the cheapest to disrupt can go together.
    let most = 1;
    for (let limit = several.length; most < limit; ) {
      const middle = Math.ceil((most + limit) / 2);
      if ('kept' in consolidate(this.world, several.slice(0, middle), this.unsettled)) limit = middle - 1;
      else most = middle;
    }
    return most > 1
      ? this.tryTogether(several.slice(0, most))
      : candidates.some((candidate) => this.tryTogether([candidate]));
  }

  private keep(node: Node, { kept, why, until = NEVER }: Kept): void {
    this.next = Math.min(this.next, until);
    if (kept !== 'policy' && kept !== 'at-minimum' && !this.kept.has(node)) this.kept.set(node, why);
  }

  /** The nodes that nothing holds back, those with the fewest pods first. */
  private candidates(): Candidate[] {
    const candidates = this.members.flatMap(({ pool, node }) => {
      if (!isNodeReady(node)) return [];
      const candidate = consider(this.world, pool.group, node);
      const [blocker] = 'kept' in candidate ? [] : candidate.blockers;
      if ('kept' in candidate) this.keep(node, candidate);
      else if (blocker) this.keep(node, keptBy(blocker));
      else if (candidate.dueAt > this.world.now) this.next = Math.min(this.next, candidate.dueAt);
      else return candidate;
      return [];
    });
    return candidates.sort((a, b) => a.pods.length - b.pods.length);
  }

  private withinBudgets(candidates: readonly Candidate[], reason: 'Empty' | 'Underutilized'): Candidate[] {
    const { world } = this;
    const left = new Map<Candidate['group'], number>();
    return candidates.filter(({ group }) => {
      const aboveMinimum = (): number =>
        this.members.filter(({ pool }) => pool.group === group).length - (group.spec.autoscale?.min ?? 0);
      const allowed =
        left.get(group) ?? Math.min(allowanceLeft(world, poolOf(world.view, group), reason), aboveMinimum());
      left.set(group, allowed - 1);
      return allowed > 0;
    });
  }

  private tryTogether(candidates: readonly Candidate[]): boolean {
    const nodes = candidates.map(({ node }) => node);
    const move = consolidate(this.world, candidates, this.unsettled);
    if ('kept' in move) for (const node of nodes) this.keep(node, move);
    else terminate(this.world, nodes, move.replacements, move.why);
    return !('kept' in move);
  }
}

export const disruptionController: Controller = {
  name: 'karpenter disruption',
  triggers: [on('NodeGroup', () => ['']), on('NodePool', () => [''])],
  *reconcile(_, world): Writes<Outcome> {
    // Where idle nodes are left alone, as in a drill, only the drift that a step has asked for goes on.
    const { scaleDownEnabled } = world.settings.cluster;
    if ((!scaleDownEnabled && world.memory(DRIFTED).size === 0) || karpenterPools(world.view).length === 0) return DONE;
    if (world.now % POLL !== 0 || world.now === world.start) return wakeAt(nextTick(world.now, POLL));
    if (world.queue.isBusy()) return wakeAt(world.now);
    const round = new Round(world);
    const hasActed = scaleDownEnabled
      ? round.expire() || round.drift(({ pool, node }) => isDrifted(world, pool, node)) || round.consolidate()
      : round.drift(({ node }) => world.memory(DRIFTED).has(node.metadata.name));
    if (hasActed) return wakeAt(world.now + POLL);
    for (const [node, why] of round.kept) {
      const { name } = node.metadata;
      const isPassing = world.memory(TERMINATIONS).size > 0;
      if (isPassing || world.memory(LAST_SAID).get(name) === why) continue;
      world.memory(LAST_SAID).set(name, why);
      yield event(node, 'ScaleDownBlocked', `${name} stays: ${why}`);
    }
    return { next: 'poll', every: POLL, orAt: Math.ceil(Math.max(world.now + 1, round.next) / POLL) * POLL };
  },
};

/** Marks the nodes as a new image would, so that Karpenter replaces them. */
export function startDrift(world: World, nodes: readonly Node[]): void {
  for (const { metadata } of nodes) world.memory(DRIFTED).set(metadata.name, true);
  world.wake(disruptionController, '');
}

/** Notes what Karpenter's clocks count from. The key is `pods NODE` or `template POOL`. */
export const karpenterWatcher: Controller = {
  name: 'karpenter watcher',
  triggers: [
    on('Pod', ({ before, after }, view) => {
      // A pod that comes has its start time to show for it, so only one that leaves needs noting.
      const hasLeft = before?.spec.nodeName && (!after || !isActive(after)) && isActive(before) && !isDaemonPod(before);
      return hasLeft && hasGroups(view) ? [`pods ${before.spec.nodeName}`] : [];
    }),
    on('NodePool', ({ key, before, after }) =>
      before && after && driftsAll(before, after) ? [`template ${key}`] : [],
    ),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const [what, name = ''] = key.split(' ');
    if (what === 'pods') world.memory(LAST_POD_EVENT).set(name, world.now);
    else
      startDrift(
        world,
        world.view.list('Node').filter((node) => groupNameOf(node) === name),
      );
    return DONE;
  },
};
