import type { Identity } from '../kube/identity.ts';
import { identityOf } from '../kube/objects.ts';
import { servingCount } from '../simulator/serving.ts';
import { drainDrill } from './drain.ts';
import type { Drill, Observation } from './drill.ts';
import { type Autoscaled, atBound, autoscaledWorkloads, canGoTo, scaleTo } from './observing/autoscaled.ts';
import { needingNewNodes } from './observing/new-nodes.ts';
import { whyNodesUnknown } from './observing/room.ts';
import { describeTrouble, troublesOf, whyAlreadyStuck } from './observing/trouble.ts';
import type { Rule } from './rules.ts';
import type { Stage } from './staging/stage.ts';

function toMaximum(stage: Stage, { workload, autoscaler, max }: Autoscaled): Observation[] {
  const [trial, subject] = [stage.play([scaleTo(workload, max)]), identityOf(workload)];
  const { world } = trial;
  const [trouble] = troublesOf(world, subject);
  if (!trouble)
    return needingNewNodes(trial, 'scale-up-stuck', `to reach its HPA's maximum of ${max}`).filter(
      (each) => each.subject === subject,
    );
  return [
    {
      rule: 'scale-up-stuck',
      severity: 'error',
      subject,
      trial,
      trouble,
      related: [identityOf(autoscaler)],
      headline: `cannot reach its HPA's maximum of ${max}`,
      explain: () => `It stops at ${servingCount(world, subject)}: the next pod ${describeTrouble(world, trouble)}`,
    },
  ];
}

export const scaleUpDrill: Drill = {
  name: 'scale-up',
  rules: ['scale-up-stuck'],
  concerns: (workload, stage) => canGoTo('max', workload, stage),
  whyUnjudged: (workload, stage) => whyAlreadyStuck(workload, stage) ?? whyNodesUnknown(workload, stage),
  *run(stage): Iterable<Observation> {
    for (const each of autoscaledWorkloads(stage)) {
      // A workload that is stuck as it stands has been reported for that.
      if (each.replicas < each.max && troublesOf(stage.world, identityOf(each.workload)).length === 0)
        yield* toMaximum(stage, each);
    }
  },
};

const RULES_AT_MINIMUM: readonly Rule[] = ['drain-blocked', 'drain-outage'];

/** A budget or a spread that does for today's replicas may not do for the few that an HPA leaves at night. */
export const hpaMinimumDrill: Drill = {
  name: 'hpa-minimum',
  rules: RULES_AT_MINIMUM,
  concerns: (workload, stage) => canGoTo('min', workload, stage),
  *run(stage): Iterable<Observation> {
    const quiet = atBound(stage, 'min');
    if (quiet === stage) return;
    const lowered = new Set<Identity>(quiet.changed.map(identityOf));
    for (const observation of drainDrill.run(quiet.focusedOn(lowered))) {
      if (RULES_AT_MINIMUM.includes(observation.rule) && lowered.has(observation.subject))
        yield { ...observation, cause: undefined, headline: `${observation.headline}, once its HPA is at its minimum` };
    }
  },
};
