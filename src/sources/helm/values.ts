import { changesBetween } from '../../kube/edits.ts';
import { isEqual, isJsonObject, type JsonObject, mergePatch, type Path, valueAt } from '../../kube/json.ts';
import { readMap, textMeaning } from '../files/documents.ts';
import type { Tree } from '../files/tree.ts';
import type { Manifest, Rewrite } from '../manifest.ts';

/** As Helm merges values files. A null stays, since it is what takes a chart's default away. */
export function merged(base: unknown, values: JsonObject): JsonObject {
  const old = isJsonObject(base) ? base : {};
  const entries = Object.entries(values).map(([key, value]) => [
    key,
    isJsonObject(value) ? merged(old[key], value) : value,
  ]);
  return { ...old, ...Object.fromEntries(entries) };
}

/** What the user's values may become. Where a null only undoes a value of their own, to delete that one is neater. */
export function versionsOf(own: unknown, values: JsonObject): JsonObject[] {
  const [withoutNulls, withNulls] = [mergePatch(own, values) as JsonObject, merged(own, values)];
  const removesOwn = leavesOf(values).some(([path, value]) => value === null && valueAt(own, path) !== undefined);
  return removesOwn && !isEqual(withoutNulls, withNulls) ? [withoutNulls, withNulls] : [withNulls];
}

export function leavesOf(value: unknown, path: readonly string[] = []): [readonly string[], unknown][] {
  if (!isJsonObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
}

export function* intoValuesFile(tree: Tree, file: string, values: JsonObject): Iterable<Rewrite> {
  for (const version of versionsOf(readMap(tree, file), values))
    yield { texts: new Map([[tree.real(file), textMeaning(tree.text(file), version)]]) };
}

/** Into the map that an object, such as a HelmRelease, has at `path`. */
export async function* intoObject(owner: Manifest, path: Path, values: JsonObject): AsyncIterable<Rewrite> {
  const own = valueAt(owner.value, path);
  for (const version of versionsOf(own, values))
    yield* owner.rewrites({ fields: changesBetween(own, version, path), added: [] });
}
