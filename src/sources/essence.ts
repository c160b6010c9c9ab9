import { withDefaults } from '../kube/defaults.ts';
import { isJsonObject, type JsonObject, valueAt } from '../kube/json.ts';
import { redacted } from '../kube/private-fields.ts';
import type { KubeObject } from '../kube/types/index.ts';

function without(isNothing: (item: unknown) => boolean, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => without(isNothing, item));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, without(isNothing, item)] as const);
  return Object.fromEntries(entries.filter(([, item]) => !isNothing(item)));
}

/** The API server takes a field that is null to be absent. */
export function withoutNulls(value: unknown): unknown {
  return without((item) => item === null || item === undefined, value);
}

function isEmpty(item: unknown): boolean {
  return typeof item === 'object' && Object.keys(item ?? {}).length === 0;
}

function defaulted(object: KubeObject): KubeObject {
  try {
    return withDefaults(object);
  } catch {
    // A wrong guess at a value can put anything in any field. Such an object only has to differ from the right one.
    return object;
  }
}

/**
 * What must be equal for two renders of an object to mean the same to the drills. Private text is left out, since charts
 * make up passwords and put checksums of them in annotations.
 */
export function essenceOf(value: JsonObject): unknown {
  const object = redacted(defaulted(withoutNulls(value) as KubeObject));
  return without(isEmpty, {
    metadata: {
      labels: valueAt(object, ['metadata', 'labels']),
      annotations: valueAt(object, ['metadata', 'annotations']),
    },
    spec: valueAt(object, ['spec']),
  });
}
