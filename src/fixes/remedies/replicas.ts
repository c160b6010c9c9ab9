import { counted } from '../../collections/words.ts';
import { budgetStatus } from '../../control/budgets.ts';
import { autoscalerOf } from '../../control/workloads.ts';
import { isService } from '../../drills/subjects.ts';
import type { Edit } from '../../kube/edits.ts';
import { valueAt } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { claimNamesOf } from '../../kube/pods.ts';
import { shareOf } from '../../kube/quantity.ts';
import { servingCount } from '../../simulator/serving.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { blockingBudgets } from './budget-limits.ts';

const REPLICAS = ['spec', 'replicas'];
const KNATIVE_MINIMUM = ['metadata', 'annotations', 'autoscaling.knative.dev/min-scale'];
/** More than this many pods on top are no cure for a budget. */
const MOST_EXTRA = 10;
const PRICE_OF_A_POD = 0.5;
const setting = 'replicas';

/** Sets the count wherever it is decided: on the workload, on its autoscaler, or for Knative. */
function scaled(symptom: Symptom, replicas: number): Edit[] {
  const { written, view, observation } = symptom;
  if (!written) return [];
  if (isKind(written, 'KnativeService')) return symptom.setOnPods(KNATIVE_MINIMUM, String(replicas));
  const autoscaler = autoscalerOf(view, observation.subject);
  if (!autoscaler) return symptom.setOn(written, [REPLICAS, replicas]);
  return [
    ...symptom.setOn(
      autoscaler,
      [['spec', 'minReplicas'], replicas],
      [['spec', 'maxReplicas'], Math.max(replicas, autoscaler.spec.maxReplicas)],
    ),
    ...(valueAt(written, REPLICAS) === undefined ? [] : symptom.setOn(written, [REPLICAS, replicas])),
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

/** State, a disk or Recreate suggests a program that must run alone. */
export function mayBeSingleton({ workload, pod, replicas }: Symptom): boolean {
  if (replicas > 1) return false;
  const recreates = valueAt(workload, ['spec', 'strategy', 'type']) === 'Recreate';
  return recreates || workload?.kind === 'StatefulSet' || (pod !== undefined && claimNamesOf(pod).length > 0);
}

export function* moreReplicas(symptom: Symptom): Iterable<Proposal> {
  const { observation, replicas: current } = symptom;
  if (!isService(observation.subject)) return;
  const alone = observation.rule.endsWith('-outage') && current === 1;
  const replicas = alone ? 2 : symptom.is('drain-blocked', 'scale-down-blocked') ? enoughForBudget(symptom) : undefined;
  if (replicas === undefined) return;
  const base = mayBeSingleton(symptom) ? PRICE.drastic : symptom.is('rollout-outage') ? PRICE.outlay : PRICE.tuning;
  const scales = autoscalerOf(symptom.view, observation.subject) !== undefined;
  yield {
    title: `run ${scales ? 'at least ' : ''}${replicas} replicas`,
    price: base + (replicas - current) * PRICE_OF_A_POD,
    edits: scaled(symptom, replicas),
    tradeOff: current === 1 && !scales ? 'The program must be able to run twice.' : undefined,
    setting,
  };
}

export function* fewerReplicas(symptom: Symptom): Iterable<Proposal> {
  const { subject } = symptom.observation;
  const replicas = servingCount(symptom.world, subject);
  if (!symptom.is('unschedulable') || !isService(subject) || replicas === 0 || replicas >= symptom.replicas) return;
  yield {
    title: `run only the ${counted(replicas, 'replica')} that there is room for`,
    price: PRICE.sacrifice,
    edits: scaled(symptom, replicas),
    tradeOff: `That is ${symptom.replicas - replicas} fewer than it asks for.`,
    setting,
  };
}
