import { DONE, type Outcome, on, type Reconciler } from '../../control/reconciler.ts';
import type { View } from '../../control/view.ts';
import type { Writes } from '../../control/writes.ts';
import { keyOf } from '../../kube/objects.ts';
import { isActive } from '../../kube/pods.ts';
import type { Pod } from '../../kube/types/index.ts';
import { bringTo, outcomeOf } from '../capability.ts';
import type { Scope } from '../context.ts';
import { FAILOVER_ANNOTATION, hasMark } from '../marks.ts';
import { governing } from '../matching.ts';
import { differs, isSelectedFor, onPolicyChange } from '../triggers.ts';
import { withFailover } from './tolerations.ts';

function concerns(pod: Pod | undefined, view: View): boolean {
  return pod !== undefined && (hasMark(pod, FAILOVER_ANNOTATION) || isSelectedFor('failover', pod, view));
}

/** Brings pods that already run in step with the policies. */
export const retimePods: Reconciler<Scope> = {
  name: 'failover',
  triggers: [
    on('Pod', (change, view) =>
      concerns(change.after, view) && differs(change, ({ metadata, spec }) => [metadata.labels, spec.tolerations])
        ? [change.key]
        : [],
    ),
    ...onPolicyChange('failover', (view, namespace) =>
      view
        .list('Pod', namespace)
        .filter((pod) => concerns(pod, view))
        .map(keyOf),
    ),
  ],
  *reconcile(key, scope): Writes<Outcome> {
    const pod = scope.view.get('Pod', key);
    if (!pod) return DONE;
    const isOver = !isActive(pod) && governing('failover', pod, scope) !== undefined;
    return outcomeOf(isOver || (yield* bringTo(pod, withFailover(pod, scope))));
  },
};
