import { nameOf } from '../../drills/observing/subjects.ts';
import { controllerOf, identityOf } from '../../kube/objects.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Pods that were placed in another cluster than today's may only need placing again. */
export function* restart(symptom: Symptom): Iterable<Proposal> {
  const { observation, pod, replicas } = symptom;
  const { subject } = observation;
  const wasGiven = pod !== undefined && symptom.draft.written(identityOf(pod)) !== undefined;
  if (!symptom.is('drain-outage', 'node-loss-outage', 'zone-loss-outage') || replicas < 2 || !wasGiven) return;
  // A controller undoes the edit by which kubectl restarts what it owns.
  const how = symptom.workload && controllerOf(symptom.workload) ? 'delete, one at a time, the pods of' : 'restart';
  yield {
    title: `${how} ${nameOf(subject)}, so that its pods are placed anew`,
    price: PRICE.tuning,
    edits: [],
    manual: { restarts: subject },
    tradeOff: 'Nothing keeps them from gathering again.',
  };
}
