import { listed } from '../../collections/words.ts';
import { podTemplateOf } from '../../workloads/index.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';

function annotating(symptom: Symptom, key: string, value: string | undefined): Proposal['edits'] {
  return symptom.setOnPods(['metadata', 'annotations', key], value);
}

function* letGo(symptom: Symptom): Iterable<Proposal> {
  const annotations = podTemplateOf(symptom.written)?.metadata?.annotations;
  const isPinned = annotations?.[SAFE_TO_EVICT] === 'false';
  const setting = 'safe-to-evict';
  if (annotations?.[DO_NOT_DISRUPT] === 'true') {
    const edits = annotating(symptom, DO_NOT_DISRUPT, undefined);
    yield {
      title: `take ${DO_NOT_DISRUPT} off`,
      price: PRICE.drastic,
      edits,
      tradeOff: 'Karpenter may then move it at any time.',
    };
  }
  const local = (symptom.spec.volumes ?? [])
    .filter(({ emptyDir, hostPath }) => emptyDir ?? hostPath)
    .map(({ name }) => name);
  const loss = local.length > 0 ? `, and it loses what ${listed(local)} ${local.length > 1 ? 'hold' : 'holds'}` : '';
  yield {
    title: 'mark it safe to evict',
    // Someone wrote "false" on purpose.
    price: isPinned ? PRICE.drastic : PRICE.addition,
    edits: annotating(symptom, SAFE_TO_EVICT, 'true'),
    tradeOff: `The autoscaler may then move it${loss}.`,
    setting,
  };
}

/** Tells the autoscaler that it may move a pod that keeps a node alive, or must not move a last replica. */
export function* safeToEvict(symptom: Symptom): Iterable<Proposal> {
  if (symptom.is('scale-down-blocked')) yield* letGo(symptom);
  if (!symptom.is('scale-down-outage')) return;
  yield {
    title: 'mark it not safe to evict',
    price: PRICE.outlay + 1,
    edits: annotating(symptom, SAFE_TO_EVICT, 'false'),
    tradeOff: 'Its node is then never scaled down.',
    setting: 'safe-to-evict',
  };
}
