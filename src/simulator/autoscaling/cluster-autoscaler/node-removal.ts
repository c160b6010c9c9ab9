import { DONE, type Outcome } from '../../../control/reconciler.ts';
import { update, type Writes, warning } from '../../../control/writes.ts';
import { isFinished } from '../../../kube/pods.ts';
import { withTaint } from '../../../kube/taints.ts';
import { formatDuration, SECOND } from '../../../kube/time.ts';
import type { Node } from '../../../kube/types/index.ts';
import { Slot } from '../../memory.ts';
import type { NodeGroup } from '../../node-groups/schema.ts';
import { abandonDrain, drainOf, isDrainable, startDrain } from '../../operations/drain.ts';
import { removeNode, setCordon, withoutTaint } from '../../operations/machines.ts';
import type { Controller, World } from '../../world.ts';

const DOOMED_TAINT = 'ToBeDeletedByClusterAutoscaler';

interface Removal {
  readonly group: string;
  readonly drain: string;
  /** When an eviction that is still refused ends the attempt. */
  readonly givesUpAt: number;
}

/** The nodes that the autoscaler is draining, by name. */
export const REMOVALS = new Slot<Removal>();
/** When a removal last failed, stored under the key ''. */
export const LAST_FAILED_REMOVAL = new Slot<number>();

/** Evicts the node's pods, with no replacement started first, and then deletes it. */
export function startRemoval(world: World, group: NodeGroup, node: Node, why: string): void {
  const { name } = node.metadata;
  world.emit(node, 'ScaleDown', `the autoscaler removes ${name}: ${why}`);
  if (!world.view.podsOn(name).some((pod) => isDrainable(pod) && !isFinished(pod))) {
    removeNode(world, node);
    return;
  }
  const tainted = world.perform(update(withTaint(node, { key: DOOMED_TAINT, effect: 'NoSchedule' })));
  const drain = startDrain(world, tainted.ok ? tainted.object : node);
  const givesUpAt = world.now + world.settings.cluster.maxPodEvictionTime;
  world.memory(REMOVALS).set(name, { group: group.metadata.name, drain, givesUpAt });
  world.wake(removalController, name);
}

function* giveUp(world: World, node: Node, { drain }: Removal): Writes<void> {
  const patience = formatDuration(world.settings.cluster.maxPodEvictionTime);
  yield warning(
    node,
    'ScaleDownFailed',
    `${node.metadata.name} stays: its pods could not be evicted within ${patience}`,
  );
  abandonDrain(world, drain);
  world.memory(LAST_FAILED_REMOVAL).set('', world.now);
  setCordon(world, withoutTaint(node, DOOMED_TAINT), false);
}

export const removalController: Controller = {
  name: 'node removal',
  triggers: [],
  *reconcile(name, world): Writes<Outcome> {
    const node = world.view.get('Node', name);
    const removal = world.memory(REMOVALS).get(name);
    const drain = removal && drainOf(world, removal.drain);
    if (node && removal && drain) {
      const isOverdue = world.now >= removal.givesUpAt;
      if (drain.finishedAt !== undefined) removeNode(world, node);
      else if (isOverdue && drain.remaining.some(({ refused }) => refused)) yield* giveUp(world, node, removal);
      else return { next: 'poll', every: SECOND, orAt: isOverdue ? undefined : removal.givesUpAt };
    }
    world.memory(REMOVALS).delete(name);
    return DONE;
  },
};
