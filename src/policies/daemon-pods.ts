import { minBy } from '../collections/lists.ts';
import { nameSuffix } from '../collections/random.ts';
import { daemonPodsOn, daemonSpec, shouldRunOn } from '../control/daemon-sets.ts';
import { DONE, type Outcome, on, type Reconciler } from '../control/reconciler.ts';
import type { View } from '../control/view.ts';
import { create, event, type Writes, warning } from '../control/writes.ts';
import { controllerReference, isDeleting, type Key, keyOf } from '../kube/objects.ts';
import { daemonNodeOf } from '../kube/pods.ts';
import { taintsOf } from '../kube/taints.ts';
import type { DaemonSet, Node, Pod } from '../kube/types/index.ts';
import { outcomeOf } from './capability.ts';
import type { DaemonRevision, PolicyContext } from './context.ts';
import { hasOurTaint, withoutOurTaints } from './node-taints.ts';
import { tolerating } from './place/admit.ts';
import { REVISION_LABEL } from './stage-init/stages.ts';
import { differs, nodeDiffers } from './triggers.ts';

/** The newest revision that a real DaemonSet controller has recorded, once it has seen the present template. */
export function recordedRevision(daemonSet: DaemonSet, view: View): DaemonRevision | undefined {
  if (daemonSet.status?.observedGeneration !== daemonSet.metadata.generation) return undefined;
  const latest = minBy(view.controlledBy('ControllerRevision', daemonSet), ({ revision }) => -revision);
  const [hash, template] = [latest?.metadata.labels?.[REVISION_LABEL], latest?.data?.spec?.template];
  return hash && template ? { hash, template } : undefined;
}

/** The pod that the DaemonSet's controller would make, with tolerations for our taints. */
function podFor(daemonSet: DaemonSet, node: Node, { hash, template }: DaemonRevision): Pod {
  const { name, namespace, uid } = daemonSet.metadata;
  const pod: Pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      // The name follows from the place, so that a repeated create is refused.
      name: `${name.slice(0, 54).replace(/[.-]+$/, '')}-${nameSuffix(`${uid} ${node.metadata.name} ${hash}`, 8)}`,
      namespace,
      labels: { ...template.metadata?.labels, [REVISION_LABEL]: hash },
      annotations: template.metadata?.annotations,
      ownerReferences: [{ ...controllerReference(daemonSet), blockOwnerDeletion: undefined }],
    },
    spec: daemonSpec(template.spec, node.metadata.name),
  };
  const ours = taintsOf(node).filter((taint) => !taintsOf(withoutOurTaints(node)).includes(taint));
  return tolerating(
    pod,
    ours.map(({ key, effect }) => ({ key, operator: 'Exists', effect })),
  );
}

function isShutOut(daemonSet: DaemonSet, node: Node, view: View): boolean {
  return (
    !isDeleting(daemonSet) &&
    !shouldRunOn(daemonSet, node) &&
    shouldRunOn(daemonSet, withoutOurTaints(node)) &&
    daemonPodsOn(view, daemonSet, node.metadata.name).length === 0
  );
}

function closedNodes(view: View): Key[] {
  return view.list('Node').filter(hasOurTaint).map(keyOf);
}

/**
 * A DaemonSet's controller makes no pod on a node whose taint its template does not tolerate, and its rollout deletes
 * the one that is there. It does keep a pod that someone else makes for it. So where the taint is ours, we make that
 * pod. Editing the template instead would restart the daemon everywhere, and a GitOps tool would undo the edit.
 */
export const keepDaemonPods: Reconciler<PolicyContext> = {
  name: 'daemon-pods',
  triggers: [
    on('Node', (change) => (change.after && hasOurTaint(change.after) && nodeDiffers(change) ? [change.key] : [])),
    on('Pod', ({ before, after }) => (before && !after ? [daemonNodeOf(before) ?? []].flat() : [])),
    on('DaemonSet', (change, view) =>
      differs(change, ({ spec, status }) => [spec.template, status?.observedGeneration]) ? closedNodes(view) : [],
    ),
    on('ControllerRevision', (_, view) => closedNodes(view)),
  ],
  *reconcile(name, context): Writes<Outcome> {
    const { view } = context;
    const node = view.get('Node', name);
    if (!node || !hasOurTaint(node)) return DONE;
    let success = true;
    for (const daemonSet of view.list('DaemonSet')) {
      const revision = isShutOut(daemonSet, node, view) ? context.latestRevision(daemonSet) : undefined;
      if (!revision) continue;
      const reply = yield* create(podFor(daemonSet, node, revision));
      if (reply.ok)
        yield event(
          daemonSet,
          'DaemonPodMade',
          `Stowage makes ${reply.object.metadata.name} for ${name}, which it has tainted`,
        );
      else if (reply.code !== 409)
        yield warning(daemonSet, 'WriteRefused', `its pod for ${name} is refused: ${reply.message}`);
      success &&= reply.ok;
    }
    return outcomeOf(success);
  },
};
