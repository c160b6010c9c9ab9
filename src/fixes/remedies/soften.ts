import { withValueAt } from '../../kube/json.ts';
import { formatSelector } from '../../kube/selectors.ts';
import { ANTI_AFFINITY, REPELLED_BY_EXISTING } from '../../scheduler/plugins/inter-pod-affinity.ts';
import { appended, domainsOf, hardSpreads, PREFERRED, requiredTerms, STRONGEST_WEIGHT, without } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** A pod that waits out a drain is the usual price of a hard rule, and seldom a reason to give the rule up. */
function priceOf(symptom: Symptom): number {
  return symptom.is('drain-stranded') ? PRICE.drastic : PRICE.loosening;
}

function* softerAffinity(symptom: Symptom, side: 'podAffinity' | 'podAntiAffinity'): Iterable<Proposal> {
  const [apart, terms] = [side === 'podAntiAffinity', requiredTerms(symptom.spec, side)];
  const refused = symptom
    .obstacles('InterPodAffinity')
    .some(({ reason }) => [ANTI_AFFINITY, REPELLED_BY_EXISTING].includes(reason) === apart);
  for (const { rule, path } of refused ? terms : []) {
    const preference = { weight: STRONGEST_WEIGHT, podAffinityTerm: rule };
    const which =
      terms.length > 1 ? ` to ${formatSelector(rule.labelSelector)} over ${domainsOf(rule.topologyKey)}` : '';
    yield {
      title: `make the ${apart ? 'anti-affinity' : 'pod affinity'}${which} a preference`,
      // Pods that must be together often cannot work apart.
      price: apart ? priceOf(symptom) : PRICE.drastic,
      edits: symptom.setSpec(without(appended(symptom.spec, ['affinity', side, PREFERRED], preference), path)),
      tradeOff: `Nothing then guarantees that the pods stay ${apart ? 'apart' : 'together'}.`,
    };
  }
}

/** Turns a hard rule that refuses the pod into a soft one. */
export function* soften(symptom: Symptom): Iterable<Proposal> {
  yield* softerAffinity(symptom, 'podAntiAffinity');
  yield* softerAffinity(symptom, 'podAffinity');
  for (const { rule, path } of hardSpreads(symptom.spec)) {
    if (!symptom.obstacles('PodTopologySpread').some(({ topologyKey }) => topologyKey === rule.topologyKey)) continue;
    // The API server allows minDomains only on a hard constraint.
    const soft = { ...rule, whenUnsatisfiable: 'ScheduleAnyway', minDomains: undefined };
    yield {
      title: `make the spread over ${domainsOf(rule.topologyKey)} a preference`,
      price: priceOf(symptom),
      edits: symptom.setSpec(withValueAt(symptom.spec, path, soft)),
      tradeOff: 'Nothing then guarantees an even spread.',
      setting: `spread ${rule.topologyKey}`,
    };
  }
}
