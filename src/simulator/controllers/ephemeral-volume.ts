import { DONE, type Outcome, on } from '../../control/reconciler.ts';
import { create, type Writes } from '../../control/writes.ts';
import { controllerReference } from '../../kube/objects.ts';
import { claimNameOf } from '../../kube/pods.ts';
import type { Controller } from '../world.ts';

/** Makes the claims of a pod's generic ephemeral volumes. They go with the pod. */
export const ephemeralVolumeController: Controller = {
  name: 'ephemeral volume',
  triggers: [
    on('Pod', ({ key, before, after }) =>
      !before && after?.spec.volumes?.some(({ ephemeral }) => ephemeral) ? [key] : [],
    ),
  ],
  *reconcile(key, { view }): Writes<Outcome> {
    const pod = view.get('Pod', key);
    for (const volume of pod?.spec.volumes ?? []) {
      const template = volume.ephemeral?.volumeClaimTemplate;
      if (!pod || !template) continue;
      const metadata = {
        ...template.metadata,
        name: claimNameOf(pod, volume) ?? '',
        namespace: pod.metadata.namespace,
        ownerReferences: [controllerReference(pod)],
      };
      yield* create({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: template.spec });
    }
    return DONE;
  },
};
