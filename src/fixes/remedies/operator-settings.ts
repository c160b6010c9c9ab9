import { findController } from '../../control/workloads.ts';
import { customResourceOf } from '../../workloads/kinds.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';
import { blockingBudgets } from './budget-limits.ts';

/** A budget that an operator owns cannot be edited, but the operator's resource may have a setting for it. */
export function* operatorBudget(symptom: Symptom): Iterable<Proposal> {
  for (const budget of symptom.is('drain-blocked', 'upgrade-stuck', 'scale-down-blocked')
    ? blockingBudgets(symptom)
    : []) {
    const owner = findController(symptom.view, budget);
    const opening = owner && customResourceOf(owner)?.openBudget?.(owner, budget);
    if (!owner || !opening) continue;
    const { title, changes, tradeOff } = opening;
    yield { title, price: PRICE.loosening, edits: symptom.change(owner, changes), tradeOff };
  }
}
