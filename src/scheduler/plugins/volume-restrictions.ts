import { keyFor, keyOf, namespaceOf } from '../../kube/objects.ts';
import type { PodSpec, Volume } from '../../kube/types/index.ts';
import type { PodInfo } from '../cache/pod-info.ts';
import { departedPod, holdsPlace, nodeAdded, nodeRetainted, ownClaimWritten } from '../events.ts';
import {
  type Filter,
  type Finding,
  type Plugin,
  type PodOverlay,
  podsIn,
  podsOf,
  resolvable,
  type Status,
  shift,
  type Veto,
} from '../framework.ts';
import { findClaim, missingClaim } from './claims.ts';
import { podNames } from './shared.ts';

const DISK_REASON = 'node(s) had no available disk';
const DISK_IN_USE = resolvable(DISK_REASON);

interface Disk {
  readOnly?: boolean;
  pdName?: string;
  volumeID?: string;
  iqn?: string;
  monitors?: string[];
  pool?: string;
  image?: string;
}

function eitherWrites(a: Disk, b: Disk): boolean {
  return !(a.readOnly && b.readOnly);
}

/** The inline volume sources that two pods on one node cannot share. */
const CLASHES: readonly (readonly [string, (a: Disk, b: Disk) => boolean])[] = [
  ['gcePersistentDisk', (a, b) => a.pdName === b.pdName && eitherWrites(a, b)],
  ['awsElasticBlockStore', (a, b) => a.volumeID === b.volumeID],
  ['iscsi', (a, b) => a.iqn === b.iqn && eitherWrites(a, b)],
  [
    'rbd',
    (a, b) =>
      a.image === b.image &&
      (a.pool ?? 'rbd') === (b.pool ?? 'rbd') &&
      Boolean(a.monitors?.some((monitor) => b.monitors?.includes(monitor))) &&
      eitherWrites(a, b),
  ],
];

function disksOf({ volumes = [] }: PodSpec): Volume[] {
  return volumes.filter((volume) => CLASHES.some(([source]) => volume[source]));
}

function usesDisk({ volumes = [] }: PodSpec, disks: readonly Volume[]): boolean {
  return disks.some((disk) =>
    volumes.some((volume) =>
      CLASHES.some(([source, clash]) => disk[source] && volume[source] && clash(disk[source], volume[source])),
    ),
  );
}

function namedClaims({ volumes = [] }: PodSpec): string[] {
  return volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
}

export const volumeRestrictions: Plugin = {
  name: 'VolumeRestrictions',
  preFilter(cycle): Filter | Veto | undefined {
    const { claimInUseReason } = cycle.view.platform.features;
    const { info, view, table } = cycle;
    if (!info.spec.volumes) return undefined;
    const exclusive = new Set<string>();
    for (const name of namedClaims(info.spec)) {
      const claim = findClaim(view, info.namespace, name);
      if (!claim) return missingClaim(name);
      if (claim.spec.accessModes?.includes('ReadWriteOncePod')) exclusive.add(name);
    }
    const taken = [...exclusive].flatMap((claim) => {
      const pods = view
        .lookup('Pod', 'claim', keyFor(info.namespace, claim))
        .filter((pod) => holdsPlace(pod) && table.slotOf(pod.spec.nodeName) !== undefined);
      return pods.length > 0 ? { claim, pods } : [];
    });
    const disks = disksOf(info.spec);
    if (disks.length === 0 && taken.length === 0) return undefined;
    const diskUsers = (slot: number, overlay: PodOverlay): PodInfo[] =>
      disks.length > 0 ? podsIn(cycle, slot, overlay).filter(({ spec }) => usesDisk(spec, disks)) : [];
    const isTaken = (overlay: PodOverlay): boolean =>
      taken.length + shift(overlay, ({ spec }) => namedClaims(spec).filter((name) => exclusive.has(name)).length) > 0;
    return {
      filter(slot, overlay): Status | undefined {
        if (diskUsers(slot, overlay).length > 0) return DISK_IN_USE;
        return isTaken(overlay) ? resolvable(claimInUseReason) : undefined;
      },
      explain(slot, overlay): Finding[] {
        const users = diskUsers(slot, overlay);
        if (users.length > 0) {
          const cause = "holds a pod that uses one of the pod's disks";
          return [{ reason: DISK_REASON, cause, detail: podNames(users), pods: podsOf(cycle, users) }];
        }
        const promised = [...exclusive].map((claim) => ({ claim, pods: podsOf(cycle, overlay.added) }));
        return (taken.length > 0 ? taken : promised).map(({ claim, pods }) => {
          const cause = `cannot mount the ReadWriteOncePod claim ${claim}, which is in use`;
          return { reason: claimInUseReason, cause, detail: `used by ${pods.map(keyOf).join(', ')}`, pods, claim };
        });
      },
    };
  },
  queueingHint(pod, event): boolean {
    const departed = departedPod(event);
    if (!departed)
      return nodeAdded(event) || nodeRetainted(event) || (ownClaimWritten(pod, event) && !event.change.before);
    if (namespaceOf(departed) !== namespaceOf(pod)) return false;
    const freed = namedClaims(departed.spec);
    return usesDisk(departed.spec, disksOf(pod.spec)) || namedClaims(pod.spec).some((name) => freed.includes(name));
  },
};
