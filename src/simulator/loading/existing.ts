import { groupBy, minBy } from '../../collections/lists.ts';
import { withPodDefaults } from '../../control/admission/pod-defaults.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { withDefaults } from '../../kube/defaults.ts';
import { identityFor } from '../../kube/identity.ts';
import { isKind } from '../../kube/kinds.ts';
import {
  controllerOf,
  findCondition,
  identityOf,
  isDeleting,
  keyFor,
  withCondition,
  withMetadata,
} from '../../kube/objects.ts';
import { declaredFields, recordedFields, withRecordedFields } from '../../kube/ownership.ts';
import { isActive, isFinished, isReady, readySince, TEMPLATE_HASH_LABEL } from '../../kube/pods.ts';
import { isTolerated, NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/taints.ts';
import { MINUTE, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Deployment, KubeObject, Node, Pod, PodStatus } from '../../kube/types/index.ts';
import { workloadKind } from '../../workloads/index.ts';
import { deletedAt } from '../api-server.ts';
import { replicaSetFor } from '../controllers/deployment.ts';
import { withStandIns } from '../custom/stand-ins.ts';
import { DEFAULT_TIMINGS } from '../settings.ts';
import { FIRST_EXISTING_UID, highestUid, uidFor } from '../uids.ts';

/** Midnight, so that a CronJob's schedule can be read off the timeline. */
const DEFAULT_START = Date.UTC(2026, 0, 1);
const RUNNING: PodStatus = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
const LONGEST_STARTUP = 10 * MINUTE;
const MANY_RESTARTS = 3;

/** Since when the pod has not been Ready. */
function unreadySince(pod: Pod): number | undefined {
  const ready = findCondition(pod, 'Ready');
  return ready?.status === 'False' ? parseTimestamp(ready.lastTransitionTime ?? pod.status?.startTime) : undefined;
}

/**
 * The latest instant that the objects speak of: the best guess at when they were read. Only the heartbeats of Nodes
 * tell that time to within minutes. Without them, a pod that runs and is not Ready may have been so for weeks, and it
 * is taken to have had its time to start.
 */
export function latestTime(objects: readonly KubeObject[]): number {
  let latest = 0;
  let heartbeat = 0;
  let overdue = 0;
  for (const object of objects) {
    latest = Math.max(
      latest,
      parseTimestamp(object.metadata.creationTimestamp) ?? 0,
      isDeleting(object) ? deletedAt(object) : 0,
    );
    if (object.kind === 'Pod')
      latest = Math.max(latest, parseTimestamp((object as Pod).status?.startTime) ?? 0, readySince(object as Pod) ?? 0);
    if (isKind(object, 'Pod') && object.status?.phase === 'Running' && !isDeleting(object))
      overdue = Math.max(overdue, (unreadySince(object) ?? -LONGEST_STARTUP) + LONGEST_STARTUP);
    if (object.kind === 'Node')
      heartbeat = Math.max(heartbeat, parseTimestamp(findCondition(object as Node, 'Ready')?.lastHeartbeatTime) ?? 0);
  }
  return Math.max(latest, heartbeat || overdue) || DEFAULT_START;
}

/** A bound pod that someone wrote by hand is running, and has what the API server gives every pod. */
function asRunning(pod: Pod): Pod {
  if (!pod.spec.nodeName || isFinished(pod)) return pod;
  let { status = RUNNING, spec } = pod;
  if ((status.phase ?? 'Running') === 'Running' && !findCondition({ status }, 'Ready')) {
    status = {
      ...status,
      phase: 'Running',
      conditions: withCondition(status.conditions, { type: 'Ready', status: 'True' }),
    };
  }
  if (!pod.metadata.uid) spec = withPodDefaults(spec);
  const missing = pod.metadata.uid
    ? []
    : [NOT_READY_TAINT, UNREACHABLE_TAINT].filter(
        (key) => !isTolerated({ key, effect: 'NoExecute' }, spec.tolerations),
      );
  if (missing.length > 0) {
    const tolerationSeconds = DEFAULT_TIMINGS.defaultUnreachableToleration / SECOND;
    spec = {
      ...spec,
      tolerations: [
        ...(spec.tolerations ?? []),
        ...missing.map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds })),
      ],
    };
  }
  return status === pod.status && spec === pod.spec ? pod : { ...pod, spec, status };
}

