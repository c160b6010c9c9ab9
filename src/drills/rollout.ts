import { counted } from '../collections/words.ts';
import { identityOf } from '../kube/objects.ts';
import type { DaemonSet, Deployment, IntOrString, StatefulSet } from '../kube/types/index.ts';
import { generationsOf } from '../simulator/controllers/deployment.ts';
import { availableOf, rolloutLimits } from '../simulator/controllers/deployment-plan.ts';
import { servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';
import type { Drill, Observation } from './drill.ts';
import { needingNewNodes } from './new-nodes.ts';
import { outagesIn, severityByReplicas } from './outage.ts';
import { skewAfterRollout } from './skew.ts';
import type { Trial } from './stage.ts';
import { isService, replicasOf, targetOf } from './subjects.ts';
import { describeTrouble, troublesOf } from './trouble.ts';

type Rollable = Deployment | StatefulSet | DaemonSet;

function isDeployment(workload: Rollable): workload is Deployment {
  return workload.kind === 'Deployment';
}

function recreates(workload: Rollable | undefined): boolean {
  return workload !== undefined && isDeployment(workload) && workload.spec.strategy?.type === 'Recreate';
}

/** Paused and OnDelete workloads wait for a person by design. */
function rollsByItself(workload: Rollable): boolean {
  return isDeployment(workload) ? !workload.spec.paused : workload.spec.updateStrategy?.type !== 'OnDelete';
}

function showLimit(value: IntOrString, replicas: number, result: number): string {
  if (typeof value === 'number') return String(value);
  return `${value} of ${replicas}, which ${(Number.parseInt(value, 10) * replicas) % 100 === 0 ? 'is' : 'rounds down to'} ${result}`;
}

/** Why the controller does not just go on, as a sentence. */
function whyNoProgress(world: World, workload: Rollable): string {
  if (workload.kind === 'StatefulSet') return 'A StatefulSet goes no further until that pod is Ready.';
  if (!isDeployment(workload)) {
    const surges = Number.parseInt(String(workload.spec.updateStrategy?.rollingUpdate?.maxSurge ?? 0), 10) > 0;
    return surges
      ? 'With maxSurge, the old pod on that node stays until the new one is Ready.'
      : 'No other node is updated until that one is.';
  }
  if (recreates(workload)) return 'Recreate has already stopped the old pods.';
  const { replicas = 1, strategy } = workload.spec;
  const { unavailable } = rolloutLimits(workload);
  const limit = showLimit(strategy?.rollingUpdate?.maxUnavailable ?? 0, replicas, unavailable);
  if (generationsOf(world.view, workload).old.every((replicaSet) => availableOf(replicaSet) === 0))
    return 'The old pods are gone.';
  return `No ${unavailable === 0 ? 'old pod may stop first' : 'more old pods may stop'}: maxUnavailable is ${limit}.`;
}

/** A daemon's rollout can also hang on a node that never answers. */
function unfinishedDaemon({ world, settled }: Trial, workload: Rollable): boolean {
  const { status } = workload as DaemonSet;
  const allSimulated =
    world.cluster.handles(workload.spec.template) && !workload.spec.template.spec.schedulingGates?.length;
  return (
    settled &&
    allSimulated &&
    workload.kind === 'DaemonSet' &&
    status?.updatedNumberScheduled !== status?.desiredNumberScheduled
  );
}

export function stuckRollout(trial: Trial, subject: string, headline = 'never finishes a rollout'): Observation[] {
  const { world } = trial;
  const workload = world.view.find(subject) as Rollable;
  const [trouble] = troublesOf(world, subject);
  if (!trouble && !(rollsByItself(workload) && unfinishedDaemon(trial, workload))) return [];
  const explain = (): string =>
    trouble
      ? `The new pod ${describeTrouble(world, trouble)}. ${whyNoProgress(world, workload)}`
      : 'Its pod on a node that is not Ready never stops, and counts against maxUnavailable.';
  return [{ rule: 'rollout-stuck', severity: 'error', subject, trial, trouble, headline, explain }];
}

function whyAllStop(workload: Rollable, replicas: number): string {
  if (recreates(workload)) return 'The Recreate strategy stops every old pod before it starts a new one';
  if (!isDeployment(workload))
    return `A ${workload.kind} stops ${replicas === 1 ? 'its only pod' : 'a pod'} before it starts the replacement`;
  const { maxUnavailable = 0 } = workload.spec.strategy?.rollingUpdate ?? {};
  const allowed = rolloutLimits(workload).unavailable;
  const setting =
    Number.parseInt(String(maxUnavailable), 10) * replicas < 100 && typeof maxUnavailable === 'string'
      ? 'maxSurge is 0'
      : `maxUnavailable is ${showLimit(maxUnavailable, replicas, allowed)}`;
  return `${setting}, so ${replicas === 1 ? 'its only pod' : `all ${counted(replicas, 'pod')}`} may stop before a new one is Ready`;
}

/** The outages of the workloads that roll, and of those that lose their pods meanwhile. */
export function rolloutOutages(trial: Trial, occasion: string, rolls: (subject: string) => boolean): Observation[] {
  const { world } = trial;
  const workloadOf = (subject: string): Rollable => world.view.find(subject) as Rollable;
  return outagesIn(trial, {
    rule: 'rollout-outage',
    occasion,
    counts: (subject) => isService(subject) || rolls(subject),
    severity: (subject) =>
      rolls(subject) && recreates(workloadOf(subject)) ? 'warning' : severityByReplicas(trial, subject),
    why: (subject) =>
      rolls(subject)
        ? whyAllStop(workloadOf(subject), replicasOf(trial.before, subject))
        : 'Its pods are evicted or deleted before a replacement starts',
    // The strategy is the cause here, and differs from one workload to the next.
  }).map((outage) => ({ ...outage, cause: undefined }));
}

export const rolloutDrill: Drill = {
  name: 'rollout',
  rules: ['rollout-stuck', 'rollout-outage', 'rollout-skew'],
  *run(stage): Iterable<Observation> {
    for (const workload of stage.objects('Deployment', 'StatefulSet', 'DaemonSet')) {
      const subject = identityOf(workload);
      // One that is stuck already would be so again, for the reason already given.
      if (
        !rollsByItself(workload) ||
        servingCount(stage.world, subject) === 0 ||
        troublesOf(stage.world, subject).length > 0
      )
        continue;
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
