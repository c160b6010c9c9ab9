import { Collection } from '../manifests/reading/collection.ts';
import { PLAIN_TEXT } from '../manifests/reading/encoding.ts';
import type { Origin } from '../manifests/reading/origin.ts';
import { ownKindFaults } from '../manifests/validating/own-kinds.ts';
import { type PrepareOptions, prepare } from '../manifests/validating/prepare.ts';
import { gapAbout, isPlumbing, type Manifest, type Output, referenceOf } from './manifest.ts';

const NOWHERE: Omit<Origin, 'locate'> = {
  file: { name: '', onDisk: false, encoding: PLAIN_TEXT, bytes: undefined },
  span: { start: 0, end: 0, line: 1 },
  path: [],
};

/** What keeps us from judging an object that is not the user's own, or that holds a variable which we cannot know. */
function faultIn({ value }: Manifest, options: PrepareOptions): string | undefined {
  const { faults } = prepare(structuredClone(value), { ...options, generateName: (prefix) => `${prefix}0` });
  return faults.find(({ severity }) => severity === 'error')?.message;
}

/** Checks rendered objects as files are checked. What is wrong is left in the collection. */
export function collect({ manifests, gaps }: Output, options: Omit<PrepareOptions, 'generateName'>): Collection {
  const collection = new Collection(options);
  collection.notModelled.push(...gaps);
  for (const manifest of manifests.filter(({ value }) => !isPlumbing(value))) {
    const origin = { ...NOWHERE, locate: manifest.locate };
    const { value, isBorrowed } = manifest;
    // Helm installs an object with an unknown field, and the user cannot mend someone else's template.
    const own: PrepareOptions = isBorrowed ? { ...collection.options, unknownFields: 'near-miss' } : collection.options;
    const fault = isBorrowed && faultIn(manifest, own);
    if (fault) {
      collection.notModelled.push(
        gapAbout(manifest, `as it is rendered here, ${referenceOf(value)} is invalid: ${fault}`, true),
      );
      continue;
    }
    const warned = collection.warnings.length;
    const foreign = collection.add(structuredClone(value), origin, own);
    if (foreign) collection.report(undefined, [foreign], origin);
    if (isBorrowed) collection.warnings.length = warned;
  }
  collection.checkOwnKinds(ownKindFaults);
  return collection;
}
