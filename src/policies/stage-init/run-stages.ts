import { listed } from '../../collections/words.ts';
import { DONE, type Outcome, on, RETRY, type Reconciler, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { create, event, type Writes, warning } from '../../control/writes.ts';
import { isEqual } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, isDeleting, type Key, keyFor, keyOf } from '../../kube/objects.ts';
import { claimNamesOf, isFinished } from '../../kube/pods.ts';
import { formatDuration, MINUTE, SECOND } from '../../kube/time.ts';
import type { KubeObject, Pod, PodSpec } from '../../kube/types/index.ts';
import { type Decline, outcomeOf } from '../capability.ts';
import { claimOf } from '../claims.ts';
import type { PolicyContext } from '../context.ts';
import { endOf } from '../ends.ts';
import { hashOf, SPEC_HASH_ANNOTATION } from '../marks.ts';
import { governing } from '../matching.ts';
import { isUnschedulable } from '../pending/mark.ts';
import { replace } from '../pending/replace.ts';
import { onPolicyChange, versionsOf } from '../triggers.ts';
import { namedIn, reasonNotToStage, type StageSettings } from './contract.ts';
import { hasSucceeded, lacksNothing, liftGate, release, remake, removeAll } from './release.ts';
import { inZones, stagePod } from './stage-pod.ts';
import {
  attemptOf,
  isGated,
  isStage,
  liveController,
  REVISION_LABEL,
  stagesOf,
  takenOut,
  templateFor,
} from './stages.ts';
import { zonesFor } from './volumes.ts';

const FIRST_BACKOFF = 10 * SECOND;
const LONGEST_BACKOFF = 5 * MINUTE;

const NO_ZONE: Decline = {
  reason: 'NoZone',
  message: 'No node suits the main pod, so no zone is known to suit its volume. Set stageInit.zones.',
};

function podsSharingClaims(pod: Pod, view: View): Pod[] {
  return claimNamesOf(pod).flatMap((claim) => view.lookup('Pod', 'claim', keyFor(pod.metadata.namespace, claim)));
}

/** A StatefulSet waits for its gated pod even after the template is mended, so that pod has to go. */
function isSuperseded(pod: Pod, lastStage: Pod | undefined, view: View): boolean {
  const set = liveController(pod, view);
  if (!set || !isKind(set, 'StatefulSet') || set.status?.observedGeneration !== set.metadata.generation) return false;
  if ([undefined, pod.metadata.labels?.[REVISION_LABEL]].includes(set.status?.updateRevision)) return false;
  const { rollingUpdate } = set.spec.updateStrategy ?? {};
  const ordinal = Number(/\d+$/.exec(pod.metadata.name)?.[0]) - (set.spec.ordinals?.start ?? 0);
  // Without a partition to go by, the pod might come back at the same revision: only a failure is worth that.
  return rollingUpdate ? ordinal >= (rollingUpdate.partition ?? 0) : lastStage?.status?.phase === 'Failed';
}

/** The stage pod, in the zones that suit the main pod while a volume is still to be made. */
export function plannedStage(
  pod: Pod,
  template: PodSpec,
  stage: StageSettings,
  attempt: number,
  context: PolicyContext,
): Pod | Decline {
  const planned = stagePod(pod, template, stage, attempt);
  const isUnbound = planned.spec.volumes?.some(
    (volume) => volume.persistentVolumeClaim && !claimOf(planned, volume, context.view)?.volumeName,
  );
  const zones = isUnbound ? zonesFor(pod, stage, context) : undefined;
  if (!zones) return planned;
  return zones.length > 0 ? inZones(planned, zones) : NO_ZONE;
}

