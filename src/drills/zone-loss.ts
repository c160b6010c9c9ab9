import { memoize, unique } from '../collections/lists.ts';
import type { View } from '../control/view.ts';
import { ZONE_LABEL } from '../kube/nodes.ts';
import { MINUTE } from '../kube/time.ts';
import type { Node } from '../kube/types/index.ts';
import { podsNeeded } from '../simulator/availability.ts';
import { isReplicated } from '../workloads/index.ts';
import { occupiedNodes, tenantsOf } from './drain.ts';
import type { Drill, Observation, SharedCause } from './drill.ts';
import { outagesIn, whereItRuns } from './observing/outage.ts';
import { whyNodesUnknown } from './observing/room.ts';
import { leewayOn } from './staging/leeway.ts';

/** The outage is there at once. Evicting from a large zone takes hours, and would add nothing. */
const WATCHED_FOR = 15 * MINUTE;

const ONE_ZONE: SharedCause = {
  headline: 'can have all their pods in one zone',
  explanation: 'Nothing serves when that zone goes.',
};

const TOO_MANY_IN_ONE_ZONE: SharedCause = {
  headline: 'can have more pods in one zone than they can do without',
  singular: 'can have more pods in one zone than it can do without',
  explanation: 'Too few pods are left, as for a quorum, when that zone goes.',
};

function causeOf({ trial, subject }: Observation): SharedCause {
  return podsNeeded(trial.before, subject) > 1 ? TOO_MANY_IN_ONE_ZONE : ONE_ZONE;
}

function zonesOf(nodes: readonly Node[]): string[] {
  return unique(nodes.flatMap(({ metadata }) => metadata.labels?.[ZONE_LABEL] ?? []));
}

/** In a cluster of one zone no manifest could do better. */
const hasZones = memoize((view: View): boolean => zonesOf(view.list('Node')).length > 1);

export const zoneLossDrill: Drill = {
  name: 'zone-loss',
  rules: ['zone-loss-outage'],
  concerns: (workload, { world }) => isReplicated(workload) && hasZones(world.view),
  whyUnjudged: whyNodesUnknown,
  *run(stage): Iterable<Observation> {
    if (!hasZones(stage.world.view) || stage.plan.builtIn?.isInferred) return;
    const [{ world }, workloads] = [stage, stage.workloads().filter(isReplicated)];
    for (const zone of zonesOf(occupiedNodes(stage))) {
      const nodes = world.view.list('Node').filter(({ metadata }) => metadata.labels?.[ZONE_LABEL] === zone);
      const lost = nodes.flatMap(({ metadata }) => tenantsOf(world, metadata.name));
      if (leewayOn(stage)?.outlast(workloads, lost)) continue;
      const trial = stage.play([{ failZone: zone }], { limit: WATCHED_FOR });
      yield* outagesIn(trial, {
        rule: 'zone-loss-outage',
        occasion: 'when its zone goes',
        why: (subject) => `${whereItRuns(trial, subject)}, in ${zone}`,
      }).map((outage) => (outage.cause || outage.related ? outage : { ...outage, cause: causeOf(outage) }));
    }
  },
};
