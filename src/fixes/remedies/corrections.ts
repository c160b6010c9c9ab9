import type { Pod } from '../../kube/types/index.ts';
import type { Correction } from '../../scheduler/near-misses/correction.ts';
import { nearMisses } from '../../scheduler/near-misses.ts';
import { workloadKind } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

function relabelled(symptom: Symptom, { workload, labels }: NonNullable<Correction['relabel']>): Proposal['edits'] {
  const other = symptom.view.find(workload);
  const path = other && workloadKind(other)?.podField(other, ['metadata', 'labels']);
  if (!other || !path) return [];
  return symptom.setOn(other, ...Object.entries(labels).map(([key, value]) => [[...path, key], value] as const));
}

/** A mistyped label, key, toleration, claim or quantity; or a label on a workload that was meant for its pods. */
export function* corrections(symptom: Symptom): Iterable<Proposal> {
  if (symptom.trouble?.kind !== 'no-room') return;
  // With the spec as it was written, so that a correction finds its place there.
  const pod: Pod = { ...symptom.trouble.pod, spec: symptom.spec };
  for (const { correction } of nearMisses(symptom.view, pod)) {
    if (!correction) continue;
    const { title, editSpec, relabel } = correction;
    const edits = relabel ? relabelled(symptom, relabel) : symptom.setSpec(editSpec?.(pod.spec) ?? pod.spec);
    yield { title, price: PRICE.slip, safety: 'slip', edits };
  }
}
