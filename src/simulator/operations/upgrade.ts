import { nameSuffix } from '../../collections/random.ts';
import { DONE, type Outcome } from '../../control/reconciler.ts';
import { create, event, type Writes, warning } from '../../control/writes.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { taintsOf, withTaints } from '../../kube/taints.ts';
import { formatDuration, SECOND } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import { bootTimeOf } from '../node-groups/nodes.ts';
import type { Controller, World } from '../world.ts';
import { abandonDrain, drainOf, startDrain } from './drain.ts';
import { removeNode } from './machines.ts';

export interface UpgradePlan {
  readonly maxSurge: number;
  readonly maxUnavailable: number;
  /** After this long a node is removed with whatever still runs on it. */
  readonly drainTimeout: number;
}

/** One node on its way out. A surge boots the successor before the drain; otherwise after it. */
interface Replacement {
  readonly node: Node;
  readonly surges: boolean;
  readonly bootsAt?: number;
  readonly drain?: string;
}

export interface Upgrade extends UpgradePlan {
  readonly nodes: readonly string[];
  /** How many of `nodes` have been taken in hand. */
  readonly begun: number;
  readonly underWay: readonly Replacement[];
}

const UPGRADES = new Slot<Upgrade>();
/** The drains that were given up, by the node's name. */
const TIMED_OUT = new Slot<true>();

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
export function isUpgradeFinished(world: World, { nodes, begun, underWay }: Upgrade): boolean {
  return begun === nodes.length && underWay.length === 0 && !nodes.some((node) => world.memory(TIMED_OUT).has(node));
}

/** Replaces the nodes one after another, as a managed node pool does. Returns the upgrade's id. */
export function startUpgrade(world: World, nodes: readonly Node[], plan: UpgradePlan): string {
  const id = String(world.memory(UPGRADES).size);
  world
    .memory(UPGRADES)
    .set(id, { ...plan, nodes: nodes.map(({ metadata }) => metadata.name), begun: 0, underWay: [] });
  world.wake(upgradeController, id);
  return id;
}

/** The same machine type in the same zone, under a new name. */
function successorOf(node: Node): Node {
  const { name: oldName, labels, annotations } = node.metadata;
  const name = `${oldName}-${nameSuffix(`${node.metadata.uid}`, 4)}`;
  const metadata = { name, labels: { ...labels, [HOSTNAME_LABEL]: name }, annotations };
  const { allocatable, capacity } = node.status ?? {};
  const lasting = taintsOf(node).filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
  return withTaints({ apiVersion: 'v1', kind: 'Node', metadata, status: { allocatable, capacity } }, lasting);
}

function withDrainStarted(world: World, replacement: Replacement): Replacement | undefined {
  const node = world.view.get('Node', replacement.node.metadata.name);
  return node && { ...replacement, bootsAt: undefined, drain: startDrain(world, node) };
}

/** The replacement one step on; undefined when it is complete. */
function* proceed(world: World, plan: UpgradePlan, replacement: Replacement): Writes<Replacement | undefined> {
  const { node, surges, bootsAt } = replacement;
  if (bootsAt !== undefined) {
    if (world.now < bootsAt) return replacement;
    yield* create(successorOf(node));
    return surges ? withDrainStarted(world, replacement) : undefined;
  }
  const drain = drainOf(world, replacement.drain ?? '');
  if (drain && drain.finishedAt === undefined) {
    if (world.now < drain.startedAt + plan.drainTimeout) return replacement;
    yield warning(
      node,
      'DrainTimedOut',
      `the drain of ${node.metadata.name} is given up after ${formatDuration(plan.drainTimeout)}`,
    );
    abandonDrain(world, replacement.drain ?? '');
    world.memory(TIMED_OUT).set(node.metadata.name, true);
  }
  removeNode(world, node);
  return surges ? undefined : { node, surges, bootsAt: world.now + bootTimeOf(world, node) };
}

export const upgradeController: Controller = {
  name: 'upgrade',
  triggers: [],
  *reconcile(id, world): Writes<Outcome> {
    const upgrade = upgradeOf(world, id);
    if (!upgrade) return DONE;
    const underWay: Replacement[] = [];
    for (const replacement of upgrade.underWay) {
      const next = yield* proceed(world, upgrade, replacement);
      if (next) underWay.push(next);
    }
    let { begun } = upgrade;
    for (; begun < upgrade.nodes.length && underWay.length < upgrade.maxSurge + upgrade.maxUnavailable; begun++) {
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
        : withDrainStarted(world, { node, surges });
      if (started) underWay.push(started);
    }
    world.memory(UPGRADES).set(id, { ...upgrade, begun, underWay });
    if (underWay.length === 0) return DONE;
    const deadlines = underWay.map(
      ({ bootsAt, drain = '' }) => bootsAt ?? (drainOf(world, drain)?.startedAt ?? 0) + upgrade.drainTimeout,
    );
    return { next: 'poll', every: SECOND, orAt: Math.min(...deadlines) };
  },
};
