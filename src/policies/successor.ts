import { admitPod, validatePod } from '../control/admission/index.ts';
import { findController } from '../control/workloads.ts';
import { templateOf } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import type { Cluster } from '../scheduler/cluster.ts';
import type { Scope } from './context.ts';
import { withPlacement } from './placement.ts';

/** The pod that its controller would make in this one's place, as admission would leave it. */
export function successorOf(pod: Pod, scope: Scope): Pod {
  const controller = findController(scope.view, pod);
  // From the template where there is one: what was injected into this pod may no longer apply.
  const template = controller && templateOf(controller)?.spec;
  const { affinity, nodeSelector, tolerations } = template ?? pod.spec;
  const { name, namespace, labels, ownerReferences } = pod.metadata;
  const fresh: Pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels, ownerReferences },
    spec: { ...pod.spec, affinity, nodeSelector, tolerations, nodeName: template?.nodeName },
  };
  const placed = withPlacement(fresh, scope);
  const admitted = placed.ok ? admitPod(placed.object, scope.view) : placed;
  return admitted.ok ? admitted.object : fresh;
}

/** Binds the pod in the given cluster, or says why it can run nowhere. Another scheduler's pod gets the benefit of the doubt. */
export function tryToRun(pod: Pod, cluster: Cluster): string | undefined {
  if (pod.spec.nodeName) return `its template names the node ${pod.spec.nodeName}`;
  const refused = validatePod(pod, cluster.view);
  if (refused) return refused.message;
  if (!cluster.handles(pod)) return undefined;
  const decision = cluster.decide(pod);
  if (!decision.fits) return decision.preemption ? undefined : decision.message;
  const [node] = decision.best;
  if (node) cluster.bind(pod, node);
  return undefined;
}
