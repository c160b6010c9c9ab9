export type JsonObject = Record<string, unknown>;
export type Path = readonly (string | number)[];

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function areItemsEqual(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!isEqual(a[i], b[i])) return false;
  return true;
}

/** Deep equality, where a field set to undefined is an absent one. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  if (Array.isArray(a)) return Array.isArray(b) && areItemsEqual(a, b);
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  for (const key in a) if (!isEqual(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** `{ ...object, ...fields }`, which V8 runs several times slower when fields are new or objects vary in shape. */
export function withFields<T extends object>(object: T, fields: Partial<T>): T {
  return Object.assign({}, object, fields);
}

/** RFC 7386. Untouched parts are shared with the target. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return patch;
  const merged = new Map(isJsonObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, step) => (value as JsonObject | null | undefined)?.[step], root);
}

/** A copy with `value` at `path`, making the containers on the way. Undefined removes the field or the item. */
export function withValueAt<T>(root: T, path: Path, value: unknown): T {
  const [step, ...rest] = path;
  if (step === undefined) return value as T;
  const child = withValueAt(valueAt(root, [step]), rest, value);
  if (typeof step === 'number') {
    const items: unknown[] = Array.isArray(root) ? root : [];
    return (child === undefined ? items.toSpliced(step, 1) : items.toSpliced(step, 1, child)) as T;
  }
  if (child !== undefined) return { ...root, [step]: child };
  return Object.fromEntries(Object.entries(root ?? {}).filter(([key]) => key !== step)) as T;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    isJsonObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}
