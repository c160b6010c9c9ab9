import { DONE, type Outcome, on } from '../control/reconciler.ts';
import { create, type Writes } from '../control/writes.ts';
import { namespaceOf } from '../kube/objects.ts';
import { type PolicyContext, policyReconcilers, policyWebhook } from '../policies/index.ts';
import { revisionsOf } from './controllers/revisions.ts';
import type { Controller, Wiring, World } from './world.ts';

export function policyContextOf(world: World): PolicyContext {
  return {
    view: world.view,
    now: world.now,
    operatorNamespace: 'stowage-system',
    forkCluster: () => world.cluster.fork(),
    latestRevision: (daemonSet) => revisionsOf(world, daemonSet).latest,
  };
}

/** Policies find their pods namespace by namespace, and an input need not list those. */
const impliedNamespaces: Controller = {
  name: 'implied-namespaces',
  triggers: [on('Pod', ({ before, after }) => (after && !before ? [namespaceOf(after)] : []))],
  *reconcile(name, { view }): Writes<Outcome> {
    if (!view.get('Namespace', name)) yield* create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    return DONE;
  },
};

/** The operator's own code, run as one of the simulated cluster's controllers and webhooks. */
export const OPERATOR: Required<Wiring> = {
  controllers: [
    impliedNamespaces,
    ...policyReconcilers.map(
      (reconciler): Controller => ({
        ...reconciler,
        reconcile: (key, world) => reconciler.reconcile(key, policyContextOf(world)),
      }),
    ),
  ],
  webhook: {
    admitPod: (pod, world) => policyWebhook.admitPod(pod, policyContextOf(world)),
    admitEviction: (pod, world, dryRun) => policyWebhook.admitEviction(pod, policyContextOf(world), dryRun),
  },
};
