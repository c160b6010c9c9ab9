import { sumOf } from '../../collections/lists.ts';
import { DONE, type Outcome, on, onControlled, onPodsOf, RETRY, wakeAt } from '../../control/reconciler.ts';
import { findController } from '../../control/workloads.ts';
import { event, update, updateStatus, type Writes, warning } from '../../control/writes.ts';
import {
  controllerOf,
  controllerReference,
  findCondition,
  identityOf,
  keyFor,
  namespaceOf,
  withCondition,
} from '../../kube/objects.ts';
import { isFinished, TEMPLATE_HASH_LABEL } from '../../kube/pods.ts';
import { selects } from '../../kube/selectors.ts';
import { formatDuration, formatTimestamp, parseTimestamp, SECOND } from '../../kube/time.ts';
import type { Condition, Deployment, PodTemplate, ReplicaSet } from '../../kube/types/index.ts';
import { generationsOf } from '../../workloads/deployment/generations.ts';
import {
  availableOf,
  type Generations,
  type Resizes,
  rollingStep,
  rolloutLimits,
  scalingStep,
  sizeOf,
} from '../../workloads/deployment/plan.ts';
import type { Controller, World } from '../world.ts';
import { adopt, CREATE_FAILURES, createFor } from './pod-control.ts';
import { templateHash } from './template-hash.ts';

const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
/** The API's way to say "no deadline". */
const NO_DEADLINE = 2 ** 31 - 1;

/** The deployment's ReplicaSet for a template, with no replicas yet. */
export function replicaSetFor(deployment: Deployment, template: PodTemplate, hash: string): ReplicaSet {
  const { selector, minReadySeconds } = deployment.spec;
  const labels = { ...template.metadata?.labels, [TEMPLATE_HASH_LABEL]: hash };
  const { name, namespace } = deployment.metadata;
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: { name: `${name}-${hash}`, namespace, labels, ownerReferences: [controllerReference(deployment)] },
    spec: {
      replicas: 0,
      minReadySeconds,
      selector: { ...selector, matchLabels: { ...selector.matchLabels, [TEMPLATE_HASH_LABEL]: hash } },
      template: { metadata: { ...template.metadata, labels }, spec: template.spec },
    },
  };
}

/** True if anything changed. */
function* resize(deployment: Deployment, resizes: Resizes): Writes<boolean> {
  const desired = String(deployment.spec.replicas ?? 1);
  let changed = false;
  for (const [replicaSet, replicas] of resizes) {
    const { metadata, spec } = replicaSet;
    if (
      replicas === sizeOf(replicaSet) &&
      (replicas === 0 || (metadata.annotations?.[DESIRED_REPLICAS] ?? desired) === desired)
    )
      continue;
    const annotations = { ...metadata.annotations, [DESIRED_REPLICAS]: desired };
    const { minReadySeconds } = deployment.spec;
    yield* update({
      ...replicaSet,
      metadata: { ...metadata, annotations },
      spec: { ...spec, replicas, minReadySeconds },
    });
    changed = true;
  }
  return changed;
}

/** Takes the next step, if there is one. The ReplicaSets' reaction wakes the controller for the one after. */
function* advance(world: World, deployment: Deployment, generations: Generations): Writes<boolean> {
  const { view, now } = world;
  const { current, old } = generations;
  const { replicas = 1, paused, strategy, template } = deployment.spec;
  const rescaled = [...old, current].some(
    (replicaSet) =>
      replicaSet &&
      sizeOf(replicaSet) > 0 &&
      Number(replicaSet.metadata.annotations?.[DESIRED_REPLICAS] ?? replicas) !== replicas,
  );
  if (paused || rescaled) return yield* resize(deployment, scalingStep(deployment, generations));
  const recreates = strategy?.type === 'Recreate';
  if (recreates) {
    if (
      yield* resize(
        deployment,
        old.map((replicaSet) => [replicaSet, 0]),
      )
    )
      return true;
    if (old.some((replicaSet) => !view.controlledBy('Pod', replicaSet).every(isFinished))) return false;
  }
  if (current)
    return yield* resize(deployment, recreates ? [[current, replicas]] : rollingStep(deployment, current, old));
  const hash = templateHash(template, old.length);
  if (!(yield* createFor(world, deployment, replicaSetFor(deployment, template, hash))).ok) return false;
  // This starts the clock of the progress deadline, even if no old pod is left to tell a rollout by.
  const started = {
    type: 'Progressing',
    status: 'True',
    reason: 'NewReplicaSetCreated',
    lastUpdateTime: formatTimestamp(now),
  };
  const conditions = withCondition(deployment.status?.conditions, started);
  yield* updateStatus({ ...deployment, status: { ...deployment.status, conditions } });
  return true;
}

type Counts = Required<
  Pick<NonNullable<Deployment['status']>, 'replicas' | 'updatedReplicas' | 'readyReplicas' | 'availableReplicas'>
>;

function countsOf({ current, old }: Generations): Counts {
  const all = current ? [current, ...old] : old;
  return {
    replicas: sumOf(all, ({ status }) => status?.replicas ?? 0),
    updatedReplicas: current?.status?.replicas ?? 0,
    readyReplicas: sumOf(all, ({ status }) => status?.readyReplicas ?? 0),
    availableReplicas: sumOf(all, availableOf),
  };
}

