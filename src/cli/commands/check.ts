import { type Command, Option } from '@commander-js/extra-typings';
import { check, fails, type OfferedFix } from '../../answers/check.ts';
import { SEVERITIES } from '../../drills/rules.ts';
import { baselineText, readBaseline } from '../../manifests/baseline.ts';
import { writeAtomically } from '../../manifests/writing/write-atomically.ts';
import { checkLines } from '../../report/check.ts';
import type { CiReport } from '../../report/ci/report.ts';
import { fixDiff } from '../../report/fix-diff.ts';
import { investigateOptions, withDrillOptions } from '../drill-options.ts';
import { EXIT } from '../failure.ts';
import { inputName, readInputs, withInputOptions, withSources } from '../inputs.ts';
import { listOption, outputOption, printResult } from '../output.ts';
import { clearProgress, showProgress } from '../progress.ts';

const EXAMPLES = `
Examples:
  stowage check -f deploy/                           on the built-in cluster
  helm template . | stowage check -f - --nodes 5
  stowage check --live -f deploy/                    is this change safe on my cluster?
  stowage check -f deploy/ -o sarif > stowage.sarif  for code scanning
  stowage check -f deploy/ --write-baseline .stowage-baseline.json`;

const CI_FORMATS = {
  sarif: () => import('../../report/ci/sarif.ts'),
  junit: () => import('../../report/ci/junit.ts'),
  markdown: () => import('../../report/ci/markdown.ts'),
  html: () => import('../../report/ci/html.ts'),
};

const CONDITIONS = [...SEVERITIES, 'not-judged', 'not-modelled', 'never'] as const;
type Condition = (typeof CONDITIONS)[number];

function gateOf(
  conditions: readonly Condition[],
): Pick<CiReport, 'isFailing' | 'failsOnNotModelled' | 'failsOnNotJudged'> {
  const open = conditions.includes('never');
  const threshold = SEVERITIES.findLast((severity) => conditions.includes(severity));
  return {
    isFailing: (finding) => !open && fails(finding, threshold),
    failsOnNotJudged: !open && conditions.includes('not-judged'),
    failsOnNotModelled: !open && conditions.includes('not-modelled'),
  };
}

export function define(command: Command): void {
  withDrillOptions(withInputOptions(command))
    .addOption(outputOption('sarif', 'junit', 'markdown', 'html'))
    .option('-v, --verbose', 'print every finding in full')
    .addOption(
      new Option('--fixes <for>', 'which findings to search fixes for')
        .choices(['none', 'errors', 'warnings', 'notes'])
        .default('errors' as const),
    )
    .addOption(listOption('--fail-on <what>', 'what exits 1, with commas; by default, error', CONDITIONS))
    .option('--baseline <file>', 'findings that are accepted, and do not fail the run')
    .option('--write-baseline <file>', "accept today's findings, and save them as a baseline")
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
      const { inputs, scope, files } = await readInputs(options);
      // Short text shows no warning's timeline, and each costs a replay.
      const isBrief = options.output === 'text' && !options.verbose && ['none', 'errors'].includes(options.fixes);
      const result = withSources(inputs, () =>
        check(inputs, {
          ...investigateOptions(options),
          scope,
          baseline,
          fixes: options.fixes,
          warningTimelines: isBrief ? false : undefined,
        }),
      );
      if (options.writeBaseline !== undefined)
        await writeAtomically(options.writeBaseline, baselineText(result.findings));
      const gate = gateOf(options.writeBaseline === undefined ? (options.failOn ?? []) : ['never']);
      const diffOf = ({ edits }: OfferedFix): string[] => fixDiff(edits, inputs, files);
      const { output, verbose } = options;
      if (output === 'text' || output === 'json' || output === 'yaml') {
        printResult(output, result, (terminal) => checkLines(result, terminal, { verbose, diffOf }));
      } else {
        const { render } = await CI_FORMATS[output]();
        const text = render({ inputs, inputName: inputName(options), result, ...gate, diffOf, progress: showProgress });
        clearProgress();
        process.stdout.write(text);
      }
      const isFailing =
        result.findings.some(gate.isFailing) ||
        (gate.failsOnNotModelled && result.notModelled.length > 0) ||
        (gate.failsOnNotJudged && result.notJudged.length > 0);
      if (isFailing) process.exitCode = EXIT.found;
      else if (result.checked.judgedNothing) process.exitCode = EXIT.unanswered;
    });
}
