// What Karpenter's CustomResourceDefinition would refuse in a NodePool, and what would otherwise be misread here.
import { parseDuration } from '../../../kube/time.ts';
import type { Requirement } from '../../../kube/types/index.ts';
import type { Check } from '../check.ts';
import { shown } from '../suggestions.ts';
import { oneOf, type Rules, SET_OPERATORS } from './common.ts';

const COMPARISONS = ['Gt', 'Lt', 'Gte', 'Lte'];

function durations(...fields: string[]): (owner: Record<string, string | undefined>, check: Check) => void {
  return (owner, check) => {
    for (const field of fields) {
      const text = owner[field];
      if (text !== undefined && text !== 'Never' && parseDuration(text) === undefined)
        check.refuse([field], `must be a duration, not ${shown(text)}`, 'Write it in s, m or h, such as 720h.');
    }
  };
}

export const KARPENTER_RULES: Rules = {
  // This is not `checkRequirement`, which holds a pod's stricter rules and knows neither Gte nor Lte.
  NodeRequirement(requirement: Requirement, check: Check): void {
    check.require(requirement, 'key');
    if (check.require(requirement, 'operator'))
      oneOf(requirement, 'operator', [...SET_OPERATORS, ...COMPARISONS], check);
    const { operator, values = [] } = requirement;
    if (operator === 'In' && values.length === 0)
      check.refuse(['values'], 'is required with the operator In', 'Add values, or use Exists.');
    if (COMPARISONS.includes(operator) && !/^\d+$/.test(values.join()))
      check.refuse(
        ['values'],
        `must hold one value with the operator ${operator}`,
        'Give one whole number, in quotes.',
      );
  },
  NodeClaimSpec: durations('expireAfter', 'terminationGracePeriod'),
  Disruption: durations('consolidateAfter'),
  DisruptionBudget: durations('duration'),
};
