import { combinedFix, type Named } from '../answers/environments.ts';
import { type FixOptions, type FixResult, fix } from '../answers/fix.ts';
import type { Edit } from '../kube/edits.ts';
import type { ChangedFile } from '../manifests/writing/changed-file.ts';
import { editFiles } from '../manifests/writing/edit.ts';
import { type ObjectPatch, patchesFor } from '../report/fix-patches.ts';
import { DISK, type Texts, withTexts } from '../sources/files/store.ts';
import { siteOf } from './checking.ts';
import { warn } from './output.ts';
import { withSources } from './problems.ts';
import type { Project } from './project.ts';

export interface Fixed {
  readonly result: FixResult;
  readonly changed: readonly ChangedFile[];
  /** The edits that no file takes, and the same as patches. */
  readonly elsewhere: readonly Edit[];
  readonly patches: readonly ObjectPatch[];
}

/** Fixes one environment after the other. Each starts from the files as the fixes so far leave them. */
export async function fixProject(project: Project, options: FixOptions): Promise<Fixed> {
  const parts: Named<FixResult>[] = [];
  const [changed, elsewhere, patches]: [ChangedFile[], Edit[], ObjectPatch[]] = [[], [], []];
  let texts: Texts = new Map();
  for (const subject of project.subjects) {
    const { name, rendered, scope } = subject;
    const environment =
      texts.size > 0 ? await rendered?.environment.again(withTexts(DISK, texts)) : rendered?.environment;
    const inputs = (environment && texts.size > 0 && rendered?.inputsOf(environment)) || subject.inputs;
    let result = withSources(inputs, () => fix(inputs, { ...options, scope, isIgnored: project.ignoresIn(subject) }));
    let left: readonly Edit[];
    if (environment) {
      const { writeBack } = await import('../sources/write-back.ts');
      ({
        result,
        texts,
        elsewhere: left,
      } = await writeBack(result, siteOf(environment, project, options), texts, Boolean(options.unsafe)));
    } else {
      const edited = editFiles(subject.files, result.edits);
      changed.push(...edited.changed);
      left = edited.elsewhere;
    }
    const [stream] = subject.files.streams;
    if (left.length > 0 && stream?.bytes?.includes('\n# Source: '))
      warn(
        'the next helm upgrade undoes a patch. To get the fix as values, pass the chart itself: -f CHART --values FILE',
      );
    parts.push({ name, result });
    elsewhere.push(...left);
    patches.push(...patchesFor(left, inputs, subject.options));
  }
  if (texts.size > 0) changed.push(...(await import('../sources/write-back.ts')).changedFiles(texts));
  return { result: combinedFix(parts), changed, elsewhere, patches };
}
