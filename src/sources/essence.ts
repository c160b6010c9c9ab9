import { withDefaults } from '../kube/defaults.ts';
import type { FieldChange } from '../kube/edits.ts';
import { isEqual, isJsonObject, type JsonObject, valueAt } from '../kube/json.ts';
import { redacted } from '../kube/private-fields.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { leavesOf } from './helm/values.ts';
import { withChanges } from './manifest.ts';

function without(isNothing: (item: unknown) => boolean, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => without(isNothing, item));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, without(isNothing, item)] as const);
  return Object.fromEntries(entries.filter(([, item]) => !isNothing(item)));
}

/** The API server takes a field that is null to be absent. */
function withoutNulls(value: unknown): unknown {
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

/** Charts put the time into labels, to force a rollout. Only selectors give a label's value a meaning. */
function withoutMadeUp(value: unknown, field = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutMadeUp(item));
  if (!isJsonObject(value)) return field === 'caBundle' ? '' : value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, field === 'labels' ? '' : withoutMadeUp(item, key)]),
  );
}

/**
 * What must be equal for two renders of an object to mean the same to the drills. Private text, data and certificates
 * are left out, since charts make up passwords and put checksums of them in annotations.
 */
export function essenceOf(value: JsonObject): unknown {
  const { data: _data, stringData: _text, binaryData: _bytes, ...rest } = withoutNulls(value) as JsonObject;
  return without(isEmpty, withoutMadeUp(redacted(defaulted(rest as unknown as KubeObject))));
}

export function isSame(a: JsonObject, b: JsonObject): boolean {
  return isEqual(a, b) || isEqual(essenceOf(a), essenceOf(b));
}

/** Whether `now` is `before` with these changes, also where they lie in what `isSame` passes over. */
export function hasChanges(now: JsonObject, before: JsonObject, fields: readonly FieldChange[]): boolean {
  const wanted = withChanges(before, fields);
  const unseen = fields.filter(({ path }) =>
    path.some((step) => ['labels', 'annotations', 'data'].includes(String(step))),
  );
  const isThere = ({ path, value }: FieldChange): boolean =>
    leavesOf(value).every(([inner, leaf]) => isEqual(valueAt(now, [...path, ...inner]) ?? undefined, leaf));
  return isSame(now, wanted) && unseen.every(isThere);
}
