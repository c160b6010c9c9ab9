import { hasGroups } from '../../simulator/node-groups/nodes.ts';
import { nodesIn } from '../../simulator/operations/zones.ts';
import { findNodes } from '../../simulator/scenario/targets.ts';
import type { World } from '../../simulator/world.ts';
import type { Action, Outcome, PlayOptions } from './trial.ts';

/** Each outcome holds on to a world. On more nodes there would be many, and few are asked for twice. */
const MOST_NODES = 12;

/**
 * How the drains and failures of nodes on one small cluster have ended, so that none is played twice. A zone of one node
 * fails as that node does, and workloads that share a node share its drain.
 */
export class Outcomes {
  private readonly known = new Map<string, Outcome>();

  constructor(private readonly before: World) {}

  of(actions: readonly Action[], options: PlayOptions, play: () => Outcome): Outcome {
    const key = options.pods || options.observe ? undefined : this.keyOf(actions);
    if (key === undefined) return play();
    const known = this.known.get(key);
    if (known && known.world.now - this.before.now <= (options.limit ?? Number.POSITIVE_INFINITY)) return known;
    const outcome = play();
    // Only what came to rest in the default time is right for every caller that waits as long as it took.
    if (outcome.settled && options.limit === undefined) this.known.set(key, outcome);
    return outcome;
  }

  private keyOf([action, ...others]: readonly Action[]): string | undefined {
    const { view } = this.before;
    if (!action || others.length > 0 || view.count('Node') > MOST_NODES) return undefined;
    const target = action.drain ?? action.fail;
    // A zone's outage also keeps new nodes from booting there, which matters only where some could.
    const zone = hasGroups(view) ? undefined : action.failZone;
    const nodes = target ? findNodes(view, target, action.namespace) : zone ? nodesIn(this.before, zone) : undefined;
    return nodes && [action.drain ? 'drain' : 'fail', ...nodes.map(({ metadata }) => metadata.name)].join(' ');
  }
}
