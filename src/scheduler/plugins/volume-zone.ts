import { isEqual } from '../../kube/json.ts';
import { REGION_LABEL, ZONE_LABEL } from '../../kube/nodes.ts';
import type { Labels } from '../../kube/types/index.ts';
import { nodeAdded, nodeRelabelled, nodeRetainted, ownClaimWritten, wasAdded, wasWritten } from '../events.ts';
import { type Filter, type Plugin, unresolvable, type Veto } from '../framework.ts';
import { findClaim } from './claims.ts';

const REASON = 'node(s) had no available volume zone';
const REFUSED = unresolvable(REASON);

/** Each label that pins a volume, and the node label that also satisfies it. */
const LABELS = Object.entries({
  'failure-domain.beta.kubernetes.io/zone': ZONE_LABEL,
  'failure-domain.beta.kubernetes.io/region': REGION_LABEL,
  [ZONE_LABEL]: ZONE_LABEL,
  [REGION_LABEL]: REGION_LABEL,
});

interface Pin {
  readonly claim: string;
  readonly key: string;
  readonly successor: string;
  readonly values: readonly string[];
}

function pinsOf(claim: string, labels: Labels = {}): Pin[] {
  return LABELS.flatMap(([key, successor]) => {
    const values = labels[key]?.split('__').map((value) => value.trim());
    return values && !values.includes('') ? { claim, key, successor, values } : [];
  });
}

/** A node with no zone or region label at all is taken to be in a cluster of one zone. */
function broken(pins: readonly Pin[], labels: Labels = {}): Pin[] {
  if (LABELS.every(([key]) => labels[key] === undefined)) return [];
  return pins.filter(({ key, successor, values }) => !values.includes(labels[key] ?? labels[successor] ?? ''));
}

export const volumeZone: Plugin = {
  name: 'VolumeZone',
  preFilter({ info, view, snapshot }): Filter | Veto | undefined {
    if (info.claims.length === 0) return undefined;
    const pins: Pin[] = [];
    for (const { persistentVolumeClaim } of info.spec.volumes ?? []) {
      const claim = persistentVolumeClaim?.claimName;
      const name = claim && findClaim(view, info.namespace, claim)?.spec.volumeName;
      if (!claim || !name) continue;
      const volume = view.get('PersistentVolume', name);
      if (!volume) {
        const cause = `the claim ${claim} is bound to the volume ${name}, which does not exist`;
        return { veto: { reason: `persistentvolume "${name}" not found`, cause, claim } };
      }
      pins.push(...pinsOf(claim, volume.metadata.labels));
    }
    if (pins.length === 0) return undefined;
    const labelsAt = (slot: number): Labels | undefined => snapshot.info(slot).node.metadata.labels;
    return {
      nodeKey: `zones ${pins.map(({ key, values }) => `${key}=${values.join('__')}`)}`,
      filter: (slot) => (broken(pins, labelsAt(slot)).length > 0 ? REFUSED : undefined),
      explain: (slot) =>
        broken(pins, labelsAt(slot)).map(({ claim, key, successor, values }) => {
          const actual = labelsAt(slot)?.[key] ?? labelsAt(slot)?.[successor];
          const cause = `cannot reach the volume of the claim ${claim}, which is in ${values.join(' or ')}`;
          return {
            reason: REASON,
            cause,
            detail: actual ? `is in ${actual}` : `has no label ${key}`,
            claim,
            topologyKey: key,
          };
        }),
    };
  },
  queueingHint(pod, event): boolean {
    const { before, after } = event.change;
    if (wasWritten(event, 'PersistentVolume')) {
      return !before || !isEqual(pinsOf('', before.metadata.labels), pinsOf('', after?.metadata.labels));
    }
    return (
      nodeAdded(event) ||
      nodeRetainted(event) ||
      nodeRelabelled(event) ||
      wasAdded(event, 'StorageClass') ||
      ownClaimWritten(pod, event)
    );
  },
};
