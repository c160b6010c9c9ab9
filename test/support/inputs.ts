import type { Inputs } from '../../src/kube/inputs.ts';
import { kindInfo, kindOf } from '../../src/kube/kinds.ts';
import { withMetadata } from '../../src/kube/objects.ts';

function namespaced(object: any) {
  return kindInfo(kindOf(object))?.namespaced && !object.metadata.namespace
    ? withMetadata(object, { namespace: 'default' })
    : object;
}

/** The core's input for objects that are applied, over others that exist. */
export function inputsOf(applied: any[], existing: any[] = [], more: Partial<Inputs> = {}): Inputs {
  return { applied: applied.map(namespaced), existing: existing.map(namespaced), ...more };
}
