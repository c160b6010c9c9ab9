import { isKind } from '../../kube/kinds.ts';
import { namespaceOf, referenceTo } from '../../kube/objects.ts';
import { isReplicated, roleOf, workloadKind, workloadsIn } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const MOST_CANDIDATES = 2;

/** Points a Service at the workload that has its name, or a label with a value that it asks for. */
export function* serviceSelector(symptom: Symptom): Iterable<Proposal> {
  const { workload: service, view } = symptom;
  if (!symptom.is('no-endpoints') || !service || !isKind(service, 'Service')) return;
  const wanted = Object.values(service.spec?.selector ?? {});
  const candidates = workloadsIn(view, namespaceOf(service))
    .filter((workload) => isReplicated(workload) || roleOf(workload) === 'daemon')
    .map((workload) => {
      const labels = workloadKind(workload)?.selector(workload)?.matchLabels;
      const shared = Object.values(labels ?? {}).filter((value) => wanted.includes(value)).length;
      return {
        workload,
        labels,
        likeness: shared + (workload.metadata.name === service.metadata.name ? wanted.length : 0),
      };
    })
    .filter(({ labels, likeness }) => labels && likeness > 0)
    .sort((a, b) => b.likeness - a.likeness);
  for (const [i, { workload, labels }] of candidates.slice(0, MOST_CANDIDATES).entries()) {
    yield {
      title: `select the pods of ${referenceTo(workload)}`,
      price: PRICE.slip + i,
      edits: symptom.setOn(service, [['spec', 'selector'], labels]),
      // A Service may be parked on purpose, so this is never written unasked.
      tradeOff: "Those pods then get the Service's traffic.",
      setting: 'selector',
    };
  }
}
