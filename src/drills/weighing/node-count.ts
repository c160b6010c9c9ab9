import type { Inputs } from '../../kube/inputs.ts';
import { sizeOf } from '../../simulator/built-in/nodes.ts';
import type { BuiltInCluster } from '../../simulator/built-in/schema.ts';
import type { Observation } from '../drill.ts';
import { isForLackOfRoom } from '../observing/room.ts';
import { type Found, focusOf, recurrence } from '../staging/examine.ts';
import { MOST_FITTED_NODES } from '../staging/fitted.ts';
import { recordOf } from '../staging/record.ts';
import { redeployRuns } from '../staging/runs.ts';
import type { Stage } from '../staging/stage.ts';

/** The count from one run may be a little short for another. */
const MOST_CORRECTIONS = 5;

/** What becomes of a finding on larger built-in clusters. With neither field, no size was found that ends it. */
export interface Growth {
  /** The fewest nodes on which no run has it. */
  readonly nodesNeeded?: number;
  /** How it comes back once there is room, for a reason that no node would cure. */
  readonly lasting?: Found;
}

/** Tries findings on larger and larger built-in clusters, which they share. */
export class NodeCounter {
  private readonly larger = new Map<string, Stage>();

  constructor(private readonly inputs: Inputs) {}

  grow(found: Found): Growth {
    const size = sizeOf(found.stage.plan.builtIn?.cluster as BuiltInCluster);
    let [tooFew, enough] = [size, size + 1];
    for (let again = this.on(found, found.stage, enough); again; again = this.on(found, found.stage, enough)) {
      const { observation, stage } = again;
      if (!isForLackOfRoom(observation, stage.plan))
        return { lasting: { ...found, observation: recordOf(observation, stage), stage, runs: [stage] } };
      if (enough >= MOST_FITTED_NODES) return {};
      [tooFew, enough] = [enough, Math.min(MOST_FITTED_NODES, size + (enough - size) * 2)];
    }
    while (enough - tooFew > 1) {
      const middle = Math.floor((tooFew + enough) / 2);
      if (this.on(found, found.stage, middle)) tooFew = middle;
      else enough = middle;
    }
    for (let nodes = enough; nodes <= enough + MOST_CORRECTIONS; nodes++)
      if (!found.runs.some((run) => this.on(found, run, nodes))) return { nodesNeeded: nodes };
    return {};
  }

  /** The finding as it comes back in one run on this many nodes, if it does. */
  private on(found: Found, run: Stage, nodes: number): { observation: Observation; stage: Stage } | undefined {
    const id = JSON.stringify([run.order, nodes]);
    const cluster = { ...run.plan.builtIn?.cluster, nodes };
    const stage = this.larger.get(id) ?? (redeployRuns([run], this.inputs, cluster)[0] as Stage);
    this.larger.set(id, stage);
    const isAlike = (other: Observation): boolean =>
      other.rule === found.observation.rule && isForLackOfRoom(other, stage.plan);
    const observation = found.standsForAll
      ? [...found.drill.run(stage)].find(isAlike)
      : recurrence(found, stage.focusedOn(focusOf(found)));
    return observation && { observation, stage };
  }
}
