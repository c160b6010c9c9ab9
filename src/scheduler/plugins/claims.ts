import type { View } from '../../control/view.ts';
import { keyFor } from '../../kube/objects.ts';
import type { KubeObject, PersistentVolumeClaim, StorageClass } from '../../kube/types/index.ts';
import type { Veto } from '../framework.ts';

export function findClaim(view: View, namespace: string, name: string): PersistentVolumeClaim | undefined {
  return view.get('PersistentVolumeClaim', keyFor(namespace, name));
}

/** Of a claim or a volume; empty for none. */
export function classNameOf({ metadata, spec }: KubeObject & { spec: { storageClassName?: string } }): string {
  return metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName ?? '';
}

export function findClass(view: View, claim: PersistentVolumeClaim): StorageClass | undefined {
  return view.get('StorageClass', classNameOf(claim));
}

export function missingClaim(claim: string): Veto {
  return {
    veto: { reason: `persistentvolumeclaim "${claim}" not found`, cause: `the claim ${claim} does not exist`, claim },
  };
}
