import { budgetStatus } from '../../control/budgets.ts';
import { isKind } from '../../kube/kinds.ts';
import { keyOf } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { daemonSetController } from '../controllers/daemon-set.ts';
import type { World } from '../world.ts';

/** The final state, with the statuses that the simulation derives only on demand. */
export function finalObjects(world: World): KubeObject[] {
  const final = world.fork();
  for (const set of final.view.list('DaemonSet')) final.wake(daemonSetController, keyOf(set));
  final.reconcile();
  return final.view.all().map((object) => {
    if (!isKind(object, 'PodDisruptionBudget')) return object;
    const { unscalable: _, ...status } = budgetStatus(final.view, object);
    return { ...object, status };
  });
}
