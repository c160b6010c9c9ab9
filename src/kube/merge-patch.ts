import { isEqual, isJsonObject, type JsonObject } from './json.ts';

/** The RFC 7386 patch that turns `before` into `after`. It names no field that the two agree on or both lack. */
export function mergePatchBetween(before: object, after: object): JsonObject {
  const [from, to] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const patch = new Map<string, unknown>();
  for (const key of new Set([...from.keys(), ...to.keys()])) {
    const [was, is] = [from.get(key), to.get(key)];
    if (isEqual(was, is)) continue;
    if (isJsonObject(was) && isJsonObject(is)) patch.set(key, mergePatchBetween(was, is));
    // Nulling the whole map would also remove the annotations that the caller's copy of the object leaves out.
    else if (key === 'annotations' && isJsonObject(was)) patch.set(key, mergePatchBetween(was, {}));
    else patch.set(key, is ?? null);
  }
  return Object.fromEntries(patch);
}
