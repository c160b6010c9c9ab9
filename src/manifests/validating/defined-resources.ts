import type { JsonObject } from '../../kube/json.ts';
import { withMetadata } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { DEFINITION_ANNOTATION, definedKind } from '../../workloads/defined/index.ts';
import type { Definition } from '../../workloads/defined/schema.ts';
import { customType } from './api-types.ts';
import { Check } from './check.ts';
import type { Prepared, PrepareOptions } from './prepare.ts';
import { rulesFor } from './rules/custom-resources.ts';
import { RULES } from './rules/index.ts';
import { Walk } from './walk.ts';

/** Checks a custom resource against its WorkloadDefinition. `outline` is what was kept of it while none was known. */
export function prepareDefined(
  value: JsonObject,
  outline: KubeObject,
  definition: Definition,
  { existing, namespace: fallback }: PrepareOptions,
): Prepared {
  const kind = definedKind(definition);
  const { name, namespace = fallback } = outline.metadata;
  const object = { ...value, ...outline, metadata: { ...(value.metadata as object), name, namespace } };
  const check = new Check(object, existing);
  new Walk(check, 'near-miss', new Map([...RULES, ...Object.entries(rulesFor([kind]))])).value(
    object,
    customType(kind),
  );
  const { faults } = check;
  if (faults.some(({ severity }) => severity === 'error')) return { faults };
  const annotations = {
    ...(object as KubeObject).metadata.annotations,
    [DEFINITION_ANNOTATION]: JSON.stringify(definition),
  };
  return { object: withMetadata(object, { annotations }), faults };
}
