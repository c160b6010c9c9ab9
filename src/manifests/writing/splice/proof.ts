import { applyEdits, type Edit } from '../../../kube/edits.ts';
import { isEqual } from '../../../kube/json.ts';
import { identityOf } from '../../../kube/objects.ts';
import type { KubeObject } from '../../../kube/types/index.ts';
import { Collection } from '../../reading/collection.ts';
import { DocumentReader } from '../../reading/documents.ts';
import type { SourceFile } from '../../reading/origin.ts';
import type { Span } from '../../reading/spans.ts';

export interface Rewrite {
  readonly file: SourceFile;
  readonly before: Buffer;
  readonly after: Buffer;
}

type Range = Pick<Span, 'start' | 'end'>;

const EVERYTHING: Range = { start: 0, end: Number.POSITIVE_INFINITY };

/** The objects that touch the range, by identity; undefined if anything is wrong with them. */
function reread(
  file: SourceFile,
  bytes: Buffer,
  range: Range,
  files: Collection,
): Record<string, KubeObject> | undefined {
  const collection = new Collection(files.options);
  const documents = new DocumentReader({ ...file, bytes }, bytes, range);
  documents.read(({ value }) => collection.add(value));
  if (documents.problems.length + collection.problems.length > 0) return undefined;
  return Object.fromEntries(collection.objects.map((object) => [identityOf(object), object]));
}

/**
 * Whether the new text means exactly what the edits make of the old one. The two differ only within `changed`, so the
 * rest of a large file is read only if need be: a generated name, for one, depends on the objects before it.
 */
export function meansTheEdits(
  { file, before, after }: Rewrite,
  changed: Range,
  edits: readonly Edit[],
  files: Collection,
): boolean {
  return [changed, EVERYTHING].some(({ start, end }) => {
    const wanted = applyEdits(Object.values(reread(file, before, { start, end }, files) ?? {}), edits);
    const actual = reread(file, after, { start, end: end + after.length - before.length }, files);
    return (
      actual !== undefined && isEqual(actual, reread(file, Buffer.from(JSON.stringify(wanted)), EVERYTHING, files))
    );
  });
}
