import { counted } from '../../collections/words.ts';
import { budgetStatus } from '../../control/budgets.ts';
import { autoscalerOf } from '../../control/workloads.ts';
import type { Edit } from '../../kube/edits.ts';
import { valueAt } from '../../kube/json.ts';
import { shareOf } from '../../kube/quantity.ts';
import { needOf } from '../../simulator/availability.ts';
import { servingCount } from '../../simulator/serving.ts';
import { isReplicated, workloadKind } from '../../workloads/index.ts';
import { CUSTOM_RESOURCES } from '../../workloads/kinds.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { blockingBudgets } from './budget-limits.ts';

/** More than this many pods on top are no cure for a budget. */
const MOST_EXTRA = 10;
const PRICE_OF_A_POD = 0.5;
const setting = 'replicas';

/** Sets the count wherever it is decided: on the workload, or on its autoscaler. */
function scaled(symptom: Symptom, replicas: number): Edit[] {
  const { written, view, observation } = symptom;
  const kind = workloadKind(written);
  if (!written || !kind?.scale) return [];
  const own = symptom.change(written, kind.scale(written, replicas));
  const autoscaler = autoscalerOf(view, observation.subject);
  if (!autoscaler) return own;
  return [
    ...symptom.setOn(
      autoscaler,
      [['spec', 'minReplicas'], replicas],
      [['spec', 'maxReplicas'], Math.max(replicas, autoscaler.spec.maxReplicas)],
    ),
    ...(kind.replicasField && valueAt(written, kind.replicasField) === undefined ? [] : own),
  ];
}

/** The fewest replicas of which the blocking budget can spare one. */
function enoughForBudget(symptom: Symptom): number | undefined {
  const [budget] = blockingBudgets(symptom);
  const minAvailable = budget?.spec.minAvailable;
  if (!budget || minAvailable === undefined || symptom.trouble) return undefined;
  const { expectedPods } = budgetStatus(symptom.observation.trial.before.view, budget);
  for (let extra = 1; extra <= MOST_EXTRA; extra++) {
    if (shareOf(minAvailable, expectedPods + extra, 'up') < expectedPods + extra) return symptom.replicas + extra;
  }
  return undefined;
}

/** Volumes that are each pod's own, or that it only reads. */
const PRIVATE_VOLUMES = ['name', 'emptyDir', 'ephemeral', 'configMap', 'secret', 'projected', 'downwardAPI', 'image'];

/** An operator that gives each instance its own disk also knows how to make them one system. */
function isReplicatedByOperator({ written }: Symptom): boolean {
  const kind = workloadKind(written);
  return Boolean(kind?.isStateful && CUSTOM_RESOURCES.has(kind.kind));
}

/** State, a lasting volume or Recreate suggests a program that must run alone. */
export function mayBeSingleton(symptom: Symptom): boolean {
  const { workload, kind, spec, replicas } = symptom;
  if (replicas > 1 || isReplicatedByOperator(symptom)) return false;
  const recreates = workload !== undefined && kind?.rollout?.strategy(workload) === 'recreate';
  const keepsData = spec.volumes?.some((volume) => Object.keys(volume).some((key) => !PRIVATE_VOLUMES.includes(key)));
  return Boolean(recreates || kind?.isStateful || keepsData);
}

export function* moreReplicas(symptom: Symptom): Iterable<Proposal> {
  const { observation, replicas: current } = symptom;
  if (!isReplicated(observation.subject)) return;
  // A lone replica has no spare, and neither has a quorum of two.
  const hasNoSpare = symptom.isOutage && needOf(observation.trial.before, observation.subject).count >= current;
  const replicas = hasNoSpare
    ? current + 1
    : symptom.is('drain-blocked', 'scale-down-blocked')
      ? enoughForBudget(symptom)
      : undefined;
  if (replicas === undefined) return;
  const base = mayBeSingleton(symptom) ? PRICE.drastic : symptom.is('rollout-outage') ? PRICE.outlay : PRICE.tuning;
  const scales = autoscalerOf(symptom.view, observation.subject) !== undefined;
  yield {
    title: `run ${scales ? 'at least ' : ''}${replicas} replicas`,
    price: base + (replicas - current) * PRICE_OF_A_POD,
    edits: scaled(symptom, replicas),
    tradeOff:
      current === 1 && !scales && !isReplicatedByOperator(symptom)
        ? 'The program must be able to run twice.'
        : undefined,
    setting,
  };
}

export function* fewerReplicas(symptom: Symptom): Iterable<Proposal> {
  const { subject } = symptom.observation;
  const replicas = servingCount(symptom.world, subject);
  if (!symptom.is('unschedulable') || !isReplicated(subject) || replicas === 0 || replicas >= symptom.replicas) return;
  yield {
    title: `run only the ${counted(replicas, 'replica')} that there is room for`,
    price: PRICE.sacrifice,
    edits: scaled(symptom, replicas),
    tradeOff: `That is ${symptom.replicas - replicas} fewer than it asks for.`,
    setting,
  };
}
