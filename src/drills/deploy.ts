import { unique } from '../collections/lists.ts';
import { counted } from '../collections/words.ts';
import { isEqual } from '../kube/json.ts';
import { identityOf } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import { CREATE_FAILURES } from '../simulator/controllers/pod-control.ts';
import { servingCount } from '../simulator/serving.ts';
import type { Drill, Observation } from './drill.ts';
import { needingNewNodes } from './new-nodes.ts';
import { rolloutOutages, stuckRollout } from './rollout.ts';
import type { Stage, Trial } from './stage.ts';
import { kindIn, lineageOf, nameOf, subjectOf, targetOf } from './subjects.ts';
import { describeTrouble, podTrouble, troublesOf } from './trouble.ts';

function unschedulable(trial: Trial, subject: string): Observation[] {
  const { world } = trial;
  const troubles = troublesOf(world, subject);
  const [trouble] = troubles;
  if (!trouble) return [];
  const lost = servingCount(trial.before, subject) - servingCount(world, subject);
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

function* cronJobs(stage: Stage): Iterable<Observation> {
  for (const cronJob of stage.objects('CronJob').filter(({ spec }) => !spec.suspend)) {
    const { target, namespace } = targetOf(cronJob);
    const [trial, subject] = [stage.play([{ trigger: target, namespace }]), identityOf(cronJob)];
    yield* unschedulable(trial, subject);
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
        : unschedulable(trial, subject);
    }
    if (stage.changed.length > 0)
      yield* rolloutOutages(trial, 'while this change rolls out', (subject) => hasNewTemplate(trial, subject));
    yield* needingNewNodes(trial, 'unschedulable', 'to start');
    yield* cronJobs(stage);
    yield* assumptions(stage);
  },
};
