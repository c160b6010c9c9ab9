import { countOf } from '../../collections/lists.ts';
import { nameSuffix } from '../../collections/random.ts';
import { DONE, type Outcome } from '../../control/reconciler.ts';
import { create, event, type Writes, warning } from '../../control/writes.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { isActive } from '../../kube/pods.ts';
import type { RollingUpgrade } from '../../kube/providers.ts';
import { taintsOf, withTaints } from '../../kube/taints.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { Node, Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { type InstanceType, resourceListOf, TYPE_LABEL } from '../node-groups/instance-types.ts';
import { bootTimeOf, groupOfNode, isInDeadZone } from '../node-groups/nodes.ts';
import type { Controller, World } from '../world.ts';
import { abandonDrain, drainOf, isDrainable, podOf, startDrain } from './drain.ts';
import { removeNode, setCordon } from './machines.ts';

export interface UpgradePlan extends RollingUpgrade {
  /** Of the new nodes. By default each is like the one that it replaces. */
  readonly type?: InstanceType;
}

/** One node on its way out. A surge boots the successor before the drain; otherwise after it. */
interface Replacement {
  readonly node: Node;
  readonly surges: boolean;
  readonly bootsAt?: number;
  readonly drain?: string;
  readonly givesUpAt?: number;
}

/** A drain that was given up. */
export interface TimedOut {
  readonly node: string;
  /** The pods whose eviction was being refused, each with the API server's words. */
  readonly held: readonly { readonly pod: Pod; readonly refusal: string }[];
  /** The pods that had come to the node since its drain began. */
  readonly returned: readonly Pod[];
}

export interface Upgrade extends UpgradePlan {
  readonly nodes: readonly string[];
  /** How many of `nodes` have been taken in hand. */
  readonly begun: number;
  readonly underWay: readonly Replacement[];
  readonly timedOut: readonly TimedOut[];
  readonly endedAt?: number;
}

const UPGRADES = new Slot<Upgrade>();

export function upgradeOf(world: World, id: string): Upgrade | undefined {
  return world.memory(UPGRADES).get(id);
}

/** Whether an upgrade sees to this node's successor. */
export function isBeingUpgraded(world: World, node: string): boolean {
  return world
    .memory(UPGRADES)
    .values()
    .some(({ nodes, begun }) => nodes.slice(0, begun).includes(node));
}

/** Whether every node has been replaced, after a drain that finished. */
export function isUpgradeFinished({ endedAt, timedOut }: Upgrade): boolean {
  return endedAt !== undefined && timedOut.length === 0;
}

/** Replaces the nodes one after another, as a managed node pool does. Returns the upgrade's id. */
export function startUpgrade(world: World, nodes: readonly Node[], plan: UpgradePlan): string {
  const id = String(world.memory(UPGRADES).size);
  const names = nodes.map(({ metadata }) => metadata.name);
  world.memory(UPGRADES).set(id, { ...plan, nodes: names, begun: 0, underWay: [], timedOut: [] });
  world.wake(upgradeController, id);
  return id;
}

function sizeOfSuccessor(world: World, node: Node, type: InstanceType | undefined): Node['status'] {
  const { allocatable, capacity } = node.status ?? {};
  if (type) {
    // The disk is the pool's own setting, whatever the type.
    const disk = allocatable?.['ephemeral-storage'];
    const amounts = { ...resourceListOf(type.allocatable), ...(disk && { 'ephemeral-storage': disk }) };
    return { allocatable: amounts, capacity: resourceListOf(type.capacity) };
  }
  const group = groupOfNode(world, node);
  const given = group?.status?.sizeIsSample ? undefined : group?.spec.allocatable;
  return given ? { allocatable: { ...allocatable, ...given } } : { allocatable, capacity };
}

/** A machine in the same zone, under a new name. */
function successorOf(world: World, node: Node, type: InstanceType | undefined): Node {
  const { name: oldName, labels = {}, annotations } = node.metadata;
  const name = `${oldName}-${nameSuffix(`${node.metadata.uid}`, 4)}`;
  const retyped = Object.entries(type?.labels ?? {}).filter(([key]) => key in labels || key === TYPE_LABEL);
  const metadata = { name, labels: { ...labels, ...Object.fromEntries(retyped), [HOSTNAME_LABEL]: name }, annotations };
  const lasting = taintsOf(node).filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
  return withTaints({ apiVersion: 'v1', kind: 'Node', metadata, status: sizeOfSuccessor(world, node, type) }, lasting);
}

/** One turn of one upgrade. */
class Turn {
  readonly timedOut: TimedOut[];
  private draining: number;

  constructor(
    private readonly world: World,
    private readonly upgrade: Upgrade,
  ) {
    this.timedOut = [...upgrade.timedOut];
    this.draining = countOf(upgrade.underWay, ({ drain }) => drain !== undefined);
  }

