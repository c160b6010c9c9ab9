import { unique } from '../../collections/lists.ts';
import { valueAt } from '../../kube/json.ts';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import { labelValue } from '../../kube/selectors.ts';
import { likelyMeant } from '../../scheduler/near-misses/nodes.ts';
import { domainsOf, hardSpreads, type Located, requiredTerms, spreadConstraints, without } from '../pod-rules.ts';
import { possibleNodes } from '../pools.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

type Keyed = Located<{ topologyKey: string }>;

function domainCount(symptom: Symptom, key: string): number {
  return unique(possibleNodes(symptom).flatMap(({ metadata }) => labelValue(metadata.labels, key) ?? [])).length;
}

function rulesAtFault(symptom: Symptom): Keyed[] {
  const { spec, fieldInSpec: path } = symptom;
  const rule = path && (valueAt(spec, path) as Keyed['rule'] | undefined);
  if (symptom.is('ineffective-constraint')) return path && rule?.topologyKey ? [{ rule, path }] : [];
  if (symptom.isOutage && symptom.replicas > 1)
    return [...spreadConstraints(spec), ...requiredTerms(spec, 'podAntiAffinity')].filter(
      (each) => domainCount(symptom, each.rule.topologyKey) < 2,
    );
  const refusing = [...symptom.obstacles('PodTopologySpread'), ...symptom.obstacles('InterPodAffinity')];
  return [...hardSpreads(spec), ...requiredTerms(spec, 'podAntiAffinity')].filter((each) =>
    refusing.some((obstacle) => obstacle.topologyKey === each.rule.topologyKey),
  );
}

function* rekey(symptom: Symptom, { rule: { topologyKey: old }, path }: Keyed): Iterable<Proposal> {
  const sets = possibleNodes(symptom).map(({ metadata }) => metadata.labels);
  const isIdle = domainCount(symptom, old) < 2;
  const meant = domainCount(symptom, old) === 0 ? likelyMeant({ key: old, operator: 'Exists' }, sets)?.key : undefined;
  const aboutZones = /zone/i.test(old) || symptom.is('zone-loss-outage');
  const keys = unique([meant ?? [], isIdle && aboutZones ? ZONE_LABEL : [], HOSTNAME_LABEL].flat());
  const setting = `key of ${path.join('.')}`;
  const kinds = [spreadConstraints(symptom.spec), requiredTerms(symptom.spec, 'podAntiAffinity')];
  const isAmbiguous = kinds.every((rules) => rules.some(({ rule }) => rule.topologyKey === old));
  const which = isAmbiguous ? ` of the ${path[0] === 'affinity' ? 'anti-affinity' : 'spread'}` : '';
  for (const [rank, key] of keys.filter((other) => domainCount(symptom, other) > 1).entries()) {
    yield {
      title: `change the topologyKey${which} from ${old} to ${key}`,
      price: (isIdle ? PRICE.slip + 0.5 : PRICE.loosening - 0.5) + rank / 2,
      // A rule over one domain, or none, does nothing, and nobody meant that.
      safety: key === meant || (isIdle && symptom.obstacles('InterPodAffinity').length === 0) ? 'slip' : undefined,
      edits: symptom.setOnPods(['spec', ...path, 'topologyKey'], key),
      tradeOff: isIdle ? undefined : `Pods may then gather in one of the ${domainsOf(old)}.`,
      setting,
    };
  }
  const isSpreadAnyway = spreadConstraints(symptom.spec).some(({ rule }) => rule.topologyKey === HOSTNAME_LABEL);
  if (isIdle && isSpreadAnyway && path[0] === 'topologySpreadConstraints' && symptom.is('ineffective-constraint')) {
    const edits = symptom.setSpec(without(symptom.spec, path));
    const tradeOff = `Should the cluster get more ${domainsOf(old)}, nothing spreads the pods over them.`;
    yield { title: `take out the spread over ${old}`, price: PRICE.drastic, edits, tradeOff, setting };
  }
}

/** Moves a rule to another key: from one that no node has or all share, or from zones to the more numerous nodes. */
export function topologyKey(symptom: Symptom): Iterable<Proposal> {
  return rulesAtFault(symptom).flatMap((rule) => [...rekey(symptom, rule)]);
}
