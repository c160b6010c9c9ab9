import { isSpot, SPOT_LABELS } from '../kube/nodes.ts';
import { MINUTE } from '../kube/time.ts';
import { occupiedNodes } from './drain.ts';
import type { Drill, Observation } from './drill.ts';
import { outagesIn, whereItRuns } from './outage.ts';
import type { Action, Stage } from './stage.ts';

/** Long enough for the notice to run out and for slow nodes to boot. */
const WATCHED_FOR = 30 * MINUTE;

function reclaimed(stage: Stage, actions: readonly Action[], occasion: string, what: string): Observation[] {
  const trial = stage.play(actions, { limit: WATCHED_FOR });
  return outagesIn(trial, {
    rule: 'spot-outage',
    occasion,
    severity: () => 'warning',
    why: (subject) => `${whereItRuns(trial, subject)}, and the cloud can take back ${what} at two minutes' notice`,
  });
}

/** One step for each of the labels that mark the cluster's spot nodes. */
function reclaimAll({ world }: Stage): Action[] {
  let nodes = world.view.list('Node');
  return Object.entries(SPOT_LABELS).flatMap(([key, value]) => {
    const before = nodes.length;
    nodes = nodes.filter(({ metadata }) => metadata.labels?.[key] !== value);
    return nodes.length < before ? { reclaim: { matchLabels: { [key]: value } } } : [];
  });
}

export const spotDrill: Drill = {
  name: 'spot',
  rules: ['spot-outage'],
  *run(stage): Iterable<Observation> {
    const nodes = occupiedNodes(stage).filter(isSpot);
    for (const { metadata } of nodes)
      yield* reclaimed(stage, [{ reclaim: metadata.name }], 'when its spot node is reclaimed', 'that node');
    if (nodes.length > 1)
      yield* reclaimed(stage, reclaimAll(stage), 'when all spot nodes are reclaimed together', 'every spot node');
  },
};
