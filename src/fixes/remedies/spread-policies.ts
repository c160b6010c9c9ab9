import { taintsOf } from '../../kube/taints.ts';
import type { SpreadConstraint } from '../../kube/types/index.ts';
import { domainsOf, hardSpreads } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Keeps a hard spread hard, and changes which domains it counts or how much skew it allows. */
export function* spreadPolicies(symptom: Symptom): Iterable<Proposal> {
  const isRefused = ({ topologyKey }: SpreadConstraint): boolean =>
    symptom.obstacles('PodTopologySpread').some((obstacle) => obstacle.topologyKey === topologyKey);
  for (const { rule, path } of hardSpreads(symptom.spec).filter(({ rule }) => isRefused(rule))) {
    const spread = `the spread over ${domainsOf(rule.topologyKey)}`;
    const set = (title: string, price: number, field: keyof SpreadConstraint, value: unknown): Proposal => ({
      title,
      price,
      edits: symptom.setOnPods(['spec', ...path, field], value),
    });
    if (symptom.view.list('Node').some((node) => taintsOf(node).length > 0))
      yield {
        ...set(`leave tainted and cordoned nodes out of ${spread}`, PRICE.slip, 'nodeTaintsPolicy', 'Honor'),
        safety: 'slip',
      };
    if (rule.nodeAffinityPolicy === 'Ignore')
      yield set(
        `leave the nodes that it does not select out of ${spread}`,
        PRICE.tuning,
        'nodeAffinityPolicy',
        'Honor',
      );
    if (rule.minDomains !== undefined) {
      const tradeOff = `It no longer insists on ${rule.minDomains} domains.`;
      yield { ...set(`take minDomains out of ${spread}`, PRICE.addition, 'minDomains', undefined), tradeOff };
    }
    const maxSkew = rule.maxSkew + 1;
    yield {
      ...set(`allow a skew of ${maxSkew} in ${spread}`, PRICE.loosening, 'maxSkew', maxSkew),
      tradeOff: 'The pods may be spread less evenly.',
      setting: `maxSkew ${rule.topologyKey}`,
    };
  }
}
