import { addPolicy } from '../policy.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

export function* retryElsewhere(symptom: Symptom): Iterable<Proposal> {
  if (!symptom.is('job-retries-same-node')) return;
  const restartsInPlace = symptom.spec.restartPolicy === 'OnFailure';
  const tradeOff = restartsInPlace ? 'Each attempt is then a new pod, whose emptyDir starts empty.' : undefined;
  const title = 'retry on another node, with a retryElsewhere policy';
  const settings = restartsInPlace ? { restartInNewPod: true } : {};
  if (symptom.selector) {
    yield { title, price: PRICE.outlay, ...addPolicy(symptom, 'retryElsewhere', settings), tradeOff };
    return;
  }
  // A CronJob's pods have no label in common unless its template gives them one.
  const matchLabels = { 'app.kubernetes.io/name': symptom.written?.metadata.name ?? '' };
  const { edits, manual } = addPolicy(symptom, 'retryElsewhere', settings, { matchLabels });
  const labelled = symptom.setOnPods(['metadata', 'labels'], matchLabels);
  if (labelled.length > 0) yield { title, price: PRICE.outlay, edits: [...edits, ...labelled], manual, tradeOff };
}
