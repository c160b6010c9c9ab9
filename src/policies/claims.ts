import type { View } from '../control/view.ts';
import { keyFor } from '../kube/objects.ts';
import { claimNameOf } from '../kube/pods.ts';
import type { ClaimSpec, Pod, Volume } from '../kube/types/index.ts';

/** The claim behind a pod's volume; for an ephemeral one that is not made yet, its template. */
export function claimOf(pod: Pod, volume: Volume, view: View): ClaimSpec | undefined {
  const name = claimNameOf(pod, volume);
  const claim =
    name === undefined ? undefined : view.get('PersistentVolumeClaim', keyFor(pod.metadata.namespace, name));
  return claim?.spec ?? volume.ephemeral?.volumeClaimTemplate?.spec;
}

export function isSingleNode({ accessModes = [] }: ClaimSpec): boolean {
  return !accessModes.some((mode) => mode.endsWith('Many'));
}
