import { admitPod, validatePod } from '../control/admission/index.ts';
import type { View } from '../control/view.ts';
import { findController } from '../control/workloads.ts';
import { withMetadata } from '../kube/objects.ts';
import { templateOf } from '../kube/pods.ts';
import type { Pod, PodSpec } from '../kube/types/index.ts';
import type { Cluster } from '../scheduler/cluster.ts';
import type { PolicyContext } from './context.ts';
import { decisionFor, freeNodeFor } from './fit.ts';
import { withPlacement } from './placement.ts';

/** The spec that the pod's controller makes pods from, if the view holds that controller. */
export function templateSpecOf(pod: Pod, view: View): PodSpec | undefined {
  const controller = findController(view, pod);
  return controller && templateOf(controller)?.spec;
}

/** The pod that its controller would make in this one's place, as admission would leave it. */
export function successorOf(pod: Pod, context: PolicyContext): Pod {
  // From the template where there is one: what was injected into this pod may no longer apply.
  const template = templateSpecOf(pod, context.view);
  const { affinity, nodeSelector, tolerations } = template ?? pod.spec;
  const { name, namespace, labels, ownerReferences } = pod.metadata;
  const fresh: Pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels, ownerReferences },
    spec: { ...pod.spec, affinity, nodeSelector, tolerations, nodeName: template?.nodeName },
  };
  const placed = withPlacement(fresh, context);
  const admitted = placed.ok ? admitPod(placed.object, context.view) : placed;
  return admitted.ok ? admitted.object : fresh;
}

/** The same, for a pod that is still there: the two need different names. */
export function replacementOf(pod: Pod, context: PolicyContext): Pod {
  return withMetadata(successorOf(pod, context), { name: `${pod.metadata.name}-replacement` });
}

/**
 * Binds the pod in the given cluster, or says why it could not run there without displacing another. A pod of another
 * scheduler is judged as kube-scheduler would judge it.
 */
export function tryToRun(pod: Pod, cluster: Cluster): string | undefined {
  if (pod.spec.nodeName) return `its template names the node ${pod.spec.nodeName}`;
  const refused = validatePod(pod, cluster.view);
  if (refused) return refused.message;
  const node = freeNodeFor(pod, cluster);
  if (node !== undefined) return void cluster.bind(pod, node);
  const decision = decisionFor(pod, cluster);
  return decision.fits ? undefined : decision.message;
}
