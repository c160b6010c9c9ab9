import { listed } from '../../collections/words.ts';
import { autoscalerOf } from '../../control/workloads.ts';
import type { Refusal } from '../../control/writes.ts';
import { allPodsOf } from '../../drills/observing/trouble.ts';
import { identityFor } from '../../kube/identity.ts';
import { keyFor } from '../../kube/objects.ts';
import { claimNamesOf, isActive } from '../../kube/pods.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { CREATE_FAILURES } from '../../simulator/controllers/pod-control.ts';
import { wantedReplicas } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

function resourceOf(name: string): string {
  return name.replace(/^(.*\/)?(requests|limits)\./, '');
}

/** How many of the subject's pods the quota has yet to admit. */
function podsRefused(symptom: Symptom): number {
  const { subject } = symptom.observation;
  const wanted = symptom.is('scale-up-stuck')
    ? autoscalerOf(symptom.view, subject)?.spec.maxReplicas
    : wantedReplicas(symptom.workload);
  return Math.max(1, (wanted ?? 1) - allPodsOf(symptom.world, subject).filter(isActive).length);
}

/** Why the API server refused a claim that the stuck pod needs, if it did. */
function refusalOfClaim({ trouble, world }: Symptom): Refusal | undefined {
  const pod = trouble?.pod;
  const keys = pod ? claimNamesOf(pod).map((name) => keyFor(pod.metadata.namespace, name)) : [];
  return keys.map((key) => world.memory(CREATE_FAILURES).get(identityFor('PersistentVolumeClaim', key))).find(Boolean);
}

/** Raises a quota by what the refused pods ask for, and on a first deploy by one pod more, for a rollout. */
export function* moreQuota(symptom: Symptom): Iterable<Proposal> {
  const { workload, view } = symptom;
  const claim = refusalOfClaim(symptom);
  const cause = (symptom.trouble?.kind === 'not-created' ? symptom.trouble.refusal : claim)?.cause;
  if (cause?.kind !== 'exceeded-quota') return;
  const name = cause.quota;
  const quota = view.get('ResourceQuota', keyFor(workload?.metadata.namespace, name));
  if (!quota) return;
  const surges = workload && symptom.kind?.role === 'replicated' && symptom.kind.rollout?.limits(workload).surge;
  const pods = claim ? 1 : podsRefused(symptom) + (symptom.is('unschedulable') && surges ? 1 : 0);
  const limits = cause.excess.map(({ name: key, requested, used }) => {
    const resource = resourceOf(key);
    return { key, value: formatAmount(resource, amountOf(resource, used) + amountOf(resource, requested) * pods) };
  });
  yield {
    title: `raise the quota ${name} to ${listed(limits.map(({ key, value }) => `${key}=${value}`))}`,
    // It is seldom the author's to change.
    price: PRICE.loosening,
    edits: symptom.setOn(quota, ...limits.map(({ key, value }) => [['spec', 'hard', key], value] as const)),
    tradeOff: 'Everything in the namespace may then use that much.',
  };
}
