import { InputError, type Problem } from '../../kube/errors.ts';
import type { Version } from '../../kube/features.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { ownKindFaults } from '../validating/own-kinds.ts';
import { sizeProblems } from '../validating/size.ts';
import { Collection } from './collection.ts';
import { openLists } from './documents.ts';

export interface PreparedObjects {
  readonly objects: readonly KubeObject[];
  /** How many there were, with those that play no part in placement. */
  readonly given: number;
  readonly notModelled: readonly NotModelled[];
  problemsUnder(version: Version): Problem[];
}

function copied(plain: readonly unknown[]): unknown {
  try {
    return JSON.parse(JSON.stringify(plain));
  } catch (error) {
    throw new InputError(`the objects are not plain JSON data: ${error instanceof Error ? error.message : error}`);
  }
}

/** Plain objects, checked as files are. They are copied first, so the caller's stay as they were. */
export function prepareObjects(
  plain: readonly unknown[],
  namespace: string,
  { existing = false } = {},
): PreparedObjects {
  const collection = new Collection({ namespace, existing, unknownFields: 'error' });
  let given = 0;
  openLists(copied(plain), [], (value) => {
    given++;
    const foreign = collection.add(value);
    if (foreign) collection.report(undefined, [foreign]);
  });
  collection.checkOwnKinds(ownKindFaults);
  const { objects, notModelled } = collection;
  const problems = [...collection.problems, ...sizeProblems(objects)];
  if (problems.length > 0) throw new InputError(problems);
  return { objects, given, notModelled, problemsUnder: (version) => collection.problemsUnder(version) };
}