function* startStage(pod: Pod, template: PodSpec, stage: StageSettings, context: PolicyContext): Writes<Outcome> {
  const { view, now } = context;
  const failed = stagesOf(pod, view);
  const last = failed.at(-1);
  const attempts = last ? attemptOf(last) : 0;
  const backoff = Math.min(FIRST_BACKOFF * 2 ** (attempts - 1), LONGEST_BACKOFF);
  if (last && now < endOf(last) + backoff) {
    yield warning(
      pod,
      'StageFailed',
      `${last.metadata.name} failed; the next attempt is ${formatDuration(backoff)} later`,
    );
    return wakeAt(endOf(last) + backoff);
  }
  // Two stages must never write to one disk, as when the pod was deleted and the former stage is still stopping.
  if (podsSharingClaims(pod, view).some((other) => isStage(other) && !isFinished(other))) return DONE;
  const planned = plannedStage(pod, template, stage, attempts + 1, context);
  const reply = 'reason' in planned ? { ok: false as const, code: 0, ...planned } : yield* create(planned);
  if (!reply.ok) {
    if (reply.code !== 409)
      yield warning(pod, 'StageNotCreated', `${pod.metadata.name} gets no stage: ${reply.message}`);
    return RETRY;
  }
  const names = listed(namedIn(template, stage).map(({ name }) => name));
  yield event(pod, 'Staging', `${pod.metadata.name} waits while ${reply.object.metadata.name} runs ${names}`);
  return outcomeOf(yield* removeAll(failed));
}

function* advance(pod: Pod, stage: StageSettings, context: PolicyContext): Writes<Outcome> {
  const { view } = context;
  const stages = stagesOf(pod, view);
  const last = stages.at(-1);
  if (stages.some(hasSucceeded) || lacksNothing(pod, view)) {
    if (!(yield* liftGate(pod))) return RETRY;
    if (last) yield event(pod, 'Staged', `${last.metadata.name} succeeded, so ${pod.metadata.name} may start`);
    return outcomeOf(yield* removeAll(stages.filter((other) => !hasSucceeded(other))));
  }
  if (isSuperseded(pod, last, view)) return outcomeOf(yield* remake(pod, 'its template has changed'));
  if (last && isUnschedulable(last) && last.metadata.annotations?.[SPEC_HASH_ANNOTATION] !== hashOf(stage))
    return outcomeOf(yield* replace(last, 'the policy places stages differently now'));
  const template = templateFor(pod, view);
  if (!template || (last && (!isFinished(last) || isDeleting(last)))) return DONE;
  const why = isEqual(takenOut(pod, template), namedIn(template, stage))
    ? reasonNotToStage(pod, template, stage, view)?.message
    : 'the policy names other containers now';
  return why ? outcomeOf(yield* release(pod, view, why)) : yield* startStage(pod, template, stage, context);
}

function mainKeysOf(pod: Pod, view: View): Key[] {
  if (isGated(pod)) return [keyOf(pod)];
  if (!isStage(pod)) return [];
  const waiting = podsSharingClaims(pod, view).filter(isGated).map(keyOf);
  return [keyFor(pod.metadata.namespace, controllerOf(pod)?.name ?? ''), ...waiting];
}

function gatedPodsOf(controller: KubeObject | undefined, view: View): Key[] {
  if (!controller || !view.list('PlacementPolicy').some(({ spec }) => spec.stageInit)) return [];
  return view.controlledBy('Pod', controller).filter(isGated).map(keyOf);
}

export const runStages: Reconciler<PolicyContext> = {
  name: 'stage-init',
  triggers: [
    on('Pod', (change, view) => versionsOf(change).flatMap((pod) => mainKeysOf(pod, view))),
    on('ReplicaSet', ({ before, after }, view) => (before ? [] : gatedPodsOf(after, view))),
    on('StatefulSet', ({ after }, view) => gatedPodsOf(after, view)),
    on('ControllerRevision', ({ after }, view) => gatedPodsOf(after && liveController(after, view), view)),
    ...onPolicyChange('stageInit', (view, namespace) =>
      view.list('Pod', namespace).flatMap((pod) => mainKeysOf(pod, view)),
    ),
  ],
  *reconcile(key, context): Writes<Outcome> {
    const { view } = context;
    const pod = view.get('Pod', key);
    if (!pod) return DONE;
    const stage = governing('stageInit', pod, context)?.spec.stageInit;
    if (!stage) return outcomeOf(yield* release(pod, view, 'no policy stages it any more'));
    if (isDeleting(pod)) return DONE;
    if (isGated(pod)) return yield* advance(pod, stage, context);
    // The stage that succeeded stays for its logs, and goes with the pod.
    return outcomeOf(yield* removeAll(stagesOf(pod, view).filter((other) => !hasSucceeded(other))));
  },
};
