import { listed } from '../../collections/words.ts';
import { autoscalerOf } from '../../control/workloads.ts';
import { allPodsOf } from '../../drills/observing/trouble.ts';
import { keyFor } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { wantedReplicas } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const EXCEEDED = /exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited/;

function amountsIn(list: string): Map<string, number> {
  const pairs = list.split(',').map((pair) => pair.split('='));
  return new Map(pairs.map(([name = '', quantity = '']) => [name, amountOf(resourceOf(name), quantity)]));
}

function resourceOf(name: string): string {
  return name.replace(/^(requests|limits)\./, '');
}

/** How many of the subject's pods the quota has yet to admit. */
function podsRefused(symptom: Symptom): number {
  const { subject } = symptom.observation;
  const wanted = symptom.is('scale-up-stuck')
    ? autoscalerOf(symptom.view, subject)?.spec.maxReplicas
    : wantedReplicas(symptom.workload);
  return Math.max(1, (wanted ?? 1) - allPodsOf(symptom.world, subject).filter(isActive).length);
}

/** Raises a quota by what the refused pods ask for, and on a first deploy by one pod more, for a rollout. */
export function* moreQuota(symptom: Symptom): Iterable<Proposal> {
  const { trouble, workload, view } = symptom;
  const [, name = '', requested = '', used = ''] =
    (trouble?.kind === 'not-created' && EXCEEDED.exec(trouble.message)) || [];
  const quota = view.get('ResourceQuota', keyFor(workload?.metadata.namespace, name));
  if (!quota) return;
  const surges = workload && symptom.kind?.role === 'replicated' && symptom.kind.rollout?.limits(workload).surge;
  const pods = podsRefused(symptom) + (symptom.is('unschedulable') && surges ? 1 : 0);
  const limits = [...amountsIn(requested)].map(([key, amount]) => {
    const total = (amountsIn(used).get(key) ?? 0) + amount * pods;
    return { key, value: formatAmount(resourceOf(key), total) };
  });
  yield {
    title: `raise the quota ${name} to ${listed(limits.map(({ key, value }) => `${key}=${value}`))}`,
    // It is seldom the author's to change.
    price: PRICE.loosening,
    edits: symptom.setOn(quota, ...limits.map(({ key, value }) => [['spec', 'hard', key], value] as const)),
    tradeOff: 'Everything in the namespace may then use that much.',
  };
}
