import { podsOfWorkload } from '../control/workloads.ts';
import type { Identity } from '../kube/identity.ts';
import { isKind } from '../kube/kinds.ts';
import { identityOf } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';
import { isReplicated, podTemplateOf, roleOf, workloadKind } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { needingNewNodes } from './observing/new-nodes.ts';
import { outagesIn } from './observing/outage.ts';
import { skewAfterRollout } from './observing/skew.ts';
import { targetOf } from './observing/subjects.ts';
import { describeTrouble, troublesOf, whyAlreadyStuck } from './observing/trouble.ts';
import { atMost, type Severity } from './rules.ts';
import { leewayOn } from './staging/leeway.ts';
import type { Stage, Trial } from './staging/stage.ts';

function strategyOf(workload: KubeObject | undefined): string | undefined {
  return workload && workloadKind(workload)?.rollout?.strategy(workload);
}

/** Paused and OnDelete workloads wait for a person by design. */
function rollsByItself(workload: KubeObject): boolean {
  return strategyOf(workload) === 'rolling' || strategyOf(workload) === 'recreate';
}

/** A daemon's rollout can also hang on a node that never answers. */
function isUnfinished({ world, settled }: Trial, workload: KubeObject): boolean {
  const template = podTemplateOf(workload);
  const allSimulated = template && world.cluster.handles(template) && !template.spec.schedulingGates?.length;
  return Boolean(settled && allSimulated && workloadKind(workload)?.rollout?.isUnfinished?.(workload));
}

export function stuckRollout(trial: Trial, subject: Identity, headline = 'never finishes a rollout'): Observation[] {
  const { world } = trial;
  const workload = world.view.find(subject) as KubeObject;
  const [trouble] = troublesOf(world, subject);
  if (!trouble && !(rollsByItself(workload) && isUnfinished(trial, workload))) return [];
  const explain = (): string =>
    trouble
      ? `The new pod ${describeTrouble(world, trouble)} ${workloadKind(workload)?.rollout?.whyStuck(world.view, workload)}`
      : 'Its pod on a node that is not Ready never stops, and counts against maxUnavailable.';
  return [{ rule: 'rollout-stuck', severity: 'error', subject, trial, trouble, headline, explain }];
}

/** A daemon with no port and no Service, such as one that only pulls an image, has no clients to let down. */
function servesSomething({ view }: World, subject: Identity): boolean {
  const pod = podsOfWorkload(view, subject).at(-1);
  return (
    roleOf(subject) !== 'daemon' ||
    (pod !== undefined &&
      (pod.spec.containers.some(({ ports }) => ports?.length) || view.selecting('Service', pod).length > 0))
  );
}

/** The outages of the workloads that roll, and of those that lose their pods meanwhile. */
export function rolloutOutages(trial: Trial, occasion: string, rolls: (subject: Identity) => boolean): Observation[] {
  const { world } = trial;
  const workloadOf = (subject: Identity): KubeObject => world.view.find(subject) as KubeObject;
  const severity = (subject: Identity, usual: Severity): Severity => {
    const workload = workloadOf(subject);
    // Whoever chose Recreate has accepted the gap.
    if (rolls(subject) && strategyOf(workload) === 'recreate') return atMost('warning', usual);
    // A lone replica that could have been replaced without a gap is worth a warning, since one setting would do it.
    const isAvoidable = !rolls(subject) || workloadKind(workload)?.rollout?.withLimits !== undefined;
    return usual === 'note' && isAvoidable ? 'warning' : usual;
  };
  return outagesIn(trial, {
    rule: 'rollout-outage',
    occasion,
    counts: (subject) => isReplicated(subject) || (rolls(subject) && servesSomething(world, subject)),
    severity,
    why: (subject) =>
      (rolls(subject) && workloadKind(subject)?.rollout?.whyOutage(workloadOf(subject))) ||
      'Its pods are evicted or deleted before a replacement starts',
  }).map((outage) => (outage.severity === 'note' ? outage : { ...outage, cause: undefined }));
}

/** Whether a new pod would start beside an old one that holds a volume of which nothing is known. */
function unknownClaimOf(workload: KubeObject, { plan }: Stage): string | undefined {
  if (strategyOf(workload) !== 'rolling' || workloadKind(workload)?.rollout?.limits(workload).surge === 0)
    return undefined;
  const claims = podTemplateOf(workload)?.spec.volumes?.flatMap((each) => each.persistentVolumeClaim?.claimName ?? []);
  const unknown = plan.assumptions.flatMap(({ user, madeUp }) => {
    if (user.metadata.namespace !== workload.metadata.namespace) return [];
    if (madeUp.kind === 'PersistentVolumeClaim') return madeUp.metadata.name;
    const isShared =
      isKind(madeUp, 'PersistentVolume') && madeUp.spec.accessModes?.some((mode) => mode.endsWith('Many'));
    return madeUp.kind === 'PersistentVolume' && !isShared ? user.metadata.name : [];
  });
  return claims?.find((claim) => unknown.includes(claim));
}

export const rolloutDrill: Drill = {
  name: 'rollout',
  rules: ['rollout-stuck', 'rollout-outage', 'rollout-skew'],
  concerns: rollsByItself,
  whyUnjudged(workload, stage): string | undefined {
    const claim = unknownClaimOf(workload, stage);
    if (claim)
      return `the volume of its claim ${claim} is not in the input, and a rollout hangs if that attaches to one node only`;
    return whyAlreadyStuck(workload, stage);
  },
  *run(stage): Iterable<Observation> {
    for (const workload of stage.workloads()) {
      const subject = identityOf(workload);
      // One that is stuck already would be so again, for the reason already given.
      if (
        !rollsByItself(workload) ||
        servingCount(stage.world, subject) === 0 ||
        troublesOf(stage.world, subject).length > 0
      )
        continue;
      if (leewayOn(stage)?.canRoll(workload)) continue;
      const { target, namespace } = targetOf(workload);
      const trial = stage.play([{ restart: target, namespace }]);
      const stuck = stuckRollout(trial, subject);
      yield* stuck;
      for (const outage of rolloutOutages(trial, 'during a rollout', (other) => other === subject)) {
        const isBystander = outage.subject !== subject && !outage.related;
        yield isBystander
          ? { ...outage, headline: `stops serving during a rollout of ${target}`, related: [subject] }
          : outage;
      }
      yield* needingNewNodes(trial, 'rollout-stuck', 'to finish a rollout');
      if (stuck.length === 0 && trial.settled) yield* skewAfterRollout(trial, subject);
    }
  },
};
