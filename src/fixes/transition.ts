import { compareText, memoize, unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { podsOfWorkload } from '../control/workloads.ts';
import { nameOf, subjectOf, targetOf } from '../drills/observing/subjects.ts';
import { troublesOf } from '../drills/observing/trouble.ts';
import type { Action, Stage, Trial } from '../drills/staging/stage.ts';
import type { Identity } from '../kube/identity.ts';
import { isEqual } from '../kube/json.ts';
import { isKind, STOWAGE_API_VERSION } from '../kube/kinds.ts';
import { mergePatchBetween } from '../kube/merge-patch.ts';
import { controllerOf, identityOf, keyFor, referenceTo } from '../kube/objects.ts';
import { claimNamesOf, isActive, isReady } from '../kube/pods.ts';
import { formatDuration } from '../kube/time.ts';
import type { KubeObject, Pod } from '../kube/types/index.ts';
import { REPELLED_BY_EXISTING } from '../scheduler/plugins/inter-pod-affinity.ts';
import { CREATE_FAILURES } from '../simulator/controllers/pod-control.ts';
import { keepsRevisions, type Revisioned, revisionsOf } from '../simulator/controllers/revisions.ts';
import { hookOf } from '../simulator/hooks/annotations.ts';
import { REFUSED_CHANGES } from '../simulator/loading/refusals.ts';
import type { World } from '../simulator/world.ts';
import { changedImmutableField } from '../workloads/immutable.ts';
import { partsOf, podsOf, podTemplateOf, workloadKind } from '../workloads/index.ts';
import type { RevisedObject } from './draft.ts';
import { onlookerOf } from './onlooker.ts';
import type { ManualStep } from './proposal.ts';

/** The way from the unfixed workloads as they run to the fixed ones. */
export interface Transition {
  readonly stage: Stage;
  /** One for the edits, and one for each thing that is done by hand. */
  readonly trials: readonly Trial[];
  /** What must be done by hand, or waited for. */
  readonly steps: readonly string[];
  /** The identities of the workloads that lose a pod to preemption. */
  readonly preempted: readonly Identity[];
  /** Those that are deleted by hand, or have a pod that is. */
  readonly deleted: readonly Identity[];
}

function immutableField({ before, after }: RevisedObject): string | undefined {
  return before && changedImmutableField(before, after)?.join('.');
}

export function changesPods({ before, after }: RevisedObject): boolean {
  return before !== undefined && !isEqual(podTemplateOf(before), podTemplateOf(after));
}

export function applying(object: KubeObject): Action {
  return { apply: { ...object, metadata: { ...object.metadata } } };
}

function actionFor(revision: RevisedObject): Action {
  const { before, after, onlyInCluster } = revision;
  if (!before || !onlyInCluster || immutableField(revision)) return applying(after);
  const { target, namespace } = targetOf(after);
  return { patch: { target, merge: mergePatchBetween(before, after) }, namespace };
}

function deletion(object: KubeObject): Action {
  const { target, namespace } = targetOf(object);
  return { delete: target, namespace };
}

/** A StatefulSet leaves its claims behind, and its successor would wait for the same ones. */
function unboundClaimsOf({ view }: World, identity: Identity): KubeObject[] {
  return (workloadKind(identity)?.isStateful ? podsOfWorkload(view, identity) : [])
    .flatMap((pod) =>
      claimNamesOf(pod)
        .filter((name) => name.endsWith(`-${pod.metadata.name}`))
        .map((name) => keyFor(pod.metadata.namespace, name)),
    )
    .flatMap((key) => view.get('PersistentVolumeClaim', key) ?? [])
    .filter(({ spec }) => !spec.volumeName);
}

/** What cannot be restarted makes its pods anew when they are deleted. */
function restart(log: StepLog, identity: Identity): void {
  const { view } = log.stage.world;
  const workload = view.find(identity);
  if (!workload || controllerOf(workload) || !workloadKind(workload)?.rollout) {
    for (const pod of podsOfWorkload(view, identity).filter(isActive)) log.delete([pod]);
    return;
  }
  const { target, namespace } = targetOf(workload);
  log.take([{ restart: target, namespace }]);
}

/** The same run with our operator installed, and with nothing to enforce yet. */
const withOperator = memoize((stage: Stage): Stage => {
  const policy = { apiVersion: STOWAGE_API_VERSION, kind: 'PlacementPolicy', metadata: { name: 'to-come' } };
  return stage.redeploy({ ...stage.plan, later: [policy] });
});

/** Takes the steps one after another, and notes what a person would notice on the way. */
class StepLog {
  readonly trials: Trial[] = [];
  readonly steps: string[] = [];
  readonly preempted: Identity[] = [];
  readonly deleted: Identity[] = [];

  constructor(
    public stage: Stage,
    private readonly changed: readonly KubeObject[],
  ) {}

  take(actions: readonly Action[]): void {
    if (actions.length === 0) return;
    this.stage = this.stage.after(actions, this.changed, { observe: onlookerOf });
    const { arrival } = this.stage;
    const { preempted, hasPaused } = onlookerOf(arrival.world);
    const retry = formatDuration(arrival.world.settings.cluster.podMaxInUnschedulablePodsDuration);
    if (hasPaused)
      this.steps.push(
        `Expect a pause: nothing tells the scheduler that the new pod now fits, so it stays Pending until the retry after ${retry}.`,
      );
    this.preempted.push(...preempted);
    this.trials.push(arrival);
  }

  delete(objects: readonly KubeObject[], step?: string): void {
    if (step && objects.length > 0) this.steps.push(step);
    const { view } = this.stage.world;
    for (const object of objects)
      this.deleted.push(isKind(object, 'Pod') ? subjectOf(view, object) : identityOf(object));
    this.take(objects.map(deletion));
  }
}

/** A StatefulSet's or DaemonSet's pods of earlier templates, the highest ordinal first. */
function outdatedPods(world: World, owner: Revisioned): Pod[] {
  const { isLatest } = revisionsOf(world, owner);
  return world.view
    .controlledBy('Pod', owner)
    .filter((pod) => isActive(pod) && !isLatest(pod))
    .sort((a, b) => b.metadata.name.length - a.metadata.name.length || compareText(b.metadata.name, a.metadata.name));
}

/** An old pod whose own anti-affinity keeps out a new one, which the set waits for before it replaces any other. */
function repellingPod(world: World, set: Revisioned): Pod | undefined {
  const [trouble] = troublesOf(world, identityOf(set));
  const verdicts = trouble?.kind === 'no-room' ? world.cluster.explain(trouble.pod).nodes : [];
  const inTheWay = verdicts.flatMap(({ obstacles }) =>
    obstacles.every(({ reason }) => reason === REPELLED_BY_EXISTING) ? obstacles.flatMap(({ pods = [] }) => pods) : [],
  );
  return outdatedPods(world, set).find((pod) => inTheWay.includes(pod));
}

/** Deletes the pods that a StatefulSet or DaemonSet will not replace by itself. */
function replaceOutdatedPods(log: StepLog, identity: Identity): void {
  const owner = log.stage.world.view.find(identity);
  if (!owner || !keepsRevisions(owner)) return;
  const outdated = outdatedPods(log.stage.world, owner);
  if (workloadKind(owner)?.rollout?.strategy(owner) === 'on-delete') {
    const step = `Then delete the pods of ${nameOf(identity)} one at a time: with OnDelete, nothing else replaces them.`;
    for (const pod of outdated) log.delete([pod], step);
  } else if (workloadKind(owner)?.isStateful) {
    const stuck = outdated.filter((pod) => !isReady(pod));
    const names = listed(stuck.map(referenceTo));
    log.delete(
      stuck,
      `If it is running, then delete ${names}: a StatefulSet does not update past a pod that is not Ready.`,
    );
    const repelling = repellingPod(log.stage.world, owner);
    if (repelling)
      log.delete([repelling], `Then delete ${referenceTo(repelling)}: its old rule keeps the new pod out.`);
  }
}

/** Applies the revisions over the workloads as they run in `start`, doing by hand what Kubernetes will not do. */
export function transition(
  start: Stage,
  revisions: readonly RevisedObject[],
  manual: readonly ManualStep[],
): Transition {
  const needsOperator = revisions.some(({ after }) => after.kind === 'PlacementPolicy' || after.kind === 'Headroom');
  // Applying the files again also tries what a quota refused the last time.
  const refused = start.plan.atStart.filter(
    (object) =>
      start.world.memory(CREATE_FAILURES).has(identityOf(object)) &&
      !start.world.view.current(object) &&
      !revisions.some(({ identity }) => identity === identityOf(object)),
  );
  const log = new StepLog(needsOperator && !start.world.wiring.webhook ? withOperator(start) : start, [
    ...revisions.map(({ after }) => after),
    ...refused,
  ]);
  for (const revision of revisions.filter(({ identity }) => start.world.view.find(identity))) {
    const field = immutableField(revision);
    // Where the manifest was refused, the cluster still has an older object, and applying the edit shows if that takes it.
    if (!field || start.world.memory(REFUSED_CHANGES).has(revision.identity)) continue;
    const claims = unboundClaimsOf(start.world, revision.identity);
    const also = claims.length > 0 ? `, with ${listed(claims.map(referenceTo))}` : '';
    const step = `If ${nameOf(revision.identity)} exists, delete it first${also}: its ${field} cannot be changed.`;
    // Helm and Argo CD delete a hook themselves before they run it again.
    log.delete([revision.after, ...claims], hookOf(revision.after) ? undefined : step);
  }
  log.steps.push(
    ...revisions.flatMap(
      ({ before, after }) => (before && workloadKind(after)?.prerequisites?.(start.world.view, before, after)) ?? [],
    ),
  );
  log.steps.push(...manual.flatMap(({ text }) => text ?? []));
  log.take([...revisions.map(actionFor), ...refused.map(applying), ...manual.flatMap(({ actions = [] }) => actions)]);
  const restarted = manual.flatMap(({ restarts }) => restarts ?? []);
  for (const identity of unique(restarted)) restart(log, identity);
  const { view } = log.stage.world;
  const rolled = [...revisions.filter(changesPods).map(({ identity }) => identity), ...restarted];
  // The StatefulSet of an operator gets stuck as any other does.
  for (const part of rolled.flatMap((identity) => view.find(identity) ?? []).flatMap((each) => partsOf(view, each)))
    replaceOutdatedPods(log, identityOf(part));
  return {
    stage: log.stage,
    trials: log.trials,
    steps: unique(log.steps),
    preempted: unique(log.preempted),
    deleted: unique(log.deleted),
  };
}

/**
 * The first deploy in which the edited workloads arrive after all others, got by taking them away and applying them anew.
 * Undefined if something else is edited, or if they would leave a claim behind.
 */
export function arrivingLast(start: Stage, revisions: readonly RevisedObject[]): Stage | undefined {
  const { view } = start.world;
  const leavesNothing = ({ identity, after, onlyInCluster }: RevisedObject): boolean =>
    !onlyInCluster &&
    podTemplateOf(after) !== undefined &&
    view.find(identity) !== undefined &&
    podsOf(view, view.find(identity) as KubeObject).every((pod) => claimNamesOf(pod).length === 0);
  if (!revisions.every(leavesNothing)) return undefined;
  const workloads = revisions.map(({ after }) => after);
  return start.after(workloads.map(deletion), []).after(workloads.map(applying), workloads);
}
