import { minBy, sumOf } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onControlled, onSelf, type Reconciler, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { create, event, update, updateStatus, type Writes } from '../../control/writes.ts';
import { keyOf, referenceTo } from '../../kube/objects.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Deployment, ReplicaSet } from '../../kube/types/index.ts';
import { availableOf, type Resizes, sizeOf } from '../deployment/plan.ts';
import { hashOf, referencedBy, replicaSetFor, resolvedTemplate, revisionHash } from './revisions.ts';
import { isBasicCanary, limitsOf, type Stage, stagesOf } from './stages.ts';
import type { ArgoRollout } from './types.ts';

function* setStatus(rollout: ArgoRollout, changes: ArgoRollout['status']): Writes<Outcome> {
  yield* updateStatus({ ...rollout, status: { ...rollout.status, ...changes } });
  return DONE;
}

/** The hashes of a Rollout that is seen for the first time. In a running cluster its ReplicaSets are there already. */
function firstStatus({ status }: ArgoRollout, sets: readonly ReplicaSet[], hash: string): ArgoRollout['status'] {
  const running = sets.filter((set) => sizeOf(set) > 0);
  const created = ({ metadata }: ReplicaSet): number => parseTimestamp(metadata.creationTimestamp) ?? 0;
  const currentPodHash = status?.currentPodHash ?? hashOf(minBy(running, (set) => -created(set))) ?? hash;
  const stableRS = status?.stableRS ?? hashOf(minBy(running, created));
  // Where a running rollout stands is not known, so it goes straight to its end.
  return { templateHash: hash, currentPodHash, stableRS, stage: Number.MAX_SAFE_INTEGER };
}

/** A basic canary grows within its surge, and gives up stable pods only while enough others are available. */
function nextSizes(rollout: ArgoRollout, stage: Stage, current: ReplicaSet, stable: ReplicaSet | undefined): Resizes {
  if (!stable) return [[current, stage.next]];
  if (!isBasicCanary(rollout))
    return [
      [current, stage.next],
      [stable, stage.stable],
    ];
  const { replicas = 1 } = rollout.spec;
  const { surge, unavailable } = limitsOf(rollout);
  const room = Math.max(sizeOf(current), replicas + surge - sizeOf(stable));
  const stillNeeded = replicas - unavailable - Math.min(availableOf(current), sizeOf(current));
  return [
    [current, Math.min(stage.next, room)],
    [stable, Math.max(stage.stable, Math.min(sizeOf(stable), stillNeeded))],
  ];
}

/** True if anything changed. */
function* resize(resizes: Resizes): Writes<boolean> {
  const changed = resizes.filter(([set, replicas]) => sizeOf(set) !== replicas);
  for (const [set, replicas] of changed) yield* update({ ...set, spec: { ...set.spec, replicas } });
  return changed.length > 0;
}

/** `workloadRef.scaleDown` takes the Deployment's own pods away, as the Rollout's come up or once they all have. */
function* retireDeployment(view: View, rollout: ArgoRollout, sets: readonly ReplicaSet[]): Writes<void> {
  const { replicas: wanted = 1, workloadRef } = rollout.spec;
  const deployment = referencedBy(view, rollout) as Deployment | undefined;
  const lacking = Math.max(0, wanted - sumOf(sets, availableOf));
  const isDue = workloadRef?.scaleDown === 'progressively' || (workloadRef?.scaleDown === 'onsuccess' && lacking === 0);
  if (deployment && isDue && (deployment.spec.replicas ?? 1) > lacking)
    yield* update({ ...deployment, spec: { ...deployment.spec, replicas: lacking } });
}

function* advance(
  rollout: ArgoRollout,
  sets: readonly ReplicaSet[],
  current: ReplicaSet,
  now: number,
): Writes<Outcome> {
  const { stableRS, currentPodHash, stage: wanted = 0, reachedAt } = rollout.status ?? {};
  const stable = sets.find((set) => set !== current && hashOf(set) === stableRS);
  const stages = stagesOf(rollout);
  const position = Math.min(stable ? wanted : stages.length, stages.length - 1);
  const stage = stages[position] as Stage;
  const abandoned = sets.filter((set) => set !== current && set !== stable).map((set): Resizes[number] => [set, 0]);
  if (yield* resize([...abandoned, ...nextSizes(rollout, stage, current, stable)])) return DONE;
  if (availableOf(current) < stage.next || (stable && sizeOf(stable) !== stage.stable)) return DONE;
  if (position === stages.length - 1) {
    if (stableRS === currentPodHash) return DONE;
    yield event(
      rollout,
      'RolloutComplete',
      `${referenceTo(rollout)} has rolled out: ${stage.next} of ${stage.next} available`,
    );
    return yield* setStatus(rollout, { stableRS: currentPodHash });
  }
  if (rollout.spec.paused) return DONE;
  if (stage.hold > 0 && reachedAt === undefined) return yield* setStatus(rollout, { reachedAt: now });
  const due = (reachedAt ?? now) + stage.hold;
  return now < due ? wakeAt(due) : yield* setStatus(rollout, { stage: position + 1, reachedAt: undefined });
}

/** Each run takes one step. Its own write, or its ReplicaSets' reaction, wakes it for the next. */
export const rolloutController: Reconciler = {
  name: 'Argo Rollouts',
  triggers: [
    onSelf('Rollout'),
    onControlled('ReplicaSet', 'Rollout'),
    on('Deployment', ({ before, after }, view) =>
      after && before?.spec !== after.spec
        ? view
            .list('Rollout', after.metadata.namespace)
            .filter(({ spec }) => spec.workloadRef?.name === after.metadata.name)
            .map(keyOf)
        : [],
    ),
  ],
  *reconcile(key, { view, now }): Writes<Outcome> {
    const rollout = view.get('Rollout', key);
    const template = rollout && resolvedTemplate(view, rollout);
    if (!rollout || !template) return DONE;
    const sets = view.controlledBy('ReplicaSet', rollout);
    const hash = revisionHash(rollout, template);
    const { templateHash, currentPodHash = hash } = rollout.status ?? {};
    if (!templateHash) return yield* setStatus(rollout, firstStatus(rollout, sets, hash));
    if (templateHash !== hash && !rollout.spec.paused)
      return yield* setStatus(rollout, { templateHash: hash, currentPodHash: hash, stage: 0, reachedAt: undefined });
    yield* retireDeployment(view, rollout, sets);
    const current = sets.find((set) => hashOf(set) === currentPodHash);
    if (current) return yield* advance(rollout, sets, current, now);
    yield* create(replicaSetFor(view, rollout, template, currentPodHash));
    return DONE;
  },
};
