import { InputError } from '../kube/errors.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { Collection } from './collection.ts';
import { openLists } from './documents.ts';

/** Plain objects, checked as files are. They are copied first, so the caller's stay as they were. */
export function prepareObjects(plain: readonly unknown[], namespace: string, { existing = false } = {}): KubeObject[] {
  const collection = new Collection({ namespace, existing, unknownFields: 'error' });
  openLists(JSON.parse(JSON.stringify(plain)), [], (value) => {
    const foreign = collection.add(value);
    if (foreign) collection.problems.push(foreign);
  });
  if (collection.problems.length > 0) throw new InputError(collection.problems);
  return collection.objects;
}
