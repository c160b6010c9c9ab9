import type { Inputs, NotModelled } from '../kube/inputs.ts';
import { isDeleting, keyOf } from '../kube/objects.ts';
import { HOUR, MINUTE } from '../kube/time.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { STAGE_LABEL } from '../policies/marks.ts';
import { scaleDownController } from './autoscaling/cluster-autoscaler/scale-down.ts';
import { disruptionController } from './autoscaling/karpenter/disruption.ts';
import { cronJobController } from './batch/cron-job.ts';
import { jobController, remainingJobTime } from './batch/job.ts';
import { kubelet } from './controllers/kubelet.ts';
import { knativeController } from './knative/service.ts';
import { notModelledIn } from './loading/gaps.ts';
import { applyPlan, loadWorld } from './loading/load.ts';
import { type Plan, planOf } from './loading/plan.ts';
import { type Progress, reportProgress } from './progress.ts';
import { DEFAULT_BEHAVIOUR, DEFAULT_CLUSTER, DEFAULT_SEED, DEFAULT_SETTINGS, type Settings } from './settings.ts';
import type { World } from './world.ts';

/** Long enough for every pod to be replaced in turn, and every Job to end. What still moves after it is going round in circles. */
export function settleLimit(world: World): number {
  return 3 * HOUR + world.view.count('Pod') * MINUTE + remainingJobTime(world);
}

/** Wakes the controllers that `AT_REST` had put to sleep. */
function wakeSleepers(world: World): void {
  const sleepers = [
    ['CronJob', cronJobController],
    ['Job', jobController],
    ['KnativeService', knativeController],
  ] as const;
  for (const [kind, controller] of sleepers)
    for (const object of world.view.list(kind)) world.wake(controller, keyOf(object));
  for (const controller of [scaleDownController, disruptionController]) world.wake(controller, '');
}

/** Brings up the pods of manifests that are meant to be running already, while no node or pod goes for being idle. */
function warmedUp(plan: Plan, settings: Settings): World {
  const warming = loadWorld(plan, { ...settings, cluster: { ...settings.cluster, ...AT_REST } });
  warming.settle(settleLimit(warming));
  warming.runUntil(Math.ceil(warming.now / MINUTE) * MINUTE + MINUTE);
  const world = warming.fork(settings);
  world.start = world.now;
  wakeSleepers(world);
  return world;
}

/** A world at time 0, just before the workloads are applied. */
export function worldAtStart(plan: Plan, settings: Settings): World {
  const world = plan.coldStart ? warmedUp(plan, settings) : loadWorld(plan, settings);
  world.reconcile();
  return world;
}

/** With these off, a cluster comes to rest by itself. */
export const AT_REST = {
  scaleDownEnabled: false,
  scaleToZeroEnabled: false,
  cronJobsEnabled: false,
  jobTimersEnabled: false,
};

export interface DeployOptions {
  readonly seed?: number;
  readonly progress?: Progress;
}

export interface Deployed {
  readonly world: World;
  readonly plan: Plan;
  /** What `inputs.applied` and pruning changed. */
  readonly changed: readonly KubeObject[];
  readonly notModelled: readonly NotModelled[];
}

/** Why a world that did not settle never comes to rest. */
export function whyRestless(world: World): string {
  return world.loop ?? 'pods keep being replaced';
}

/** Whether every pod has its node for good: none is waiting or stopping, and nothing acts on a pod's readiness. */
function arePlacesFinal(world: World): boolean {
  return (
    world.wiring.webhook === undefined &&
    world.waitsOnlyFor(kubelet) &&
    world.view.list('Pod').every((pod) => pod.spec.nodeName && !isDeleting(pod) && !pod.metadata.ownerReferences)
  );
}

/** Deploys the input and lets it come to rest. Pods that would finish keep running, so that they show where they landed. */
export function deploy(
  inputs: Inputs,
  { seed = DEFAULT_SEED, progress }: DeployOptions = {},
  until: 'placed' | 'at rest' = 'at rest',
): Deployed {
  progress?.('loading the cluster');
  const plan = planOf(inputs);
  const pods = [
    // A stage must end, or the pod that waits for it would seem to have no node.
    { ...DEFAULT_BEHAVIOUR, selector: { matchExpressions: [{ key: STAGE_LABEL, operator: 'Exists' as const }] } },
    { ...DEFAULT_BEHAVIOUR, runFor: Number.POSITIVE_INFINITY },
  ];
  const world = worldAtStart(plan, { ...DEFAULT_SETTINGS, seed, pods, cluster: { ...DEFAULT_CLUSTER, ...AT_REST } });
  reportProgress(world, progress, 'deploying');
  const changed = applyPlan(world, plan);
  world.scheduleOnce();
  const isDone = (until === 'placed' && arePlacesFinal(world)) || world.settle(settleLimit(world));
  return {
    world,
    plan,
    changed,
    notModelled: notModelledIn(inputs, plan, world, isDone ? undefined : whyRestless(world)),
  };
}

/** The input as it stands: new pods are admitted, but no controller runs and nothing is scheduled. */
export function standing(inputs: Inputs, { seed = DEFAULT_SEED, progress }: DeployOptions = {}): Deployed {
  progress?.('loading the cluster');
  const plan = planOf(inputs);
  const world = loadWorld(plan, { ...DEFAULT_SETTINGS, seed }, 'status');
  const changed = applyPlan(world, plan, false);
  return { world, plan, changed, notModelled: notModelledIn(inputs, plan, world) };
}
