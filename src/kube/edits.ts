import type { Identity } from './identity.ts';
import { isEqual, isJsonObject, type Path, withValueAt } from './json.ts';
import { identityOf } from './objects.ts';
import type { KubeObject } from './types/index.ts';

/** One change to the user's objects, which can be tried in memory and then made in their files. */
export type Edit =
  /** Sets one field or list item of the object with this identity; an undefined value removes it. */
  | { readonly action: 'set'; readonly object: Identity; readonly path: Path; readonly value: unknown }
  /** Adds an object, in the file of the object whose identity is `beside`. */
  | { readonly action: 'add'; readonly added: KubeObject; readonly beside: Identity };

export function applyEdits(objects: readonly KubeObject[], edits: readonly Edit[]): KubeObject[] {
  const edited = [...objects];
  for (const edit of edits) {
    if (edit.action === 'add') {
      edited.push(edit.added);
      continue;
    }
    const position = edited.findLastIndex((object) => identityOf(object) === edit.object);
    const target = edited[position];
    if (target) edited[position] = withValueAt(target, edit.path, edit.value);
  }
  return edited;
}

/** Sets one field or list item; an undefined value removes it. */
export interface FieldChange {
  readonly path: Path;
  readonly value: unknown;
}

/** The smallest changes that turn one value into another, in an order that keeps list positions true. */
export function changesBetween(before: unknown, after: unknown, path: Path): FieldChange[] {
  if (isEqual(before, after)) return [];
  if (isJsonObject(before) && isJsonObject(after)) {
    // Removals come last, so that a map is never empty on the way, which would cost it its style.
    const keys = [...Object.keys(after), ...Object.keys(before).filter((key) => !Object.hasOwn(after, key))];
    const own = (map: typeof before, key: string): unknown => (Object.hasOwn(map, key) ? map[key] : undefined);
    return keys.flatMap((key) => changesBetween(own(before, key), own(after, key), [...path, key]));
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return [{ path, value: after }];
  if (before.length <= after.length)
    return after.flatMap((item, index) => changesBetween(before[index], item, [...path, index]));
  const gone = before.findIndex((item) => !after.some((kept) => isEqual(kept, item)));
  const index = gone < 0 ? before.length - 1 : gone;
  return [{ path: [...path, index], value: undefined }, ...changesBetween(before.toSpliced(index, 1), after, path)];
}
