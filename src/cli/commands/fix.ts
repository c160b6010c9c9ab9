import type { Command } from '@commander-js/extra-typings';
import type { FixResult } from '../../answers/fix.ts';
import type { Edit } from '../../kube/edits.ts';
import { writeFiles } from '../../manifests/writing/changed-file.ts';
import { fixLines } from '../../report/fix.ts';
import { unifiedDiff } from '../../report/fix-diff.ts';
import { investigateOptions, withDrillOptions } from '../drill-options.ts';
import { EXIT } from '../failure.ts';
import { fixProject } from '../fixing.ts';
import { withInputOptions } from '../input-options.ts';
import { outputOption, printResult } from '../output.ts';
import { readProject } from '../project.ts';

const EXAMPLES = `
Examples:
  stowage fix -f deploy/                       print the fixes for errors as a diff
  stowage fix -f deploy/ --write               make the safe ones
  stowage fix -f deploy/ --write --unsafe      and those that give something up
  stowage fix -f deploy/ --warnings --rule ineffective-constraint
  stowage fix -f chart/ --values prod.yaml     the fixes as values
  stowage fix -f overlays/prod --write         as patches in that overlay
  stowage fix --live -n shop                   kubectl commands for what runs now`;

/** Whether an error has no fix, or one whose edits are not all in the files. */
function leavesErrors({ fixed, unfixed }: FixResult, unwritten: readonly Edit[]): boolean {
  const pending = fixed.filter((cure) => cure.fix.edits.some((edit) => unwritten.includes(edit)));
  return [...unfixed, ...pending.flatMap(({ cures }) => cures)].some(({ severity }) => severity === 'error');
}

export function define(command: Command): void {
  withDrillOptions(withInputOptions(command))
    .option('--write', 'edit the files')
    .option('--unsafe', 'also choose fixes that give something up, such as a guarantee or more replicas')
    .option('--warnings', 'cure warnings too')
    .option('--notes', 'cure warnings and notes too')
    .addOption(outputOption())
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const project = await readProject(options);
      const { warnings, notes, unsafe, write: written = false } = options;
      const { result, changed, elsewhere, patches } = await fixProject(project, {
        ...investigateOptions(options),
        warnings,
        notes,
        unsafe,
      });
      if (written) await writeFiles(changed);
      const report = {
        ...result,
        files: changed.map((change) => ({ file: change.file, diff: unifiedDiff(change) ?? '' })),
        written,
        patches,
      };
      printResult(options.output, report, (terminal) => fixLines(report, terminal, warnings ?? notes));
      if (leavesErrors(result, written ? elsewhere : result.edits)) process.exitCode = EXIT.found;
      else if (result.judgedNothing) process.exitCode = EXIT.unanswered;
    });
}
