import { withNamespaceNodeSelector } from '../../control/admission/node-selector.ts';
import type { View } from '../../control/view.ts';
import { type Reply, refusal } from '../../control/writes.ts';
import { namespaceOf } from '../../kube/objects.ts';
import type { Pod, PodSpec } from '../../kube/types/index.ts';

const BLANK: PodSpec = { containers: [] };

export function hasNodeSelector(namespace: string, view: View): boolean {
  return withNamespaceNodeSelector(BLANK, view, namespace) !== BLANK;
}

/** Stands in for the PodNodeSelector admission plugin, which managed clusters leave off. */
export function withNamespaceSelector(pod: Pod, view: View): Reply<Pod> {
  const spec = withNamespaceNodeSelector(pod.spec, view, namespaceOf(pod));
  return typeof spec === 'string' ? refusal(403, spec) : { ok: true, object: { ...pod, spec } };
}
