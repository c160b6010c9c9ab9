import type { PodDisruptionBudget } from '../../kube/types/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

export function* newBudget(symptom: Symptom): Iterable<Proposal> {
  const { pod, selector, workload, view } = symptom;
  if (!symptom.is('drain-outage', 'scale-down-outage', 'spot-outage') || symptom.replicas < 2) return;
  if (!pod || !selector || !workload || view.selecting('PodDisruptionBudget', pod).length > 0) return;
  const { name, namespace } = (symptom.written ?? workload).metadata;
  const budget: PodDisruptionBudget = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace },
    spec: { maxUnavailable: 1, selector },
  };
  // Dearer than spreading the pods, which also helps when a node dies.
  yield {
    title: 'add a budget that lets one pod go at a time',
    price: PRICE.addition + 0.5,
    edits: symptom.add(budget),
  };
}
