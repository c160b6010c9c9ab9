import { InputError } from '../kube/errors.ts';
import type { KubeObject } from '../kube/types/index.ts';
import { Collection } from './collection.ts';
import { openLists } from './documents.ts';
import { ownKindFaults } from './own-kinds.ts';
import { sizeProblems } from './size.ts';

/** Plain objects, checked as files are. They are copied first, so the caller's stay as they were. */
export function prepareObjects(plain: readonly unknown[], namespace: string, { existing = false } = {}): KubeObject[] {
  const collection = new Collection({ namespace, existing, unknownFields: 'error' });
  openLists(JSON.parse(JSON.stringify(plain)), [], (value) => {
    const foreign = collection.add(value);
    if (foreign) collection.report(undefined, [foreign]);
  });
  collection.checkOwnKinds(ownKindFaults);
  const problems = [...collection.problems, ...sizeProblems(collection.objects)];
  if (problems.length > 0) throw new InputError(problems);
  return collection.objects;
}
