import { nodeLocalVolume } from '../../drills/drain.ts';
import { isKind } from '../../kube/kinds.ts';
import { referenceTo } from '../../kube/objects.ts';
import type { Deployment, Pod, StatefulSet } from '../../kube/types/index.ts';
import { without } from '../pod-rules.ts';
import { PRICE, type Proposal } from '../proposal.ts';
import type { Symptom } from '../symptom.ts';

const GUESSED_SIZE = '1Gi';

function* claimTemplate(symptom: Symptom, set: StatefulSet): Iterable<Proposal> {
  const volume = symptom.pod && nodeLocalVolume(symptom.pod, true);
  const index = symptom.spec.volumes?.findIndex(({ name }) => name === volume?.name) ?? -1;
  if (!volume || index < 0) return;
  const { sizeLimit: storage = GUESSED_SIZE }: { medium?: string; sizeLimit?: string } = volume.emptyDir ?? {};
  const claim = {
    metadata: { name: volume.name },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  };
  yield {
    title: `keep ${volume.name} on a persistent volume`,
    // Only its author knows how large it must be, and whether the data can be done without once.
    price: PRICE.sacrifice,
    edits: symptom.setOn(
      set,
      [['spec', 'template', 'spec'], without(symptom.spec, ['volumes', index])],
      [['spec', 'volumeClaimTemplates', set.spec.volumeClaimTemplates?.length ?? 0], claim],
    ),
    tradeOff: `Each pod gets an empty disk of ${storage}: what it holds now is not copied.`,
  };
}

function* underDeployment(
  symptom: Symptom,
  { metadata: { name, namespace, labels: own }, spec }: Pod,
): Iterable<Proposal> {
  if ((spec.restartPolicy ?? 'Always') !== 'Always') return;
  const labels = own ?? { app: name };
  const deployment: Deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: without(spec, ['nodeName']) } },
  };
  const edits = symptom.add(deployment);
  const target = `pod/${name}`;
  if (edits.length === 0) return;
  yield {
    title: `run it as ${referenceTo(deployment)}`,
    price: PRICE.addition,
    edits,
    manual: { text: `Delete ${target}, and take it out of the manifests.`, actions: [{ delete: target, namespace }] },
    tradeOff: 'The pod gets another name.',
  };
}

/** Lets a pod, or its data, outlive its node. */
export function* durableData(symptom: Symptom): Iterable<Proposal> {
  const { written } = symptom;
  if (!written) return;
  if (isKind(written, 'StatefulSet') && symptom.is('drain-loses-data')) yield* claimTemplate(symptom, written);
  if (isKind(written, 'Pod') && symptom.is('drain-loses-data', 'node-loss-stuck', 'scale-down-blocked'))
    yield* underDeployment(symptom, written);
}
