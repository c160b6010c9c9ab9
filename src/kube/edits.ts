import { type Path, withValueAt } from './json.ts';
import { identityOf } from './objects.ts';
import type { KubeObject } from './types/index.ts';

/** One change to the user's objects, which can be tried in memory and then made in their files. */
export type Edit =
  /** Sets one field or list item of the object with this identity; an undefined value removes it. */
  | { readonly action: 'set'; readonly object: string; readonly path: Path; readonly value: unknown }
  /** Adds an object, in the file of the object whose identity is `beside`. */
  | { readonly action: 'add'; readonly added: KubeObject; readonly beside: string };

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
