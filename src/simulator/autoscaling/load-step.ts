import { autoscalerOf } from '../../control/workloads.ts';
import { identityOf, keyOf, referenceTo } from '../../kube/objects.ts';
import { formatAmount } from '../../kube/quantity.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { currentPart, lineageOf, workloadKind } from '../../workloads/index.ts';
import { kedaController } from '../custom/keda.ts';
import { knativeController } from '../knative/service.ts';
import type { World } from '../world.ts';
import { hpaController } from './hpa.ts';
import { LOADS } from './load.ts';

/** Sets a workload's CPU use, and tells whatever scales it. The load on a revision passes to its successors. */
export function setLoad(world: World, workload: KubeObject, millicores: number): void {
  const revised = lineageOf(world.view, identityOf(workload)).find((owner) => workloadKind(owner)?.hasRevisions);
  const loaded = revised ?? currentPart(world.view, workload);
  const autoscaler = autoscalerOf(world.view, identityOf(loaded));
  world.memory(LOADS).set(identityOf(loaded), millicores);
  world.emit(
    workload,
    'LoadChanged',
    `the load on ${referenceTo(loaded)} is now ${formatAmount('cpu', millicores)} CPU`,
  );
  if (autoscaler) world.wake(hpaController, keyOf(autoscaler));
  for (const scaled of world.view.list('ScaledObject', loaded.metadata.namespace))
    world.wake(kedaController, keyOf(scaled));
  if (revised) world.wake(knativeController, keyOf(loaded));
}