function hasProgressed({ status = {} }: Deployment, counts: Counts): boolean {
  const { replicas = 0, updatedReplicas = 0, readyReplicas = 0, availableReplicas = 0 } = status;
  return (
    counts.updatedReplicas > updatedReplicas ||
    counts.replicas - counts.updatedReplicas < replicas - updatedReplicas ||
    counts.readyReplicas > readyReplicas ||
    counts.availableReplicas > availableReplicas
  );
}

function deadlineOf({ spec: { progressDeadlineSeconds = 600 } }: Deployment, progress: Condition): number {
  const waiting =
    progress.status === 'True' &&
    progress.reason !== 'NewReplicaSetAvailable' &&
    progressDeadlineSeconds !== NO_DEADLINE;
  return waiting
    ? (parseTimestamp(progress.lastUpdateTime) ?? 0) + progressDeadlineSeconds * SECOND
    : Number.POSITIVE_INFINITY;
}

function progressOf(deployment: Deployment, counts: Counts, now: number): Condition {
  const known = findCondition(deployment, 'Progressing');
  const condition = (status: string, reason: string): Condition => ({
    type: 'Progressing',
    status,
    reason,
    lastUpdateTime: formatTimestamp(now),
  });
  const wanted = deployment.spec.replicas ?? 1;
  if (deployment.spec.paused)
    return known?.status === 'Unknown' || known?.status === 'False' ? known : condition('Unknown', 'DeploymentPaused');
  // A finished rollout stays finished while pods come and go.
  if (known?.reason === 'NewReplicaSetAvailable' && counts.replicas === counts.updatedReplicas) return known;
  if (counts.updatedReplicas === wanted && counts.replicas === wanted && counts.availableReplicas === wanted)
    return condition('True', 'NewReplicaSetAvailable');
  const starts = !known || known.status === 'Unknown' || known.reason === 'NewReplicaSetAvailable';
  if (starts || hasProgressed(deployment, counts)) return condition('True', 'ReplicaSetUpdated');
  return deadlineOf(deployment, known) <= now ? condition('False', 'ProgressDeadlineExceeded') : known;
}

function* reportStatus({ now }: World, deployment: Deployment, generations: Generations): Writes<Outcome> {
  const counts = countsOf(generations);
  const progress = progressOf(deployment, counts, now);
  const { replicas = 1, progressDeadlineSeconds = 600 } = deployment.spec;
  const enough = counts.availableReplicas >= replicas - rolloutLimits(deployment).unavailable;
  const available = { type: 'Available', status: enough ? 'True' : 'False' };
  if (progress.reason !== findCondition(deployment, 'Progressing')?.reason) {
    const { name } = deployment.metadata;
    if (progress.reason === 'NewReplicaSetAvailable')
      yield event(deployment, 'RolloutComplete', `${name} has rolled out: ${replicas} of ${replicas} available`);
    if (progress.status === 'False') {
      const state = `${generations.current ? availableOf(generations.current) : 0} of ${replicas} new pods are available`;
      yield warning(
        deployment,
        'ProgressDeadlineExceeded',
        `${name} has made no progress for ${formatDuration(progressDeadlineSeconds * SECOND)}, its deadline; ${state}`,
      );
    }
  }
  yield* updateStatus({
    ...deployment,
    status: { observedGeneration: deployment.metadata.generation, ...counts, conditions: [available, progress] },
  });
  return wakeAt(deadlineOf(deployment, progress));
}

export const deploymentController: Controller = {
  name: 'Deployment',
  triggers: [
    on('Deployment', ({ key, before, after }) => (before?.spec === after?.spec ? [] : [key])),
    onControlled('ReplicaSet', 'Deployment'),
    // Recreate waits for old pods to be gone, which no ReplicaSet's status shows.
    onPodsOf('ReplicaSet', ({ before, after }, view) => {
      const replicaSet =
        before && (!after || isFinished(after)) ? (findController(view, before) as ReplicaSet | undefined) : undefined;
      const owner =
        replicaSet?.kind === 'ReplicaSet' && sizeOf(replicaSet) === 0 ? controllerOf(replicaSet) : undefined;
      return owner?.kind === 'Deployment' ? [keyFor(before?.metadata.namespace, owner.name)] : [];
    }),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const { view } = world;
    const deployment = view.get('Deployment', key);
    if (!deployment) return DONE;
    if (!deployment.status) {
      const orphans = view
        .lookup('ReplicaSet', 'owner', '')
        .filter(({ metadata }) => metadata.namespace === namespaceOf(deployment));
      yield* adopt(
        deployment,
        orphans.filter(({ metadata }) => selects(deployment.spec.selector, metadata.labels)),
      );
    }
    const generations = generationsOf(view, deployment);
    if (yield* advance(world, deployment, generations)) return DONE;
    const outcome = yield* reportStatus(world, deployment, generations);
    if (generations.current) world.memory(CREATE_FAILURES).delete(identityOf(deployment));
    return outcome === DONE && world.memory(CREATE_FAILURES).has(identityOf(deployment)) ? RETRY : outcome;
  },
};
