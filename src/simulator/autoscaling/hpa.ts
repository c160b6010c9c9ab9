import { minBy } from '../../collections/lists.ts';
import { ownerIdentity } from '../../control/indexes.ts';
import { DONE, type Outcome, on, type Trigger, wakeAt } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import { podsOfWorkload } from '../../control/workloads.ts';
import { event, update, updateStatus, type Writes, warning } from '../../control/writes.ts';
import { type Kind, kindInfo } from '../../kube/kinds.ts';
import { identityOf, keyOf, referenceTo } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { milliValue } from '../../kube/quantity.ts';
import { formatTimestamp, nextTick, parseTimestamp } from '../../kube/time.ts';
import type { HorizontalPodAutoscaler, KubeObject, ScalingRules } from '../../kube/types/index.ts';
import { REPLICAS } from '../../workloads/common.ts';
import { WORKLOAD_KINDS } from '../../workloads/index.ts';
import { Slot } from '../memory.ts';
import { isServing, servingCount } from '../serving.ts';
import type { Controller, World } from '../world.ts';
import { LOADS } from './load.ts';
import { cpuMetrics, type Proposal, propose } from './replica-calculator.ts';
import { damped, type History, memorySpan } from './scaling-behaviour.ts';

type Scalable = KubeObject & { spec: { replicas?: number } };

/** A proposal, and all that it follows from: the target's status changes with its pods. */
interface Reading {
  readonly basis: readonly unknown[];
  readonly proposal: Proposal | undefined;
}

const SCALABLE_KINDS = WORKLOAD_KINDS.flatMap(({ kind, replicasField, parts }) =>
  replicasField === REPLICAS && !parts ? kind : [],
);

/** By the HPA's uid. */
const HISTORIES = new Slot<History>();
const SYNCED_AT = new Slot<number>();
const READINGS = new Slot<Reading>();

export function scaleTargetOf(view: View, autoscaler: HorizontalPodAutoscaler): Scalable | undefined {
  const { kind, name } = autoscaler.spec.scaleTargetRef;
  const apiVersion = kindInfo(kind)?.apiVersion;
  if (!apiVersion || !SCALABLE_KINDS.includes(kind)) return undefined;
  return view.find(ownerIdentity(autoscaler, { apiVersion, kind, name })) as Scalable | undefined;
}

function bounded({ spec }: HorizontalPodAutoscaler, replicas: number): number {
  return Math.max(spec.minReplicas ?? 1, Math.min(spec.maxReplicas, replicas));
}

/** What the metrics ask for, if there are any. */
function* recommend(world: World, autoscaler: HorizontalPodAutoscaler, target: Scalable): Writes<Proposal | undefined> {
  const pods = podsOfWorkload(world.view, identityOf(target)).filter(isActive);
  const serving = pods.filter((pod) => isServing(world, pod));
  if (serving.length === 0) return undefined;
  const others = serving.length === pods.length ? [] : pods.filter((pod) => !isServing(world, pod));
  const toleranceOf = (rules: ScalingRules | undefined): number =>
    rules?.tolerance === undefined || !world.view.platform.features.hpaTolerance
      ? world.settings.cluster.horizontalPodAutoscalerTolerance
      : milliValue(rules.tolerance) / 1000;
  const { scaleUp, scaleDown } = autoscaler.spec.behavior ?? {};
  const sample = {
    replicas: target.spec.replicas ?? 1,
    load: world.memory(LOADS).get(identityOf(target)) ?? 0,
    serving,
    starting: others.filter(({ status }) => status?.phase === 'Pending'),
    silent: others.filter(({ status }) => status?.phase !== 'Pending'),
    tolerance: { up: toleranceOf(scaleUp), down: toleranceOf(scaleDown) },
  };
  const proposals = cpuMetrics(autoscaler).map((metric) => propose(metric, sample));
  if (proposals.includes(undefined)) {
    const message = `${referenceTo(autoscaler)} cannot scale: a container of ${referenceTo(target)} has no CPU request`;
    yield warning(target, 'FailedGetResourceMetric', message);
  }
  return minBy(proposals, (proposal) => -(proposal?.replicas ?? -1));
}

/** Most syncs find the workload as it was, and need not visit its pods. */
function* read(world: World, autoscaler: HorizontalPodAutoscaler, target: Scalable): Writes<Proposal | undefined> {
  const { uid = '' } = autoscaler.metadata;
  const identity = identityOf(target);
  const basis = [autoscaler.spec, target, world.memory(LOADS).get(identity), servingCount(world, identity)];
  const last = world.memory(READINGS).get(uid);
  if (last?.basis.every((part, i) => part === basis[i])) return last.proposal;
  const proposal = yield* recommend(world, autoscaler, target);
  world.memory(READINGS).set(uid, { basis, proposal });
  return proposal;
}

