import { structuredPatch } from 'diff';
import { dump } from 'js-yaml';
import { Draft } from '../fixes/draft.ts';
import type { Edit } from '../kube/edits.ts';
import type { Inputs } from '../kube/inputs.ts';
import { referenceTo } from '../kube/objects.ts';
import type { KubeObject } from '../kube/types/index.ts';
import type { Collection } from '../manifests/reading/collection.ts';
import { editFiles } from '../manifests/writing/edit.ts';

/** Enough to show where a field goes. */
const CONTEXT_LINES = 2;
/** A longer one is minified JSON, in which nobody could spot the change. */
const LONGEST_LINE = 240;

export function objectText(object: KubeObject | undefined): string {
  return object ? dump(object, { noRefs: true, skipInvalid: true, lineWidth: -1, noArrayIndent: true }) : '';
}

/** Without the indentation that all the lines share. */
function outdented(lines: readonly string[]): string[] {
  const depths = lines.map((line) => line.slice(1).search(/\S/)).filter((depth) => depth >= 0);
  const shared = Math.min(...depths);
  return lines.map((line) => `${line[0]} ${line.slice(1 + shared)}`.trimEnd());
}

function changedLines(before: string, after: string, heading: (line: number) => string): string[] {
  const { hunks } = structuredPatch('', '', before, after, '', '', { context: CONTEXT_LINES });
  return hunks.flatMap(({ oldStart, lines }) => [
    `  # ${heading(oldStart)}`,
    ...outdented(lines.filter((line) => !line.startsWith('\\'))),
  ]);
}

function asYaml(edits: readonly Edit[], inputs: Inputs): string[] {
  return new Draft(inputs, edits)
    .revisions()
    .flatMap(({ before, after }) => changedLines(objectText(before), objectText(after), () => referenceTo(after)));
}

/** What the edits change, each line after a space, `+` or `-`: the user's own lines, or YAML for an object without a file. */
export function fixDiff(edits: readonly Edit[], inputs: Inputs, files: Collection): string[] {
  const { changed, elsewhere } = editFiles(files, edits);
  const own = changed.flatMap(({ file, before, after }) => changedLines(before, after, (line) => `${file}:${line}`));
  return own.some(({ length }) => length > LONGEST_LINE)
    ? asYaml(edits, inputs)
    : [...own, ...asYaml(elsewhere, inputs)];
}
