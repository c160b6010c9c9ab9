import { removalController } from '../autoscaling/cluster-autoscaler/node-removal.ts';
import { nodeLoadWatcher, scaleDownController } from '../autoscaling/cluster-autoscaler/scale-down.ts';
import { hpaController } from '../autoscaling/hpa.ts';
import { disruptionController, karpenterWatcher } from '../autoscaling/karpenter/disruption.ts';
import { terminationController } from '../autoscaling/karpenter/termination.ts';
import { scaleUpController } from '../autoscaling/scale-up.ts';
import { cronJobController } from '../batch/cron-job.ts';
import { jobController, jobOrphanController } from '../batch/job.ts';
import { knativeController } from '../knative/service.ts';
import { bootController, instanceGroupController, resizeController } from '../node-groups/instances.ts';
import { drainController } from '../operations/drain.ts';
import { drainsInTurnController } from '../operations/drain-in-turn.ts';
import { upgradeController } from '../operations/upgrade.ts';
import { queueFlush } from '../scheduling-queue.ts';
import type { Controller } from '../world.ts';
import { attachDetachController } from './attach-detach.ts';
import { daemonPodController } from './daemon-pods.ts';
import { daemonSetController } from './daemon-set.ts';
import { deploymentController } from './deployment.ts';
import { deviceDriverController, resourceClaimController } from './devices.ts';
import { ephemeralVolumeController } from './ephemeral-volume.ts';
import { garbageCollector } from './garbage-collector.ts';
import { kubelet } from './kubelet.ts';
import { nodeLifecycleController } from './node-lifecycle.ts';
import { podCollector } from './pod-collector.ts';
import { replicaSetController } from './replica-set.ts';
import { statefulSetController } from './stateful-set.ts';
import { taintEvictionController } from './taint-eviction.ts';
import { volumeBinder } from './volume-binder.ts';
import { zoneHealthController } from './zone-health.ts';

/** Within an instant the first with work goes first, so each comes after those whose results it reads. */
export const CONTROLLERS: readonly Controller[] = [
  garbageCollector,
  nodeLifecycleController,
  zoneHealthController,
  taintEvictionController,
  podCollector,
  ephemeralVolumeController,
  resourceClaimController,
  deviceDriverController,
  volumeBinder,
  attachDetachController,
  kubelet,
  replicaSetController,
  deploymentController,
  statefulSetController,
  daemonPodController,
  daemonSetController,
  jobOrphanController,
  jobController,
  cronJobController,
  hpaController,
  knativeController,
  drainController,
  drainsInTurnController,
  upgradeController,
  bootController,
  removalController,
  terminationController,
  instanceGroupController,
  resizeController,
  scaleUpController,
  nodeLoadWatcher,
  scaleDownController,
  karpenterWatcher,
  disruptionController,
  queueFlush,
];