  get hasStopped(): boolean {
    return this.upgrade.onTimeout === 'stop' && this.timedOut.length > 0;
  }

  /** The replacement with its drain started, or as it is if it must wait for its turn. Undefined if the node is gone. */
  withDrainStarted(replacement: Replacement): Replacement | undefined {
    const { world, upgrade } = this;
    const node = world.view.get('Node', replacement.node.metadata.name);
    const waiting = { ...replacement, bootsAt: undefined };
    if (!node || this.draining >= (upgrade.mostDraining ?? Number.POSITIVE_INFINITY)) return node && waiting;
    for (const name of upgrade.cordonsAll ? upgrade.nodes : []) {
      const old = world.view.get('Node', name);
      if (old && old !== node) setCordon(world, old, true);
    }
    this.draining++;
    return { ...waiting, drain: startDrain(world, node), givesUpAt: world.now + upgrade.drainTimeout };
  }

  /** The replacement one step on; undefined when it is complete. */
  *proceed(replacement: Replacement): Writes<Replacement | undefined> {
    const { world, upgrade } = this;
    const { node, surges, bootsAt, givesUpAt = 0 } = replacement;
    if (bootsAt !== undefined) {
      if (world.now < bootsAt || isInDeadZone(world, node)) return replacement;
      yield* create(successorOf(world, node, upgrade.type));
      return surges ? this.withDrainStarted(replacement) : undefined;
    }
    const drain = drainOf(world, replacement.drain ?? '');
    if (!drain) return this.withDrainStarted(replacement);
    const present = world.view.get('Node', node.metadata.name);
    const returned = upgrade.drainsUntilEmpty
      ? world.view.podsOn(node.metadata.name).filter((pod) => isActive(pod) && isDrainable(pod))
      : [];
    if (drain.finishedAt === undefined || returned.length > 0) {
      if (world.now < givesUpAt)
        return present && drain.finishedAt !== undefined
          ? { ...replacement, drain: startDrain(world, present) }
          : replacement;
      const patience = formatDuration(upgrade.drainTimeout);
      yield warning(node, 'DrainTimedOut', `the drain of ${node.metadata.name} is given up after ${patience}`);
      const held = drain.remaining.flatMap((evictee) => {
        const pod = podOf(world, evictee);
        return pod && evictee.refused ? { pod, refusal: evictee.refused.message } : [];
      });
      this.timedOut.push({ node: node.metadata.name, held, returned: held.length > 0 ? [] : returned });
      abandonDrain(world, replacement.drain ?? '');
      if (upgrade.onTimeout !== 'force') {
        this.draining--;
        return undefined;
      }
    }
    this.draining--;
    removeNode(world, node);
    return surges ? undefined : { node, surges, bootsAt: world.now + bootTimeOf(world, node) };
  }
}

export const upgradeController: Controller = {
  name: 'upgrade',
  triggers: [],
  *reconcile(id, world): Writes<Outcome> {
    const upgrade = upgradeOf(world, id);
    if (!upgrade || upgrade.endedAt !== undefined) return DONE;
    const turn = new Turn(world, upgrade);
    const underWay: Replacement[] = [];
    for (const replacement of upgrade.underWay) {
      const next = turn.hasStopped ? replacement : yield* turn.proceed(replacement);
      if (next) underWay.push(next);
    }
    let { begun } = upgrade;
    const most = turn.hasStopped ? 0 : upgrade.maxSurge + upgrade.maxUnavailable;
    for (; begun < upgrade.nodes.length && underWay.length < most; begun++) {
      const node = world.view.get('Node', upgrade.nodes[begun] ?? '');
      if (!node) continue;
      const surges = underWay.filter((other) => other.surges).length < upgrade.maxSurge;
      yield event(
        node,
        'Upgrading',
        `${node.metadata.name} is next to be replaced${surges ? '; its successor boots first' : ''}`,
      );
      const started = surges
        ? { node, surges, bootsAt: world.now + bootTimeOf(world, node) }
        : turn.withDrainStarted({ node, surges });
      if (started) underWay.push(started);
    }
    const hasEnded = turn.hasStopped || underWay.length === 0;
    if (turn.hasStopped) for (const { drain = '' } of underWay) abandonDrain(world, drain);
    world
      .memory(UPGRADES)
      .set(id, { ...upgrade, begun, underWay, timedOut: turn.timedOut, endedAt: hasEnded ? world.now : undefined });
    if (hasEnded) return DONE;
    const deadlines = underWay.flatMap(
      ({ node, bootsAt, givesUpAt }) => (isInDeadZone(world, node) ? undefined : bootsAt) ?? givesUpAt ?? [],
    );
    return { next: 'poll', every: SECOND, orAt: Math.min(...deadlines) };
  },
};
