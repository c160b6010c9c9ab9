import { unique } from '../collections/lists.ts';
import { counted } from '../collections/words.ts';
import { isEqual } from '../kube/json.ts';
import { findCondition, identityOf } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import type { Job, KubeObject, Pod } from '../kube/types/index.ts';
import { CREATE_FAILURES } from '../simulator/controllers/pod-control.ts';
import { servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';
import type { Drill, Observation } from './drill.ts';
import { rolloutOutages, stuckRollout } from './rollout.ts';
import type { Stage, Trial } from './stage.ts';
import { kindIn, lineageOf, nameOf, subjectOf, targetOf } from './subjects.ts';
import { describeTrouble, podTrouble, type Trouble, troublesOf } from './trouble.ts';

function unschedulable(
  trial: Trial,
  subject: string,
  troubles: readonly Trouble[],
  world = trial.world,
): Observation[] {
  const [trouble] = troubles;
  if (!trouble) return [];
  const lost = servingCount(trial.before, subject) - servingCount(trial.world, subject);
  const crowdedOut = lost > 0 ? `It is preempted, and loses ${counted(lost, 'serving pod')}. ` : '';
  const stuck = troubles.filter(({ kind }) => kind === trouble.kind).length;
  const pending = kindIn(subject) === 'Pod' ? 'stays Pending' : `leaves ${counted(stuck, 'pod')} Pending`;
  const headlines = {
    'not-created': kindIn(subject) === 'Pod' ? 'is refused' : 'cannot create all its pods',
    rejected: 'is rejected by its node',
  };
  return [
    {
      rule: 'unschedulable',
      severity: 'error',
      subject,
      trial,
      trouble,
      headline: trouble.kind === 'not-created' || trouble.kind === 'rejected' ? headlines[trouble.kind] : pending,
      explain: () => `${crowdedOut}${trouble.pod?.metadata.name ?? 'A pod'} ${describeTrouble(world, trouble)}.`,
    },
  ];
}

/** The workloads that have a stuck pod, or cannot make one. */
function troubledSubjects(stage: Stage): string[] {
  const { world } = stage.arrival;
  const { view } = world;
  const pods = stage.focus ? world.queue.refused().flatMap((key) => view.get('Pod', key) ?? []) : view.list('Pod');
  const makers = world
    .memory(CREATE_FAILURES)
    .keys()
    .map((maker) => {
      const [, above] = lineageOf(view, maker);
      return above && ['Deployment', 'CronJob'].includes(above.kind) ? identityOf(above) : maker;
    });
  return unique([
    ...pods.filter((pod) => podTrouble(world, pod)).map((pod) => subjectOf(view, pod)),
    ...makers,
    ...(stage.focus ?? []),
  ]);
}

function hasNewTemplate({ before, world }: Trial, subject: string): boolean {
  const [old, now] = [before.view.find(subject), world.view.find(subject)];
  return (
    old !== undefined &&
    now !== undefined &&
    servingCount(before, subject) > 0 &&
    !isEqual(templateOf(old), templateOf(now))
  );
}

/** A deadline takes a Job's Pending pod away before the cluster is at rest, so it is caught as it goes. */
function starvedToDeadline(trial: Trial, job: Job): Observation[] {
  if (findCondition(job, 'Failed')?.reason !== 'DeadlineExceeded' || trial.before.view.find(identityOf(job))) return [];
  let starved: { pod: Pod; world: World } | undefined;
  let ran = false;
  trial.replay((world) => {
    const isOwn = (object: KubeObject | undefined): object is Pod =>
      object?.kind === 'Pod' && object.metadata.ownerReferences?.[0]?.uid === job.metadata.uid;
    world.observers.push({
      changed({ after }): void {
        if (!isOwn(after)) return;
        ran ||= after.spec.nodeName !== undefined;
        if (findCondition(after, 'PodScheduled')?.status === 'False') starved ??= { pod: after, world: world.fork() };
      },
    });
  });
  return starved && !ran
    ? unschedulable(
        trial,
        subjectOf(starved.world.view, starved.pod),
        [{ kind: 'no-room', pod: starved.pod }],
        starved.world,
      )
    : [];
}

function* cronJobs(stage: Stage): Iterable<Observation> {
  for (const cronJob of stage.objects('CronJob').filter(({ spec }) => !spec.suspend)) {
    const { target, namespace } = targetOf(cronJob);
    const [trial, subject] = [stage.play([{ trigger: target, namespace }]), identityOf(cronJob)];
    yield* unschedulable(trial, subject, troublesOf(trial.world, subject));
    for (const job of trial.world.view.controlledBy('Job', cronJob)) yield* starvedToDeadline(trial, job);
  }
}

function* assumptions({ plan, arrival, focus }: Stage): Iterable<Observation> {
  for (const { user, madeUp } of focus ? [] : plan.assumptions) {
    const missing = nameOf(identityOf(madeUp));
    yield {
      rule: 'unschedulable',
      severity: 'note',
      subject: identityOf(user),
      trial: arrival,
      headline: `needs ${missing}, which is not in the input`,
      explain: () =>
        `The drills assume that your cluster has it. Without it, no pod of ${nameOf(identityOf(user))} starts.`,
    };
  }
}

/** The first deploy. Over a running cluster that is the real rollout from old to new, with all whom it crowds out. */
export const deployDrill: Drill = {
  name: 'deploy',
  rules: ['unschedulable', 'rollout-stuck', 'rollout-outage'],
  *run(stage): Iterable<Observation> {
    const trial = stage.arrival;
    for (const subject of troubledSubjects(stage)) {
      yield* hasNewTemplate(trial, subject)
        ? stuckRollout(trial, subject, 'never finishes rolling out this change')
        : unschedulable(trial, subject, troublesOf(trial.world, subject));
    }
    if (stage.changed.length > 0)
      yield* rolloutOutages(trial, 'while this change rolls out', (subject) => hasNewTemplate(trial, subject));
    for (const job of stage.objects('Job')) yield* starvedToDeadline(trial, job);
    yield* cronJobs(stage);
    yield* assumptions(stage);
  },
};
