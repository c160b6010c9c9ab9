import { autoscalerOf } from '../../control/workloads.ts';
import { servingCount } from '../../simulator/serving.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Lowers the maximum to what found room in the drill. Another run may have room for fewer. */
export function* autoscalerMaximum(symptom: Symptom): Iterable<Proposal> {
  const { subject } = symptom.observation;
  const autoscaler = symptom.is('scale-up-stuck') ? autoscalerOf(symptom.view, subject) : undefined;
  if (!autoscaler) return;
  const { minReplicas = 1, maxReplicas } = autoscaler.spec;
  const fitting = servingCount(symptom.world, subject);
  for (const [shortfall, most] of [fitting, fitting - 1, Math.floor(fitting * 0.8)].entries()) {
    if (most < minReplicas || most >= maxReplicas) continue;
    yield {
      title: `lower the autoscaler's maximum to ${most}`,
      // A maximum that equals the minimum ends autoscaling.
      price: (most > minReplicas ? PRICE.addition : PRICE.outlay) + shortfall,
      edits: symptom.setOn(autoscaler, [['spec', 'maxReplicas'], most]),
      tradeOff: `At peak load it has ${most} pods, not ${maxReplicas}.`,
      setting: 'maxReplicas',
    };
  }
}
