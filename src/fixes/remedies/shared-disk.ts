import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { appended, REQUIRED } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

/** Replicas that share a ReadWriteOnce disk can only ever run on the node that it is attached to. */
export function* sharedDisk(symptom: Symptom): Iterable<Proposal> {
  const { trouble, selector: labelSelector, spec } = symptom;
  if (trouble?.kind !== 'no-volume' || !trouble.attachedTo || symptom.replicas < 2 || !labelSelector) return;
  const term = { labelSelector, topologyKey: HOSTNAME_LABEL };
  yield {
    title: `keep the pods on one node, where they can share the disk of ${trouble.claim}`,
    price: PRICE.drastic,
    edits: symptom.setSpec(appended(spec, ['affinity', 'podAffinity', REQUIRED], term)),
    tradeOff:
      'They then all go down with that node. To run apart, each needs its own claim, or one that is ReadWriteMany.',
  };
}
