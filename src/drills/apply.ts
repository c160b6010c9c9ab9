import { identityOf } from '../kube/objects.ts';
import { CREATE_FAILURES } from '../simulator/controllers/pod-control.ts';
import { ACCIDENTAL_SCALE_DOWNS, REFUSED_CHANGES, type ScaleDown } from '../simulator/loading/refusals.ts';
import { workloadKind } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import type { Stage } from './staging/stage.ts';

const WHY_SCALED_DOWN: Readonly<Record<ScaleDown['cause'], string>> = {
  removed: 'The manifest no longer gives the count, so applying it removes the field, and the default takes its place.',
  reset: 'Its autoscaler has raised the count, and applying the manifest sets it back.',
};

function* refusals({ arrival: trial, changed }: Stage): Iterable<Observation> {
  const { world } = trial;
  for (const object of changed) {
    const subject = identityOf(object);
    const common = { rule: 'apply-refused', severity: 'error', subject, trial } as const;
    const field = world.memory(REFUSED_CHANGES).get(subject);
    const explain = (): string =>
      `Its ${field?.join('.')} differs from the one in the cluster, and the API server lets nobody change that. The old object stays as it is.`;
    if (field) yield { ...common, field, headline: 'cannot be changed like this', explain };
    // The deploy drill tells of a workload that is refused.
    const refusal = workloadKind(object) ? undefined : world.memory(CREATE_FAILURES).get(subject);
    if (refusal)
      yield {
        ...common,
        headline: 'cannot be created',
        trouble: { kind: 'not-created', refusal },
        explain: () => `${refusal.message}.`,
      };
  }
}

function* scaleDowns({ arrival: trial, changed }: Stage): Iterable<Observation> {
  for (const object of changed) {
    const subject = identityOf(object);
    const drop = trial.world.memory(ACCIDENTAL_SCALE_DOWNS).get(subject);
    if (!drop) continue;
    yield {
      rule: 'apply-scales-down',
      severity: drop.to * 2 < drop.from ? 'error' : 'warning',
      subject,
      trial,
      field: drop.cause === 'reset' ? workloadKind(object)?.replicasField : undefined,
      headline: `drops from ${drop.from} replicas to ${drop.to} when this is applied`,
      explain: () => `${WHY_SCALED_DOWN[drop.cause]} The other pods stop at once, before any autoscaler has looked.`,
    };
  }
}

/** What the API server makes of the manifests, before any pod moves. */
export const applyDrill: Drill = {
  name: 'apply',
  rules: ['apply-refused', 'apply-scales-down'],
  concerns: (workload, { arrival, changed }) =>
    arrival.before.view.current(workload) !== undefined &&
    changed.some((object) => identityOf(object) === identityOf(workload)),
  *run(stage): Iterable<Observation> {
    yield* refusals(stage);
    yield* scaleDowns(stage);
  },
};
