import { listed } from '../../collections/words.ts';
import { InputError } from '../../kube/errors.ts';
import { isKind, kindInfo, kindOf } from '../../kube/kinds.ts';
import { referenceTo } from '../../kube/objects.ts';
import { formatSelector, selects } from '../../kube/selectors.ts';
import type { KubeObject, LabelSelector } from '../../kube/types/index.ts';

/** Nodes, classes, bound pods and our own kinds describe the cluster rather than the change. */
function describesCluster(object: KubeObject): boolean {
  return !kindInfo(kindOf(object))?.namespaced || (isKind(object, 'Pod') && Boolean(object.spec.nodeName));
}

/** What `kubectl apply -l` would apply. */
export function selectApplied(
  objects: readonly KubeObject[],
  selector: LabelSelector,
  warn: (message: string) => void,
): KubeObject[] {
  const matches = (object: KubeObject): boolean => selects(selector, object.metadata.labels);
  const kept = (object: KubeObject): boolean => matches(object) || describesCluster(object);
  const left = objects.filter((object) => !kept(object));
  if (left.length > 0 && !objects.some(matches)) {
    throw new InputError({
      message: `no object in the manifests has the labels ${formatSelector(selector)}`,
      suggestion: "As with kubectl apply, -l looks at an object's own labels, not at those of its pods.",
    });
  }
  if (left.length > 0) warn(`-l leaves out ${listed(left.map(referenceTo))}`);
  return objects.filter(kept);
}
