import type { JsonObject } from '../../../kube/json.ts';
import type { KubeObject } from '../../../kube/types/index.ts';
import type { CustomResource } from '../../../workloads/custom-resource.ts';
import { withKnownFields } from '../../../workloads/known-fields.ts';
import type { Check } from '../check.ts';
import type { Rules } from './common.ts';

/** Asks the operator's own rules about a resource whose fields have the right shape, and drops the fields not read. */
function checkResource(resource: CustomResource, value: KubeObject & JsonObject, check: Check): void {
  const known = withKnownFields(value, resource);
  for (const field of Object.keys(value)) delete value[field];
  Object.assign(value, known);
  if (!value.metadata || check.faults.some(({ severity }) => severity === 'error')) return;
  for (const { path, message, suggestion } of resource.objections?.(value) ?? []) check.fail(path, message, suggestion);
}

export function rulesFor(resources: readonly CustomResource[]): Rules {
  return Object.fromEntries(
    resources.map((resource) => [
      resource.kind,
      (value: KubeObject & JsonObject, check: Check) => checkResource(resource, value, check),
    ]),
  );
}
