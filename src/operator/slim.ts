import { isJsonObject, type JsonObject, valueAt } from '../kube/json.ts';
import { TRIMMED_IN_SPEC, TRIMMED_IN_STATUS, trimPod, trimPodSpec } from '../kube/trim.ts';
import type { KubeObject, Node, Pod, ReplicaSet } from '../kube/types/index.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The lists that are trimmed. A merge patch replaces a list whole, so none may name one of these. */
const SLIMMED_LISTS: readonly (readonly string[])[] = [
  ...TRIMMED_IN_SPEC.map((list) => ['spec', list]),
  ...TRIMMED_IN_SPEC.map((list) => ['spec', 'template', 'spec', list]),
  ...TRIMMED_IN_STATUS.map((list) => ['status', list]),
];

function slimNode(node: Node): Node {
  // Images only sway scores, and the operator asks the scheduler where a pod fits, not where it fits best.
  return { ...node, status: { ...node.status, images: undefined } };
}

function slimWorkload(workload: ReplicaSet): ReplicaSet {
  const { template } = workload.spec;
  return { ...workload, spec: { ...workload.spec, template: { ...template, spec: trimPodSpec(template.spec) } } };
}

/** Stage pods are cut from gated pods and templates with init containers. In its own namespace the operator writes specs. */
function isKeptWhole(object: KubeObject, operatorNamespace: string): boolean {
  return (
    object.metadata.namespace === operatorNamespace ||
    valueAt(object, ['spec', 'schedulingGates']) !== undefined ||
    valueAt(object, ['spec', 'template', 'spec', 'initContainers']) !== undefined
  );
}

/** The object without the bulk that neither the policies nor the scheduler read. */
export function slim(object: KubeObject, operatorNamespace: string): KubeObject {
  const { managedFields: _, ...metadata } = object.metadata;
  if (metadata.annotations?.[LAST_APPLIED] !== undefined) {
    const { [LAST_APPLIED]: _applied, ...annotations } = metadata.annotations;
    metadata.annotations = annotations;
  }
  const lighter = { ...object, metadata };
  if (isKeptWhole(object, operatorNamespace)) return lighter;
  if (object.kind === 'Pod') return trimPod(lighter as Pod);
  if (object.kind === 'Node') return slimNode(lighter);
  return isJsonObject(valueAt(object, ['spec', 'template', 'spec'])) ? slimWorkload(lighter as ReplicaSet) : lighter;
}

/** The field, if any, at which this patch of a cached object would erase what `slim` left out. */
export function lossyField(cached: KubeObject, patch: JsonObject, operatorNamespace: string): string | undefined {
  if (isKeptWhole(cached, operatorNamespace)) return undefined;
  return SLIMMED_LISTS.find((path) => valueAt(patch, path) !== undefined)?.join('.');
}
