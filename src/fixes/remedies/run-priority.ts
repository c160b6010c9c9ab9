import { referenceTo } from '../../kube/objects.ts';
import { podTemplateOf, workloadKind } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const CLASS = ['spec', 'priorityClassName'];

/** A pod preempts only those of a lower priority, so either the run loses its class or the service gets it too. */
export function* runPriority(symptom: Symptom): Iterable<Proposal> {
  const identity = symptom.observation.related?.at(-1);
  if (!symptom.is('preemption-outage') || !identity) return;
  const preemptor = symptom.draft.written(identity);
  const name = podTemplateOf(preemptor)?.spec.priorityClassName;
  const field = preemptor && workloadKind(preemptor)?.podField(preemptor, CLASS);
  if (!preemptor || !name || !field) return;
  yield {
    title: `take the priority class ${name} from ${referenceTo(preemptor)}`,
    price: PRICE.addition,
    edits: symptom.setOn(preemptor, [field, undefined]),
    tradeOff: 'Its pods then wait for room.',
  };
  yield {
    title: `give it the priority class ${name} too`,
    price: PRICE.loosening,
    edits: symptom.setOnPods(CLASS, name),
    tradeOff: 'It may then preempt others.',
  };
}
