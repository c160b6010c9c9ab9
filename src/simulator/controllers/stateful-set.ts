import { countOf } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onControlled, RETRY, wakeAt } from '../../control/reconciler.ts';
import { remove, updateStatus, type Writes } from '../../control/writes.ts';
import { isDeleting } from '../../kube/objects.ts';
import { isActive, isFinished, isReady } from '../../kube/pods.ts';
import { shareOf } from '../../kube/quantity.ts';
import type { PersistentVolumeClaim, Pod, StatefulSet } from '../../kube/types/index.ts';
import type { Controller, World } from '../world.ts';
import { adoptPods, availableAt, createFor, nextAvailability, podFromTemplate } from './pod-control.ts';
import { REVISION_LABEL, type Revision, type Revisions, revisionsOf } from './revisions.ts';

function ordinalOf(set: StatefulSet, { metadata: { name } }: Pod): number | undefined {
  const suffix = name.slice(set.metadata.name.length + 1);
  return name.startsWith(`${set.metadata.name}-`) && /^\d+$/.test(suffix) ? Number(suffix) : undefined;
}

/** The pod of one ordinal, and the claims that its templates make for it. */
export function statefulPod(
  set: StatefulSet,
  ordinal: number,
  { hash, template }: Revision,
): { pod: Pod; claims: PersistentVolumeClaim[] } {
  const name = `${set.metadata.name}-${ordinal}`;
  const own = {
    [REVISION_LABEL]: hash,
    'statefulset.kubernetes.io/pod-name': name,
    'apps.kubernetes.io/pod-index': String(ordinal),
  };
  const pod = podFromTemplate(set, template, { name, labels: { ...template.metadata?.labels, ...own } });
  const templates = set.spec.volumeClaimTemplates ?? [];
  if (templates.length === 0) return { pod, claims: [] };
  const claims = templates.map(({ metadata, spec }) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: {
      ...metadata,
      name: `${metadata?.name}-${name}`,
      namespace: set.metadata.namespace,
      labels: { ...metadata?.labels, ...set.spec.selector.matchLabels },
    },
    spec,
  }));
  const claimed = templates.map(({ metadata }) => ({
    name: metadata?.name ?? '',
    persistentVolumeClaim: { claimName: `${metadata?.name}-${name}` },
  }));
  const others = template.spec.volumes?.filter((volume) => !claimed.some(({ name }) => name === volume.name)) ?? [];
  return { pod: { ...pod, spec: { ...pod.spec, volumes: [...claimed, ...others] } }, claims };
}

/** Takes the next step, or for a Parallel set every possible one. False if the API server refused a pod. */
function* advance(world: World, set: StatefulSet, pods: readonly Pod[], revisions: Revisions): Writes<boolean> {
  const { replicas = 1, podManagementPolicy, minReadySeconds, updateStrategy, ordinals } = set.spec;
  const ordered = podManagementPolicy !== 'Parallel';
  const first = ordinals?.start ?? 0;
  const partition = first + (updateStrategy?.rollingUpdate?.partition ?? 0);
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(set, pod) ?? -1, pod]));
  const isSound = (pod: Pod | undefined): boolean =>
    pod !== undefined && isActive(pod) && availableAt(pod, minReadySeconds) <= world.now;

  for (let ordinal = first; ordinal < first + replicas; ordinal++) {
    const existing = byOrdinal.get(ordinal);
    if (existing && isFinished(existing)) yield remove(existing);
    if (!existing) {
      const revision =
        (ordinal < partition ? revisions.find(set.status?.currentRevision) : undefined) ?? revisions.latest;
      const { pod, claims } = statefulPod(set, ordinal, revision);
      for (const claim of claims)
        if (!world.view.current(claim) && !(yield* createFor(world, set, claim)).ok) return false;
      if (!(yield* createFor(world, set, pod)).ok) return false;
    }
    if (ordered && !isSound(existing)) return true;
  }

  const surplus = [...byOrdinal]
    .filter(([ordinal]) => ordinal >= 0 && (ordinal < first || ordinal >= first + replicas))
    .sort(([a], [b]) => b - a);
  for (const [, pod] of surplus) {
    if (!isDeleting(pod)) yield remove(pod);
    if (ordered) return true;
  }

  if (updateStrategy?.type === 'OnDelete') return true;
  if (world.view.platform.features.statefulSetMaxUnavailable) {
    const wanted = Array.from({ length: replicas }, (_, i) => first + replicas - 1 - i);
    const allowed = Math.max(1, shareOf(updateStrategy?.rollingUpdate?.maxUnavailable ?? 1, replicas, 'down'));
    const spare = allowed - countOf(wanted, (ordinal) => !isSound(byOrdinal.get(ordinal)));
    const outdated = wanted
      .flatMap((ordinal) => (ordinal >= partition ? (byOrdinal.get(ordinal) ?? []) : []))
      .filter((pod) => !revisions.isLatest(pod) && !isDeleting(pod));
    for (const pod of outdated.slice(0, Math.max(0, spare))) yield remove(pod);
    return true;
  }
  // Without the feature gate for `maxUnavailable`, it is always one pod at a time, from the top.
  for (let ordinal = first + replicas - 1; ordinal >= partition; ordinal--) {
    const pod = byOrdinal.get(ordinal);
    const outdated = pod && !revisions.isLatest(pod);
    if (outdated && !isDeleting(pod)) yield remove(pod);
    if (outdated || !isSound(pod)) break;
  }
  return true;
}

export const statefulSetController: Controller = {
  name: 'StatefulSet',
  triggers: [
    on('StatefulSet', ({ key, before, after }) => (before?.spec === after?.spec ? [] : [key])),
    onControlled('Pod', 'StatefulSet'),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const set = world.view.get('StatefulSet', key);
    if (!set) return DONE;
    yield* adoptPods(world.view, set, (pod) => ordinalOf(set, pod) !== undefined);
    const revisions = revisionsOf(world, set);
    const pods = world.view.controlledBy('Pod', set);
    const accepted = yield* advance(world, set, pods, revisions);

    const { replicas = 1, minReadySeconds } = set.spec;
    const active = pods.filter(isActive);
    const updatedReplicas = countOf(active, revisions.isLatest);
    const readyReplicas = countOf(active, isReady);
    const finished = updatedReplicas === replicas && readyReplicas === replicas && pods.length === replicas;
    const status = {
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas,
      availableReplicas: countOf(active, (pod) => availableAt(pod, minReadySeconds) <= world.now),
      updatedReplicas,
      currentRevision: (finished ? undefined : set.status?.currentRevision) ?? revisions.latest.hash,
      updateRevision: revisions.latest.hash,
    };
    yield* updateStatus({ ...set, status });
    return accepted ? wakeAt(nextAvailability(pods, minReadySeconds, world.now)) : RETRY;
  },
};