/** A workload that no API server has stored is a manifest, and all that it says was applied, its replicas too. */
function asApplied(object: KubeObject): KubeObject {
  const isManifest = !object.metadata.uid && !('status' in object) && !controllerOf(object) && !recordedFields(object);
  return isManifest && workloadKind(object)?.scale ? withRecordedFields(object, declaredFields(object)) : object;
}

/** A pod that is not just slow to start: it crashes, cannot pull its image, or has long failed its probe. */
export function isBroken(pod: Pod, now: number): boolean {
  if (!pod.spec.nodeName || isReady(pod) || isFinished(pod)) return false;
  const containers = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  if (containers.some(({ state }) => /BackOff|Err|Invalid/.test(state?.waiting?.reason ?? ''))) return true;
  const since = unreadySince(pod);
  // A pod that crashes again and again is seen between two crashes as often as not.
  const keepsCrashing = containers.some(({ ready, restartCount = 0 }) => !ready && restartCount >= MANY_RESTARTS);
  return keepsCrashing || (since === undefined ? pod.status?.phase === 'Running' : now - since >= LONGEST_STARTUP);
}

/** `kubectl get deployments,pods` leaves the ReplicaSets out. Without them the Deployments would start over. */
function missingReplicaSets(objects: readonly KubeObject[], present: ReadonlyMap<string, KubeObject>): KubeObject[] {
  const strays = objects.filter((object): object is Pod => {
    const owner = controllerOf(object);
    return object.kind === 'Pod' && owner?.kind === 'ReplicaSet' && !present.has(ownerIdentity(object, owner));
  });
  const deploymentOf = (pod: Pod): KubeObject | undefined =>
    present.get(
      identityFor('Deployment', keyFor(pod.metadata.namespace, controllerOf(pod)?.name.replace(/-[^-]+$/, '') ?? '')),
    );
  return [...groupBy(strays, deploymentOf)].flatMap(([deployment, pods]) => {
    if (!deployment) return [];
    const newest = minBy(pods, ({ metadata }) => -(parseTimestamp(metadata.creationTimestamp) ?? 0));
    return [...groupBy(pods, (pod) => controllerOf(pod)?.name ?? '')].map(([name, siblings]) => {
      const [sample] = siblings as [Pod];
      const template = siblings.includes(newest as Pod)
        ? (deployment as Deployment).spec.template
        : { metadata: { labels: sample.metadata.labels }, spec: { ...sample.spec, nodeName: undefined } };
      const made = replicaSetFor(
        deployment as Deployment,
        template,
        sample.metadata.labels?.[TEMPLATE_HASH_LABEL] ?? '',
      );
      const selector = sample.metadata.labels?.[TEMPLATE_HASH_LABEL]
        ? made.spec.selector
        : (deployment as Deployment).spec.selector;
      return withMetadata(
        { ...made, spec: { ...made.spec, selector, replicas: siblings.filter(isActive).length } },
        { name },
      );
    });
  });
}

/** Objects that were there before time 0, as a cluster would hold them: defaulted, with uids that their dependents agree on. */
export function asExisting(given: readonly KubeObject[]): KubeObject[] {
  const defaulted = given.map((object) => withDefaults(isKind(object, 'Pod') ? asRunning(object) : asApplied(object)));
  const owners = new Map(
    defaulted.flatMap((object) => (object.kind === 'Pod' ? [] : [[identityOf(object), object] as const])),
  );
  const objects = withStandIns([...missingReplicaSets(defaulted, owners), ...defaulted]);
  const referredUids = new Map<string, string | undefined>();
  for (const object of objects) {
    for (const owner of object.metadata.ownerReferences ?? [])
      if (owner.uid) referredUids.set(ownerIdentity(object, owner), owner.uid);
  }
  const firstUid = Math.max(FIRST_EXISTING_UID, highestUid(objects) + 1);
  return objects.map((object, i) =>
    object.metadata.uid
      ? object
      : withMetadata(object, { uid: referredUids.get(identityOf(object)) ?? uidFor(firstUid + i) }),
  );
}
