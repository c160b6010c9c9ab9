import { autoscalerOf } from '../../control/workloads.ts';
import { isKind } from '../../kube/kinds.ts';
import { identityOf, keyOf, referenceTo } from '../../kube/objects.ts';
import { formatAmount } from '../../kube/quantity.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { knativeController, serviceKeyOf } from '../knative/service.ts';
import type { World } from '../world.ts';
import { hpaController } from './hpa.ts';
import { LOADS } from './load.ts';

/** Sets a workload's CPU use, and tells whatever scales it. The load on a Knative revision is its Service's. */
export function setLoad(world: World, workload: KubeObject, millicores: number): void {
  const service = isKind(workload, 'Deployment')
    ? world.view.get('KnativeService', serviceKeyOf(workload) ?? '')
    : undefined;
  const loaded = service ?? workload;
  const autoscaler = autoscalerOf(world.view, identityOf(loaded));
  world.memory(LOADS).set(identityOf(loaded), millicores);
  world.emit(
    workload,
    'LoadChanged',
    `the load on ${referenceTo(loaded)} is now ${formatAmount('cpu', millicores)} CPU`,
  );
  if (autoscaler) world.wake(hpaController, keyOf(autoscaler));
  if (isKind(loaded, 'KnativeService')) world.wake(knativeController, keyOf(loaded));
}
