import { memoize } from '../collections/lists.ts';
import { counted } from '../collections/words.ts';
import { isKind } from '../kube/kinds.ts';
import { HOSTNAME_LABEL } from '../kube/nodes.ts';
import { controllerOf, identityOf } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import { hasLabels } from '../kube/selectors.ts';
import { formatDuration, SECOND } from '../kube/time.ts';
import type { CronJob, Job, KubeObject, Labels, Node, Pod } from '../kube/types/index.ts';
import { nodeOutlook } from '../simulator/autoscaling/outlook.ts';
import { finishOf } from '../simulator/batch/job.ts';
import type { Plan } from '../simulator/loading/plan.ts';
import type { World } from '../simulator/world.ts';
import type { Drill, Observation } from './drill.ts';
import { targetOf } from './observing/subjects.ts';
import type { Action, Stage } from './staging/stage.ts';

/** Marks the pods of the run that the drill starts, so that those of the first deploy replay as they were. */
const RERUN: Labels = { 'stowage.dev/rerun': 'true' };
const GENERATED_LABEL = /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/;

function marked(labels: Labels | undefined): Labels {
  return {
    ...Object.fromEntries(Object.entries(labels ?? {}).filter(([key]) => !GENERATED_LABEL.test(key))),
    ...RERUN,
  };
}

/** The steps that run the workload once more, from the start. */
export function rerun(workload: Job | CronJob): Action[] {
  const { target, namespace } = targetOf(workload);
  if (workload.kind === 'CronJob') {
    const merge = { spec: { jobTemplate: { spec: { template: { metadata: { labels: RERUN } } } } } };
    return [
      { patch: { target, merge }, namespace },
      { trigger: target, namespace },
    ];
  }
  const { apiVersion, kind, metadata, spec } = workload as Job;
  const { selector: _, manualSelector: __, ...rest } = spec;
  const template = {
    ...spec.template,
    metadata: { ...spec.template.metadata, labels: marked(spec.template.metadata?.labels) },
  };
  const apply = { apiVersion, kind, metadata: { name: metadata.name, namespace }, spec: { ...rest, template } };
  return [{ delete: target, namespace }, { apply }];
}

function rerunPods({ view }: World, { metadata }: Job | CronJob): Pod[] {
  return view.selectPods(metadata.namespace ?? 'default', { matchLabels: RERUN });
}

/** The node that the first pod gets, provided that there is, or would be, another for it. */
function firstChoice(stage: Stage, workload: Job | CronJob): Node | undefined {
  const { world } = stage.play(rerun(workload), { pods: [{ selector: { matchLabels: RERUN }, runFor: 'never' }] });
  const [pod, ...siblings] = rerunPods(world, workload).filter(({ spec }) => spec.nodeName);
  const node = world.view.get('Node', pod?.spec.nodeName ?? '');
  if (!pod || !node || templateOf(workload)?.spec.nodeName) return undefined;
  const without = world.fork();
  for (const object of [pod, ...siblings, node]) without.cluster.remove(object);
  const unbound = { ...pod, spec: { ...pod.spec, nodeName: undefined } };
  const hasOther =
    without.cluster.feasibleNodes(unbound).length > 0 ||
    nodeOutlook(world, unbound).some(({ state }) => state === 'would-add');
  return hasOther ? node : undefined;
}

function whyItStays(job: Job, node: string, retries: number): string {
  const how =
    job.spec.template.spec.restartPolicy === 'OnFailure'
      ? `With restartPolicy: OnFailure its pod restarts in place, ${counted(retries, 'time')}`
      : `The scheduler does not remember failures, and a failed pod frees its room, so ${counted(retries, 'retry', 'retries')} went back there`;
  const { activeDeadlineSeconds: deadline } = job.spec;
  const limit =
    deadline === undefined ? 'backoffLimit' : `backoffLimit, or its deadline of ${formatDuration(deadline * SECOND)},`;
  return `Suppose that it fails only on ${node}. ${how}. Its ${limit} ends it, though another node would have run it.`;
}

function* onBadNode(
  stage: Stage,
  workload: Job | CronJob,
  { metadata: { name, labels } }: Node,
): Iterable<Observation> {
  const hostname = labels?.[HOSTNAME_LABEL];
  const failsOn = { matchLabels: hostname === undefined ? labels : { [HOSTNAME_LABEL]: hostname } };
  let [hasFailed, returns, restarts] = [false, 0, 0];
  const observe = (world: World): void => {
    world.observers.push({
      changed({ kind, before, after }): void {
        const pod = kind === 'Pod' ? (after as Pod | undefined) : undefined;
        if (pod?.spec.nodeName !== name || !hasLabels(pod.metadata.labels, RERUN)) return;
        if (hasFailed && !(before as Pod | undefined)?.spec.nodeName) returns++;
        hasFailed ||= pod.status?.phase === 'Failed';
        restarts = Math.max(restarts, pod.status?.containerStatuses?.[0]?.restartCount ?? 0);
      },
    });
  };
  const trial = stage.play(rerun(workload), { pods: [{ selector: { matchLabels: RERUN }, failsOn }], observe });
  const { view } = trial.world;
  const job = (workload.kind === 'Job' ? view.find(identityOf(workload)) : view.controlledBy('Job', workload).at(-1)) as
    | Job
    | undefined;
  if (!job || job.spec.backoffLimit === 0 || returns + restarts === 0) return;
  const finish = finishOf(job);
  // A generous backoffLimit outlasts the trial, with nothing but failures to show.
  if (finish ? finish.type !== 'Failed' : trial.settled || job.status?.succeeded) return;
  yield {
    rule: 'job-retries-same-node',
    severity: 'warning',
    subject: identityOf(workload),
    trial,
    headline: 'uses up its retries on one bad node',
    explain: () => whyItStays(job, name, returns + restarts),
  };
}

/** The identities of the Jobs that were over before anything was applied, and so will not run again. */
export const finishedJobs = memoize(
  ({ before }: Plan): ReadonlySet<string> =>
    new Set(before.filter((object) => isKind(object, 'Job') && finishOf(object)).map(identityOf)),
);

/** A CronJob answers for its own Jobs. */
export function isToRun(workload: KubeObject, { plan }: Stage): workload is Job | CronJob {
  return (
    (isKind(workload, 'Job') || isKind(workload, 'CronJob')) &&
    !workload.spec.suspend &&
    !controllerOf(workload) &&
    !finishedJobs(plan).has(identityOf(workload))
  );
}

export const jobRetriesDrill: Drill = {
  name: 'job-retries',
  rules: ['job-retries-same-node'],
  concerns: isToRun,
  *run(stage): Iterable<Observation> {
    for (const workload of stage.workloads().filter((each) => isToRun(each, stage))) {
      const node = firstChoice(stage, workload);
      if (node) yield* onBadNode(stage, workload, node);
    }
  },
};
