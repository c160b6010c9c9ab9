import { unique } from '../collections/lists.ts';
import { counted } from '../collections/words.ts';
import type { Identity } from '../kube/identity.ts';
import { isEqual } from '../kube/json.ts';
import { identityOf, namespaceOf } from '../kube/objects.ts';
import { CREATE_FAILURES } from '../simulator/controllers/pod-control.ts';
import { hookOf } from '../simulator/hooks/annotations.ts';
import { servingCount } from '../simulator/serving.ts';
import { currentPart, podTemplateOf, roleOf, templateHolderOf, workloadKind } from '../workloads/index.ts';
import type { Drill, Observation } from './drill.ts';
import { needingNewNodes } from './observing/new-nodes.ts';
import { answersFor, subjectOf, targetOf } from './observing/subjects.ts';
import { describeTrouble, podTrouble, troublesOf } from './observing/trouble.ts';
import { preemptingJob } from './preemption.ts';
import { rolloutOutages, stuckRollout } from './rollout.ts';
import type { Stage, Trial } from './staging/stage.ts';

function unschedulable(trial: Trial, subject: Identity): Observation[] {
  const { world } = trial;
  const troubles = troublesOf(world, subject);
  const [trouble] = troubles;
  if (!trouble) return [];
  const lost = servingCount(trial.before, subject) - servingCount(world, subject);
  const crowdedOut = lost > 0 ? `It is preempted, and loses ${counted(lost, 'serving pod')}. ` : '';
  const stuck = troubles.filter(({ kind }) => kind === trouble.kind).length;
  const pending = roleOf(subject) === 'bare' ? 'stays Pending' : `leaves ${counted(stuck, 'pod')} Pending`;
  const headlines = {
    'not-created': roleOf(subject) === 'bare' ? 'is refused' : 'cannot create all its pods',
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
      explain: () => `${crowdedOut}${trouble.pod?.metadata.name ?? 'A pod'} ${describeTrouble(world, trouble)}`,
    },
  ];
}

/** The workloads that have a stuck pod, or cannot make one. */
function troubledSubjects(stage: Stage): Identity[] {
  const { world } = stage.arrival;
  const { view } = world;
  const pods = stage.focus ? world.queue.refused().flatMap((key) => view.get('Pod', key) ?? []) : view.list('Pod');
  const makers = world
    .memory(CREATE_FAILURES)
    .keys()
    .filter((maker) => workloadKind(maker))
    .map((maker) => {
      const object = view.find(maker);
      return object ? identityOf(answersFor(view, object)) : maker;
    });
  return unique([
    ...pods.filter((pod) => podTrouble(world, pod)).map((pod) => subjectOf(view, pod)),
    ...makers,
    ...(stage.focus ?? []),
  ]);
}

function hasNewTemplate({ before, world }: Trial, subject: Identity): boolean {
  const [old, now] = [before.view.find(subject), world.view.find(subject)];
  return (
    old !== undefined &&
    now !== undefined &&
    servingCount(before, subject) > 0 &&
    workloadKind(now)?.rollout !== undefined &&
    !isEqual(podTemplateOf(templateHolderOf(before.view, old)), podTemplateOf(templateHolderOf(world.view, now)))
  );
}

function* scheduledRuns(stage: Stage): Iterable<Observation> {
  for (const workload of stage.workloads().filter((each) => workloadKind(each)?.isScheduled?.(each))) {
    const { target, namespace } = targetOf(workload);
    yield* unschedulable(stage.play([{ trigger: target, namespace }]), identityOf(workload));
  }
}

/** The hooks that this apply did not run, and that an upgrade, a rollback or a deletion will. */
function* laterHooks(stage: Stage): Iterable<Observation> {
  const { hooks = [], operation } = stage.plan.release ?? {};
  for (const hook of hooks.filter((each) => stage.concerns(identityOf(each)) && !stage.world.view.current(each))) {
    const phases = hookOf(hook)?.phases ?? [];
    if (phases.some((phase) => phase.endsWith(`-${operation}`)) || phases.every((phase) => phase.endsWith('-install')))
      continue;
    yield* unschedulable(stage.play([{ apply: { ...hook, metadata: { ...hook.metadata } } }]), identityOf(hook));
  }
}

/** Every cluster has the namespace `default`, so an input that shows it shows them all. */
function* missingNamespaces(stage: Stage): Iterable<Observation> {
  const { before, world } = stage.arrival;
  if (!before.view.get('Namespace', 'default') || !before.view.get('Namespace', 'kube-system')) return;
  for (const workload of stage.changed.filter((object) => workloadKind(object) && world.view.current(object))) {
    const [namespace, subject] = [namespaceOf(workload), identityOf(currentPart(world.view, workload))];
    if (world.view.get('Namespace', namespace) || before.view.current(workload)) continue;
    yield {
      rule: 'unschedulable',
      severity: 'error',
      subject,
      trial: stage.arrival,
      headline: 'cannot be created',
      explain: () =>
        `The namespace ${namespace} is in neither the cluster nor the manifests. If your tool creates it, as helm --create-namespace does, give that Namespace with -f too.`,
    };
  }
}

/** The first deploy. Over a running cluster that is the real rollout from old to new, with all whom it crowds out. */
export const deployDrill: Drill = {
  name: 'deploy',
  rules: ['unschedulable', 'rollout-stuck', 'rollout-outage'],
  concerns: () => true,
  *run(stage): Iterable<Observation> {
    const trial = stage.arrival;
    for (const subject of troubledSubjects(stage)) {
      yield* hasNewTemplate(trial, subject)
        ? stuckRollout(trial, subject, 'never finishes rolling out this change')
        : unschedulable(trial, subject);
    }
    // The preemption drill tells of those that a Job takes down.
    const isByJob = ({ subject }: Observation): boolean =>
      trial.log.disruptionReasonOf(subject) === 'Preempted' && preemptingJob(stage) !== undefined;
    if (stage.changed.length > 0)
      yield* rolloutOutages(trial, 'while this change rolls out', (subject) => hasNewTemplate(trial, subject)).filter(
        (outage) => !isByJob(outage),
      );
    yield* needingNewNodes(trial, 'unschedulable', 'to start');
    yield* scheduledRuns(stage);
    yield* laterHooks(stage);
    yield* missingNamespaces(stage);
  },
};
