import { labelValue } from '../../kube/selectors.ts';
import type { Labels, PodSpec } from '../../kube/types/index.ts';
import type { View } from '../view.ts';

const ANNOTATION = 'scheduler.alpha.kubernetes.io/node-selector';

/** Adds to the pod's node selector. Returns the key on which the two disagree, if there is one. */
export function mergeNodeSelector(spec: PodSpec, added: Labels): PodSpec | string {
  const missing = Object.keys(added).filter((key) => spec.nodeSelector?.[key] !== added[key]);
  const conflict = missing.find((key) => labelValue(spec.nodeSelector, key) !== undefined);
  return conflict ?? (missing.length === 0 ? spec : { ...spec, nodeSelector: { ...spec.nodeSelector, ...added } });
}

/** The PodNodeSelector plugin, which is taken to be on wherever a namespace has its annotation. */
export function withNamespaceNodeSelector(spec: PodSpec, view: View, namespace: string): PodSpec | string {
  const text = view.get('Namespace', namespace)?.metadata.annotations?.[ANNOTATION];
  if (!text) return spec;
  const pairs = text.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  const malformed = pairs.find((pair) => pair.length !== 2);
  if (malformed) return `invalid selector: [${malformed.join(' ')}]`;
  const merged = mergeNodeSelector(spec, Object.fromEntries(pairs));
  return typeof merged === 'string'
    ? 'pod node label selector conflicts with its namespace node label selector'
    : merged;
}