function historyOf(world: World, { metadata, spec }: HorizontalPodAutoscaler, current: number): History {
  const { horizontalPodAutoscalerSyncPeriod: period, horizontalPodAutoscalerDownscaleStabilization: window } =
    world.settings.cluster;
  const firstSync = Math.max(world.start, parseTimestamp(metadata.creationTimestamp) ?? 0) + period;
  const known = world.memory(HISTORIES).get(metadata.uid ?? '');
  // The syncs that were skipped, since nothing changed, would have repeated the last recommendation.
  const recommendations = known?.recommendations.map((entry, i, all) =>
    i === all.length - 1 ? { ...entry, at: world.now - period } : entry,
  ) ?? [{ value: current, at: firstSync }];
  const matters = ({ at }: { at: number }): boolean => at > world.now - memorySpan(spec, window);
  return { recommendations: recommendations.filter(matters), changes: known?.changes.filter(matters) ?? [] };
}

/** Whether the HPA remembers nothing but this size, so that to recommend it again changes nothing. */
function isSteady(world: World, { metadata }: HorizontalPodAutoscaler, size: number): boolean {
  const known = world.memory(HISTORIES).get(metadata.uid ?? '');
  return known?.changes.length === 0 && known.recommendations.length === 1 && known.recommendations[0]?.value === size;
}

function* rescale(world: World, autoscaler: HorizontalPodAutoscaler, target: Scalable, to: Proposal): Writes<void> {
  const currentReplicas = target.spec.replicas;
  const desiredReplicas = to.replicas;
  const change = `${referenceTo(target)} from ${currentReplicas} to ${desiredReplicas}`;
  yield event(target, 'SuccessfulRescale', `its HPA scales ${change}: ${to.why}`);
  yield* update({ ...target, spec: { ...target.spec, replicas: desiredReplicas } });
  const status = { ...autoscaler.status, currentReplicas, desiredReplicas, lastScaleTime: formatTimestamp(world.now) };
  yield* updateStatus({ ...autoscaler, status });
}

/** Follows the metrics. True while the history could still change the answer. */
function* follow(world: World, autoscaler: HorizontalPodAutoscaler, target: Scalable): Writes<boolean> {
  const { now } = world;
  const { spec, metadata } = autoscaler;
  const current = target.spec.replicas ?? 1;
  const proposal = yield* read(world, autoscaler, target);
  if (!proposal || (proposal.replicas === current && isSteady(world, autoscaler, current))) return false;
  const past = historyOf(world, autoscaler, current);
  const earlier = past.recommendations.filter(({ value }) => value !== proposal.replicas);
  const recommendations = [...earlier, { value: proposal.replicas, at: now }];
  const window = world.settings.cluster.horizontalPodAutoscalerDownscaleStabilization;
  const replicas = bounded(autoscaler, damped(spec, current, { ...past, recommendations }, now, window));
  const changes = replicas === current ? past.changes : [...past.changes, { value: replicas - current, at: now }];
  world.memory(HISTORIES).set(metadata.uid ?? '', { recommendations, changes });
  const isCapped = replicas === spec.maxReplicas && proposal.replicas > replicas;
  const why = isCapped ? `${proposal.why}; it would take ${proposal.replicas}, but this is its maximum` : proposal.why;
  if (replicas !== current) yield* rescale(world, autoscaler, target, { replicas, why });
  return replicas !== bounded(autoscaler, proposal.replicas) && earlier.length + changes.length > 0;
}

function onResized(kind: string): Trigger {
  return on(kind as Kind, ({ key, before, after }, view) =>
    (before as Scalable | undefined)?.spec.replicas === (after as Scalable | undefined)?.spec.replicas
      ? []
      : view.lookup('HorizontalPodAutoscaler', 'target', `${kind}:${key}`).map(keyOf),
  );
}

/** With no load it has no metrics, and only keeps its target within bounds. */
export const hpaController: Controller = {
  name: 'HorizontalPodAutoscaler',
  triggers: [
    on('HorizontalPodAutoscaler', ({ key, before, after }) => (before?.spec === after?.spec ? [] : [key])),
    ...SCALABLE_KINDS.map(onResized),
  ],
  *reconcile(key, world): Writes<Outcome> {
    const autoscaler = world.view.get('HorizontalPodAutoscaler', key);
    const target = autoscaler && scaleTargetOf(world.view, autoscaler);
    // A target at zero has been switched off, and is left alone.
    if (!autoscaler || !target?.spec.replicas) return DONE;
    const { replicas } = target.spec;
    const { now } = world;
    const { uid = '', creationTimestamp } = autoscaler.metadata;
    const allowed = bounded(autoscaler, replicas);
    if (allowed === replicas && !world.memory(LOADS).has(identityOf(target))) return DONE;
    const period = world.settings.cluster.horizontalPodAutoscalerSyncPeriod;
    const syncedAt = world.memory(SYNCED_AT).get(uid) ?? parseTimestamp(creationTimestamp) ?? world.start;
    if (now % period !== 0 || now === syncedAt) return wakeAt(nextTick(now, period));
    world.memory(SYNCED_AT).set(uid, now);
    if (allowed !== replicas) {
      const why = `that is its ${allowed > replicas ? 'minimum' : 'maximum'}`;
      yield* rescale(world, autoscaler, target, { replicas: allowed, why });
      return DONE;
    }
    return (yield* follow(world, autoscaler, target)) ? wakeAt(now + period) : { next: 'poll', every: period };
  },
};
