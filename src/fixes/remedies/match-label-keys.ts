import { withValueAt } from '../../kube/json.ts';
import { selects } from '../../kube/selectors.ts';
import type { PodAffinityTerm, SpreadConstraint } from '../../kube/types/index.ts';
import { hardSpreads, type Located, requiredTerms, spreadConstraints } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

function rulesInTheWay(symptom: Symptom): Located<PodAffinityTerm | SpreadConstraint>[] {
  const { spec } = symptom;
  if (symptom.is('rollout-skew')) return spreadConstraints(spec);
  if (!symptom.is('rollout-stuck')) return [];
  return [
    ...(symptom.obstacles('InterPodAffinity').length > 0 ? requiredTerms(spec, 'podAntiAffinity') : []),
    ...(symptom.obstacles('PodTopologySpread').length > 0 ? hardSpreads(spec) : []),
  ];
}

/** Lets a workload's rules about its own pods count one release at a time. */
export function* matchLabelKeys(symptom: Symptom): Iterable<Proposal> {
  const label = symptom.kind?.rollout?.revisionLabel;
  if (label === undefined) return;
  const spec = rulesInTheWay(symptom)
    .filter(({ rule }) => selects(rule.labelSelector, symptom.pod?.metadata.labels))
    .filter(({ rule }) => !rule.matchLabelKeys?.includes(label))
    .reduce(
      (edited, { rule, path }) =>
        withValueAt(edited, [...path, 'matchLabelKeys'], [...(rule.matchLabelKeys ?? []), label]),
      symptom.spec,
    );
  yield {
    title: `count only pods of the same release, with matchLabelKeys: [${label}]`,
    price: PRICE.tuning + 0.5,
    safety: 'if it keeps serving',
    edits: symptom.setSpec(spec),
    tradeOff: 'An old and a new pod may share a node during a rollout.',
    suitsFirstDeploy: true,
  };
}
