import { DONE, type Outcome, on, wakeAt } from '../../control/reconciler.ts';
import { event, remove, updateStatus, type Writes, warning } from '../../control/writes.ts';
import { isDeleting, keyOf, withCondition } from '../../kube/objects.ts';
import { isFinished, isReady } from '../../kube/pods.ts';
import { selects } from '../../kube/selectors.ts';
import { formatTimestamp, MINUTE, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { ContainerState, Pod, PodStatus } from '../../kube/types/index.ts';
import { deletedAt, isHeldByFinalizer } from '../api-server.ts';
import { Slot } from '../memory.ts';
import { isMachineAlive } from '../serving.ts';
import { behaviourOf } from '../settings.ts';
import type { Controller, World } from '../world.ts';
import { awaitsVolume } from './attachments.ts';
import { admitOnNode } from './kubelet-admission.ts';

/** What a pod's containers are in the middle of. A pod that serves for ever has no entry. */
interface Activity {
  readonly doing: 'starting' | 'running' | 'backing off';
  readonly until: number;
  /** A StatefulSet gives a pod's name to its successor. */
  readonly uid: string | undefined;
}

const ACTIVITIES = new Slot<Activity>();

const FIRST_RESTART_DELAY = 10 * SECOND;
const LONGEST_RESTART_DELAY = 5 * MINUTE;
/** 128 + SIGTERM. */
const STOPPED_EXIT_CODE = 143;

function finishes(pod: Pod): boolean {
  return (pod.spec.restartPolicy ?? 'Always') !== 'Always';
}

function restartsOf(pod: Pod): number {
  return pod.status?.containerStatuses?.[0]?.restartCount ?? 0;
}

/** Container statuses are kept only for pods that finish: nothing reads the others'. */
function statusOf(
  pod: Pod,
  now: number,
  phase: string,
  state: ContainerState,
  ready: boolean,
  restartCount = restartsOf(pod),
): PodStatus {
  const readiness = { type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: formatTimestamp(now) };
  const status = { ...pod.status, phase, conditions: withCondition(pod.status?.conditions, readiness) };
  if (!finishes(pod)) return status;
  return {
    ...status,
    containerStatuses: pod.spec.containers.map(({ name }) => ({ name, ready, restartCount, state })),
  };
}

function exited(exitCode: number, now: number): ContainerState {
  return { terminated: { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', finishedAt: formatTimestamp(now) } };
}

export function begin(world: World, pod: Pod, doing: Activity['doing'], duration: number): Outcome {
  world.memory(ACTIVITIES).set(keyOf(pod), { doing, until: world.now + duration, uid: pod.metadata.uid });
  return wakeAt(world.now + duration);
}

function* stop(world: World, pod: Pod): Writes<Outcome> {
  const deadline = parseTimestamp(pod.metadata.deletionTimestamp) ?? 0;
  const goneAt = Math.min(deadline, deletedAt(pod) + behaviourOf(world.settings, pod).shutdown);
  if (world.now < goneAt) return wakeAt(goneAt);
  if (isHeldByFinalizer(pod) && !isFinished(pod)) {
    yield* updateStatus({
      ...pod,
      status: statusOf(pod, world.now, 'Failed', exited(STOPPED_EXIT_CODE, world.now), false),
    });
  }
  yield remove(pod, 0);
  return DONE;
}

function* exit(world: World, pod: Pod): Writes<Outcome> {
  const { failsOn, exitCode } = behaviourOf(world.settings, pod);
  const { name } = pod.metadata;
  const fails = selects(failsOn, world.view.get('Node', pod.spec.nodeName ?? '')?.metadata.labels);
  const restarts = fails && pod.spec.restartPolicy === 'OnFailure';
  yield fails
    ? warning(pod, 'Failed', `${name} exits with code ${exitCode} on ${pod.spec.nodeName}`)
    : event(pod, 'Completed', `${name} completes`);
  const phase = restarts ? 'Running' : fails ? 'Failed' : 'Succeeded';
  yield* updateStatus({
    ...pod,
    status: statusOf(pod, world.now, phase, exited(fails ? exitCode : 0, world.now), false),
  });
  if (!restarts) return DONE;
  const count = restartsOf(pod);
  return begin(
    world,
    pod,
    'backing off',
    count === 0 ? 0 : Math.min(LONGEST_RESTART_DELAY, FIRST_RESTART_DELAY * 2 ** (count - 1)),
  );
}

function* run(world: World, key: string, pod: Pod): Writes<Outcome> {
  const known = world.memory(ACTIVITIES).get(key);
  const activity = known?.uid === pod.metadata.uid ? known : undefined;
  if (activity && world.now < activity.until) return wakeAt(activity.until);
  if (!activity && isReady(pod) && !finishes(pod)) return DONE;
  const { startup, runFor } = behaviourOf(world.settings, pod);
  switch (activity?.doing) {
    case undefined:
      if (isReady(pod)) return begin(world, pod, 'running', runFor);
      if (awaitsVolume(world, pod)) return DONE;
      // A pod that never gets Ready still runs, and budgets guard it as they do not guard a Pending one.
      if (!Number.isFinite(startup))
        yield* updateStatus({ ...pod, status: statusOf(pod, world.now, 'Running', { running: {} }, false) });
      return begin(world, pod, 'starting', startup);
    case 'starting':
      world.memory(ACTIVITIES).delete(key);
      yield* updateStatus({ ...pod, status: statusOf(pod, world.now, 'Running', { running: {} }, true) });
      return finishes(pod) ? begin(world, pod, 'running', runFor) : DONE;
    case 'running':
      return yield* exit(world, pod);
    case 'backing off':
      yield event(pod, 'Restarted', `${pod.metadata.name} restarts in place on ${pod.spec.nodeName}`);
      yield* updateStatus({
        ...pod,
        status: statusOf(pod, world.now, 'Running', { running: {} }, false, restartsOf(pod) + 1),
      });
      return begin(world, pod, 'starting', startup);
  }
}

/** The machine has come back: its pods start again, and nothing is left to stop of those being deleted. */
export function* reboot(world: World, node: string): Writes<void> {
  for (const pod of world.view.podsOn(node).filter((pod) => !isFinished(pod))) {
    if (isDeleting(pod)) {
      yield remove(pod, 0);
      continue;
    }
    world.memory(ACTIVITIES).delete(keyOf(pod));
    if (isReady(pod))
      yield* updateStatus({ ...pod, status: statusOf(pod, world.now, 'Running', { waiting: {} }, false) });
    world.wake(kubelet, keyOf(pod));
  }
}

/** Every node's kubelet: starts, finishes and stops the pods that are bound to a machine that is alive. */
export const kubelet: Controller = {
  name: 'kubelet',
  triggers: [
    on('Pod', ({ key, before, after }) => {
      if (!(after ?? before)?.spec.nodeName) return [];
      return before?.spec.nodeName === after?.spec.nodeName &&
        before?.metadata.deletionTimestamp === after?.metadata.deletionTimestamp
        ? []
        : [key];
    }),
    on('Node', ({ key, before }, view) => (before ? [] : view.podsOn(key).map(keyOf))),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const pod = world.view.get('Pod', key);
    if (!pod?.spec.nodeName) {
      world.memory(ACTIVITIES).delete(key);
      return DONE;
    }
    if (!isMachineAlive(world, pod.spec.nodeName)) return DONE;
    if (isDeleting(pod)) return yield* stop(world, pod);
    if (isFinished(pod)) return DONE;
    // The scheduler's pods come with a start time; one that named its node has yet to be admitted.
    if (pod.status?.phase === 'Pending' && !pod.status.startTime) {
      const refused = yield* admitOnNode(world, pod);
      if (refused) return refused;
      return yield* run(world, key, world.view.get('Pod', key) as Pod);
    }
    return yield* run(world, key, pod);
  },
};
