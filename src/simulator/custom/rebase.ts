import { isEqual, isJsonObject, type JsonObject, valueAt } from '../../kube/json.ts';

function nameOf(item: unknown): unknown {
  return valueAt(item, ['name']) ?? valueAt(item, ['metadata', 'name']);
}

function isNamedList(value: unknown): value is JsonObject[] {
  return Array.isArray(value) && value.every((item) => nameOf(item) !== undefined);
}

function rebaseList(real: JsonObject[], before: JsonObject[], after: JsonObject[]): unknown[] {
  const named = (list: JsonObject[], item: JsonObject): JsonObject | undefined =>
    list.find((other) => nameOf(other) === nameOf(item));
  // The model may call the one container that it knows something else than the operator does.
  const isRenamed = before.length === 1 && after.length === 1 && !named(real, before[0] as JsonObject);
  if (isRenamed && nameOf(before[0]) === nameOf(after[0]) && real.length > 0)
    return real.with(0, rebase(real[0] as JsonObject, before[0], after[0]));
  const kept = real.flatMap((item) => rebase(item, named(before, item), named(after, item)) ?? []);
  return [...kept, ...after.filter((item) => !named(real, item) && !named(before, item))];
}

/**
 * Makes in `real` the change that leads from `before` to `after`, and leaves the rest of it alone. The two are what
 * the model of an operator makes, and `real` is what the operator itself made, which has far more in it.
 */
export function rebase<T>(real: T, before: unknown, after: unknown): T {
  if (isEqual(before, after)) return real;
  if (isNamedList(real) && isNamedList(after) && isNamedList(before ?? []))
    return rebaseList(real, (before ?? []) as JsonObject[], after) as T;
  if (!isJsonObject(real) || !isJsonObject(after)) return after as T;
  const earlier = isJsonObject(before) ? before : {};
  const fields = Object.keys({ ...real, ...after }).map((key) => [key, rebase(real[key], earlier[key], after[key])]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as T;
}
