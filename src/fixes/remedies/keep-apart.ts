import { unique } from '../../collections/lists.ts';
import { withValueAt } from '../../kube/json.ts';
import { HOSTNAME_LABEL, isSpot, SPOT_LABELS, ZONE_LABEL } from '../../kube/nodes.ts';
import { selects } from '../../kube/selectors.ts';
import type { PodAffinityTerm, SpreadConstraint } from '../../kube/types/index.ts';
import { autoscaledGroups } from '../../simulator/node-groups/nodes.ts';
import { appended, domainsOf, itemsAt, PREFERRED, REQUIRED, spreadConstraints, without } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** The label that tells spot nodes from the others, if all nodes carry it. */
function capacityTypeKey({ nodes }: Symptom): string | undefined {
  if (unique(nodes.map(isSpot)).length < 2) return undefined;
  return Object.keys(SPOT_LABELS).find((key) => nodes.every(({ metadata }) => metadata.labels?.[key] !== undefined));
}

function keysToSpreadOver(symptom: Symptom): string[] {
  if (symptom.is('zone-loss-outage')) return [ZONE_LABEL];
  if (symptom.is('spot-outage')) return [capacityTypeKey(symptom) ?? [], HOSTNAME_LABEL].flat();
  return symptom.is('drain-outage', 'node-loss-outage', 'scale-down-outage') ? [HOSTNAME_LABEL] : [];
}

/** Hard, but blind to closed nodes and to other releases, so that it holds up neither a drain nor a rollout. */
function hardened(symptom: Symptom, rule: Omit<SpreadConstraint, 'whenUnsatisfiable'>): SpreadConstraint {
  const revisionLabel = symptom.kind?.rollout?.revisionLabel;
  const matchLabelKeys = rule.matchLabelKeys ?? (revisionLabel === undefined ? undefined : [revisionLabel]);
  return { ...rule, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor', matchLabelKeys };
}

function* spreadOver(symptom: Symptom, topologyKey: string): Iterable<Proposal> {
  const { spec, selector: labelSelector } = symptom;
  const [domains, setting] = [domainsOf(topologyKey), `spread ${topologyKey}`];
  const tradeOff = 'A pod stays Pending rather than make the spread uneven.';
  const own = spreadConstraints(spec).find(({ rule }) => rule.topologyKey === topologyKey);
  if (own) {
    const counts = selects(own.rule.labelSelector, symptom.pod?.metadata.labels);
    const rule = hardened(symptom, counts ? own.rule : { ...own.rule, labelSelector });
    const edits = symptom.setSpec(withValueAt(spec, own.path, rule));
    yield { title: `make the spread over ${domains} strict`, price: PRICE.tuning, edits, tradeOff, setting };
    return;
  }
  const rule = hardened(symptom, { maxSkew: 1, topologyKey, labelSelector });
  const edits = symptom.setSpec(appended(spec, ['topologySpreadConstraints'], rule));
  yield { title: `spread the pods over ${domains}`, price: PRICE.addition, edits, tradeOff, setting };
  // While there is one node, any spread is even. Only a Pending pod makes an autoscaler add the second.
  if (autoscaledGroups(symptom.view).length === 0) return;
  yield {
    title: `spread the pods over at least 2 ${domains}`,
    price: PRICE.loosening,
    edits: symptom.setSpec(appended(spec, ['topologySpreadConstraints'], { ...rule, minDomains: 2 })),
    tradeOff,
    setting,
    isFallback: true,
  };
}

function* insistOn(symptom: Symptom, topologyKey: string): Iterable<Proposal> {
  const { spec, pod } = symptom;
  const side = ['affinity', 'podAntiAffinity'];
  for (const { rule, path } of itemsAt<{ podAffinityTerm: PodAffinityTerm }>(spec, [...side, PREFERRED])) {
    const term = rule.podAffinityTerm;
    if (term.topologyKey !== topologyKey || !selects(term.labelSelector, pod?.metadata.labels)) continue;
    yield {
      title: 'make the anti-affinity required',
      price: PRICE.tuning + 0.5,
      edits: symptom.setSpec(without(appended(spec, [...side, REQUIRED], term), path)),
      tradeOff: `It can then run no more pods than there are ${domainsOf(topologyKey)}.`,
      setting: `spread ${topologyKey}`,
    };
  }
}

/** Keeps replicas out of one failure domain. */
export function* keepApart(symptom: Symptom): Iterable<Proposal> {
  if (symptom.replicas < 2 || !symptom.selector) return;
  for (const topologyKey of keysToSpreadOver(symptom)) {
    yield* insistOn(symptom, topologyKey);
    yield* spreadOver(symptom, topologyKey);
  }
}
