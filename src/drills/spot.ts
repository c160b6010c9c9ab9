import { podsOfWorkload } from '../control/workloads.ts';
import type { Identity } from '../kube/identity.ts';
import { isSpot, SPOT_LABELS } from '../kube/nodes.ts';
import { identityOf } from '../kube/objects.ts';
import { selectsNode } from '../kube/selectors.ts';
import { formatDuration, MINUTE } from '../kube/time.ts';
import { isReplicated } from '../workloads/index.ts';
import { occupiedNodes } from './drain.ts';
import type { Drill, Observation } from './drill.ts';
import { outagesIn, whereItRuns } from './observing/outage.ts';
import { whyNodesUnknown } from './observing/room.ts';
import type { Action, Stage } from './staging/stage.ts';

/** Long enough for the notice to run out and for slow nodes to boot. */
const WATCHED_FOR = 30 * MINUTE;

/** The built-in cluster has spot nodes only for the workloads that select them. Where the others land is made up. */
function isOnSpot({ world: { view }, plan }: Stage, subject: Identity): boolean {
  const pods = podsOfWorkload(view, subject);
  const hosts = pods.flatMap(({ spec }) => view.get('Node', spec.nodeName ?? '') ?? []);
  const mayBeSteady = (): boolean =>
    view.list('Node').some((node) => !isSpot(node) && pods.some(({ spec }) => selectsNode(spec, node)));
  return hosts.some(isSpot) && !(plan.builtIn && mayBeSteady());
}

function reclaimed(stage: Stage, actions: readonly Action[], occasion: string, what: string): Observation[] {
  const trial = stage.play(actions, { limit: WATCHED_FOR });
  return outagesIn(trial, {
    rule: 'spot-outage',
    occasion,
    // A lone replica can keep off spot nodes, so this is more than a fact about its shape.
    severity: () => 'warning',
    counts: (subject) => isReplicated(subject) && (!stage.plan.builtIn || isOnSpot(stage, subject)),
    why: (subject) =>
      `${whereItRuns(trial, subject)}, and the cloud can take back ${what} with ${formatDuration(stage.world.view.platform.provider.spot.notice)} of notice`,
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
  concerns: (workload, stage) =>
    isReplicated(workload) && (stage.plan.builtIn?.isInferred || isOnSpot(stage, identityOf(workload))),
  whyUnjudged: whyNodesUnknown,
  *run(stage): Iterable<Observation> {
    const nodes = occupiedNodes(stage).filter(isSpot);
    for (const { metadata } of nodes)
      yield* reclaimed(stage, [{ reclaim: metadata.name }], 'when its spot node is reclaimed', 'that node');
    if (nodes.length > 1)
      yield* reclaimed(stage, reclaimAll(stage), 'when all spot nodes are reclaimed together', 'every spot node');
  },
};
