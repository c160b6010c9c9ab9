import { type Key, keyFor } from '../../kube/objects.ts';
import { claimNamesOf } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { Slot } from '../memory.ts';
import type { World } from '../world.ts';

/** The node that has each single-attach disk, by claim, and since when no pod there wants it. */
export const ATTACHMENTS = new Slot<{ readonly node: string; readonly unwantedSince?: number }>();

export function claimKeysOf(pod: Pod | undefined): Key[] {
  return pod?.spec.volumes ? claimNamesOf(pod).map((name) => keyFor(pod.metadata.namespace, name)) : [];
}

export interface VolumeWait {
  readonly claim: string;
  /** The node that still has the disk; absent while the claim has no volume. */
  readonly attachedTo?: string;
}

/** The claim that keeps a bound pod from starting, if one does. */
export function awaitsVolume(world: World, pod: Pod): VolumeWait | undefined {
  for (const key of claimKeysOf(pod)) {
    const claim = world.view.get('PersistentVolumeClaim', key);
    if (!claim) continue;
    const attachedTo = world.memory(ATTACHMENTS).get(key)?.node;
    if (!claim.spec.volumeName) return { claim: claim.metadata.name };
    if (attachedTo !== undefined && attachedTo !== pod.spec.nodeName) return { claim: claim.metadata.name, attachedTo };
  }
  return undefined;
}
