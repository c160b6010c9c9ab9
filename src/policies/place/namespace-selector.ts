import { withNamespaceNodeSelector } from '../../control/admission/node-selector.ts';
import { type Reply, refusal } from '../../control/writes.ts';
import { namespaceOf } from '../../kube/objects.ts';
import type { Pod, PodSpec } from '../../kube/types/index.ts';
import type { Scope } from '../context.ts';

const BLANK: PodSpec = { containers: [] };

export function hasNodeSelector(namespace: string, { view, namespaceNodeSelector }: Scope): boolean {
  return namespaceNodeSelector !== false && withNamespaceNodeSelector(BLANK, view, namespace) !== BLANK;
}

/** Stands in for the PodNodeSelector admission plugin, which managed clusters leave off. */
export function withNamespaceSelector(
  pod: Pod,
  { view, namespaceNodeSelector, excludedNamespaces }: Scope,
): Reply<Pod> {
  if (namespaceNodeSelector === false || excludedNamespaces?.includes(namespaceOf(pod)))
    return { ok: true, object: pod };
  const spec = withNamespaceNodeSelector(pod.spec, view, namespaceOf(pod));
  return typeof spec === 'string' ? refusal(403, spec) : { ok: true, object: { ...pod, spec } };
}
