import { DONE, type Outcome } from '../../control/reconciler.ts';
import { event, type Writes } from '../../control/writes.ts';
import { SECOND } from '../../kube/time.ts';
import type { Node } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { Controller, World } from '../world.ts';
import { drainOf, startDrain } from './drain.ts';
import { setCordon } from './machines.ts';

export interface DrainsInTurn {
  /** The nodes whose turn has not come. */
  readonly waiting: readonly string[];
  /** The id of the drain that was started last. */
  readonly drain?: string;
}

const SEQUENCES = new Slot<DrainsInTurn>();

export function drainsInTurnOf(world: World, id: string): DrainsInTurn | undefined {
  return world.memory(SEQUENCES).get(id);
}

function isBusy(world: World, { drain }: DrainsInTurn): boolean {
  return drain !== undefined && drainOf(world, drain)?.finishedAt === undefined;
}

export function areDrainsFinished(world: World, id: string): boolean {
  const sequence = drainsInTurnOf(world, id);
  return !sequence || (sequence.waiting.length === 0 && !isBusy(world, sequence));
}

/** As `kubectl drain` with several nodes: all are cordoned at once, and then drained one after another. Returns an id. */
export function startDrainsInTurn(world: World, nodes: readonly Node[]): string {
  const id = String(world.memory(SEQUENCES).size);
  for (const node of nodes) setCordon(world, node, true);
  world.memory(SEQUENCES).set(id, { waiting: nodes.map(({ metadata }) => metadata.name) });
  world.wake(drainsInTurnController, id);
  return id;
}

export const drainsInTurnController: Controller = {
  name: 'drains in turn',
  triggers: [],
  *reconcile(id, world): Writes<Outcome> {
    const sequence = drainsInTurnOf(world, id);
    const [next, ...waiting] = sequence?.waiting ?? [];
    if (!sequence || next === undefined) return DONE;
    if (!isBusy(world, sequence)) {
      const node = world.view.get('Node', next);
      if (node) yield event(node, 'DrainStarted', `the drain of ${next} starts`);
      world.memory(SEQUENCES).set(id, { waiting, drain: node && startDrain(world, node) });
      world.touch();
    }
    return { next: 'poll', every: SECOND };
  },
};
