import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import { dump } from 'js-yaml';
import { listed } from '../collections/words.ts';
import { Draft } from '../fixes/draft.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import type { JsonObject } from '../kube/json.ts';
import { referenceTo } from '../kube/objects.ts';
import { withRecordedFields } from '../kube/ownership.ts';
import { redacted } from '../kube/private-fields.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Collection } from '../manifests/reading/collection.ts';
import { type ChangedFile, UNDECODED } from '../manifests/writing/changed-file.ts';
import { editFiles } from '../manifests/writing/edit.ts';
import { privateLines } from './private-lines.ts';

/** Enough to show where a field goes. */
const REPORT_CONTEXT = 2;
const PATCH_CONTEXT = 3;
/** A longer one is minified JSON, in which nobody could spot the change. */
const LONGEST_LINE = 240;

type Texts = Omit<ChangedFile, 'write'>;

export function objectText(object: KubeObject | undefined): string {
  return object ? dump(object, { noRefs: true, skipInvalid: true, lineWidth: -1, noArrayIndent: true }) : '';
}

function hunksOf(before: string, after: string, context: number): StructuredPatchHunk[] {
  return structuredPatch('', '', before, after, '', '', { context }).hunks;
}

function showsTooMuch({ oldStart, oldLines, lines }: StructuredPatchHunk, before: string): boolean {
  const privacy = privateLines(before, oldStart, oldStart + oldLines);
  return lines
    .filter((line) => /^[ -]/.test(line))
    .some((line, i) =>
      line.startsWith('-')
        ? privacy.get(oldStart + i) === 'secret'
        : // Context that could not be decoded would not match the file.
          privacy.has(oldStart + i) || line.includes(UNDECODED),
    );
}

/**
 * The change with as much context as shows nothing private; undefined if a line that changes holds a secret itself.
 * The context is the same on both sides, since `patch` takes a lopsided hunk to lie at the start or end of the file.
 */
function discreetHunks({ before, after }: Texts, mostContext: number): StructuredPatchHunk[] | undefined {
  for (let context = mostContext; context >= 0; context--) {
    const hunks = hunksOf(before, after, context);
    if (!hunks.some((hunk) => showsTooMuch(hunk, before))) return hunks;
  }
  return undefined;
}

/** For `patch -p0`. Undefined where it could not apply without repeating a secret. */
export function unifiedDiff(change: Texts): string | undefined {
  const hunks = discreetHunks(change, PATCH_CONTEXT);
  // Unless a tab and a label follow it, `patch` ends a name at its first space.
  const [oldHeader, newHeader] = change.file.includes(' ') ? ['before', 'after'] : [];
  const headers = { oldFileName: change.file, newFileName: change.file, oldHeader, newHeader };
  return hunks && formatPatch({ ...headers, hunks }, FILE_HEADERS_ONLY);
}

/** Without the indentation that all the lines share. */
function outdented(lines: readonly string[]): string[] {
  const depths = lines.map((line) => line.slice(1).search(/\S/)).filter((depth) => depth >= 0);
  const shared = Math.min(...depths);
  return lines.map((line) => `${line[0]} ${line.slice(1 + shared)}`.trimEnd());
}

function shownLines(hunks: readonly StructuredPatchHunk[], heading: (line: number) => string): string[] {
  return hunks.flatMap(({ oldStart, lines }) => [
    `  # ${heading(oldStart)}`,
    ...outdented(lines.filter((line) => !line.startsWith('\\'))),
  ]);
}

/** Without what the cluster has added, which would only be in the way as the lines around a change. */
function asWritten(object: KubeObject): KubeObject {
  const {
    apiVersion,
    kind,
    metadata,
    status: _,
    ...rest
  } = withRecordedFields(object, undefined) as KubeObject & JsonObject;
  const { name, namespace, labels, annotations } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, ...rest };
}

/** What the edits change in the objects, whatever file they are in. */
export function objectDiff(edits: readonly Edit[], inputs: Inputs): string[] {
  const shown = (object: KubeObject | undefined): string => objectText(object && redacted(asWritten(object)));
  return new Draft(inputs, edits)
    .revisions()
    .flatMap(({ before, after }) =>
      shownLines(hunksOf(shown(before), shown(after), REPORT_CONTEXT), () => referenceTo(after)),
    );
}

/** Helm values, with all the keys above them, which the few lines around a change in a long file would not show. */
export function valuesDiff(values: JsonObject, files: readonly string[]): string[] {
  const lines = dump(values, { lineWidth: -1 }).trimEnd().split('\n');
  return [`  # values${files.length > 0 ? `, in ${listed(files)}` : ''}`, ...lines.map((line) => `+ ${line}`)];
}

function isTooLong(line: string): boolean {
  return line.slice(1).trim().length > LONGEST_LINE;
}

/** The lines of the user's files that change. Undefined if they cannot be shown. */
export function filesDiff(changed: readonly Texts[]): string[] | undefined {
  const lines: string[] = [];
  for (const change of changed) {
    // This comes first, since looking for secrets in a minified file means parsing all of it.
    const changing = hunksOf(change.before, change.after, 0).flatMap((hunk) => hunk.lines);
    const hunks = changing.some(isTooLong) ? undefined : discreetHunks(change, REPORT_CONTEXT);
    if (!hunks) return undefined;
    lines.push(...shownLines(hunks, (line) => `${change.file}:${line}`));
  }
  return lines.some(isTooLong) ? undefined : lines;
}

/** What the edits change, each line after a space, `+` or `-`: the user's own lines, or YAML for an object without a file. */
export function fixDiff(edits: readonly Edit[], inputs: Inputs, files: Collection): string[] {
  const { changed, elsewhere } = editFiles(files, edits);
  const own = filesDiff(changed);
  return own ? [...own, ...objectDiff(elsewhere, inputs)] : objectDiff(edits, inputs);
}
