import { listed } from '../../collections/words.ts';
import { isKind } from '../../kube/kinds.ts';
import { flagOf, knativeConfig, unflaggedFields } from '../../workloads/knative/config.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Knative's own way to let a Service say where its pods go. */
export function* knativeFlags(symptom: Symptom): Iterable<Proposal> {
  const { written, view } = symptom;
  const features = knativeConfig(view, 'config-features');
  if (!written || !features || !isKind(written, 'KnativeService')) return;
  const flags = unflaggedFields(view, written).map(flagOf);
  yield {
    title: `enable ${listed(flags)} in config-features`,
    price: PRICE.slip,
    edits: symptom.setOn(features, ...flags.map((flag) => [['data', flag], 'enabled'] as const)),
    tradeOff: 'Every Knative Service in the cluster may then set that.',
  };
}
