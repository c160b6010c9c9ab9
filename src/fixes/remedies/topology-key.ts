import { unique } from '../../collections/lists.ts';
import { valueAt } from '../../kube/json.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { labelValue } from '../../kube/selectors.ts';
import { likelyMeant } from '../../scheduler/near-misses/nodes.ts';
import { domainsOf, hardSpreads, type Located, requiredTerms } from '../pod-rules.ts';
import { possibleNodes } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type Keyed = Located<{ topologyKey: string }>;

function rulesAtFault(symptom: Symptom): Keyed[] {
  const { spec, fieldInSpec: path } = symptom;
  const rule = path && (valueAt(spec, path) as Keyed['rule'] | undefined);
  if (symptom.is('ineffective-constraint')) return path && rule?.topologyKey ? [{ rule, path }] : [];
  const refusing = [...symptom.obstacles('PodTopologySpread'), ...symptom.obstacles('InterPodAffinity')];
  return [...hardSpreads(spec), ...requiredTerms(spec, 'podAntiAffinity')].filter((each) =>
    refusing.some(({ topologyKey }) => topologyKey === each.rule.topologyKey),
  );
}

/** Moves a rule to another key: from one that no node has or all share, or from zones to the more numerous nodes. */
export function* topologyKey(symptom: Symptom): Iterable<Proposal> {
  for (const { rule, path } of rulesAtFault(symptom)) {
    const sets = possibleNodes(symptom).map(({ metadata }) => metadata.labels);
    const domainCount = (key: string): number => unique(sets.flatMap((labels) => labelValue(labels, key) ?? [])).length;
    const old = rule.topologyKey;
    const isIdle = domainCount(old) < 2;
    const meant = domainCount(old) === 0 ? likelyMeant({ key: old, operator: 'Exists' }, sets)?.key : undefined;
    const keys = unique([meant ?? [], isIdle && /zone/i.test(old) ? ZONE_LABEL : [], HOSTNAME_LABEL].flat());
    for (const [rank, key] of keys.filter((other) => domainCount(other) > 1).entries()) {
      yield {
        title: `move the rule from ${domainsOf(old)} to ${domainsOf(key)}`,
        price: (isIdle ? PRICE.tuning : PRICE.loosening - 0.5) + rank / 2,
        edits: symptom.setOnPods(['spec', ...path, 'topologyKey'], key),
        tradeOff: isIdle ? undefined : `Pods may then gather in one of the ${domainsOf(old)}.`,
        setting: `key of ${path.join('.')}`,
      };
    }
  }
}
