import { countOf } from '../../collections/lists.ts';
import { autoscalerOf, podsOfWorkload } from '../../control/workloads.ts';
import { nodesOfUnseenLimits } from '../../simulator/autoscaling/outlook.ts';
import { isServing } from '../../simulator/serving.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Lowers the maximum to what found room in the drill. Another run may have room for fewer. */
export function* autoscalerMaximum(symptom: Symptom): Iterable<Proposal> {
  const { subject, trial } = symptom.observation;
  const autoscaler = symptom.is('scale-up-stuck') ? autoscalerOf(symptom.view, subject) : undefined;
  if (!autoscaler) return;
  const { minReplicas = 1, maxReplicas } = autoscaler.spec;
  // A node from an autoscaler whose limits we cannot see may never come.
  const unsure = new Set(nodesOfUnseenLimits(symptom.world).filter((name) => !trial.before.view.get('Node', name)));
  const fitting = countOf(
    podsOfWorkload(symptom.view, subject),
    (pod) => isServing(symptom.world, pod) && !unsure.has(pod.spec.nodeName ?? ''),
  );
  for (const [shortfall, most] of [fitting, fitting - 1, Math.floor(fitting * 0.8)].entries()) {
    if (most < minReplicas || most >= maxReplicas) continue;
    yield {
      title: `lower the autoscaler's maximum to ${most}`,
      // A maximum that equals the minimum ends autoscaling.
      price: (most > minReplicas ? PRICE.addition : PRICE.outlay) + shortfall,
      edits: symptom.setOn(autoscaler, [['spec', 'maxReplicas'], most]),
      tradeOff: `That is ${maxReplicas - most} fewer for a peak than it asks for.`,
      setting: 'maxReplicas',
      isFallback: shortfall > 0,
    };
  }
}
