import { type Command, Option } from '@commander-js/extra-typings';
import { fails } from '../../answers/check.ts';
import { SEVERITIES } from '../../drills/rules.ts';
import { baselineText, readBaseline } from '../../manifests/baseline.ts';
import { writeAtomically } from '../../manifests/writing/write-atomically.ts';
import { checkLines } from '../../report/check.ts';
import type { CiReport } from '../../report/ci/report.ts';
import { checkProject } from '../checking.ts';
import { investigateOptions, withDrillOptions } from '../drill-options.ts';
import { EXIT } from '../failure.ts';
import { inputName, withInputOptions } from '../input-options.ts';
import { listOption, outputOption, printResult, warn } from '../output.ts';
import { clearProgress, showProgress } from '../progress.ts';
import { readProject } from '../project.ts';

const EXAMPLES = `
Examples:
  stowage check -f deploy/                           on the built-in cluster
  stowage check -f chart/ --values prod.yaml         a chart, with the fix as a value
  stowage check -f . --base main                     what a change brings to each environment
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
    .option('--base <ref>', 'check the change from this git revision; only new findings fail')
    .option('--baseline <file>', 'findings that are accepted, and do not fail the run')
    .option('--write-baseline <file>', "accept today's findings, and save them as a baseline")
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
      const project = await readProject(options);
      // Short text shows no warning's timeline, and each costs a replay.
      const isBrief = options.output === 'text' && !options.verbose && ['none', 'errors'].includes(options.fixes);
      const {
        inputsOf,
        diffOf,
        result: found,
      } = await checkProject(project, {
        ...investigateOptions(options),
        baseline,
        fixes: options.fixes,
        warningTimelines: isBrief ? false : undefined,
      });
      // An ignore may well be meant for what this run leaves out.
      const isPartial = found.checked.unchanged?.length || (options.environment ?? options.rule ?? options.skip);
      const unusedIgnores = isPartial ? [] : project.unusedIgnores();
      for (const place of unusedIgnores) warn(`${place}: this ignore matches no finding`);
      const result = unusedIgnores.length > 0 ? { ...found, unusedIgnores } : found;
      if (options.writeBaseline !== undefined)
        await writeAtomically(options.writeBaseline, baselineText(result.findings));
      const gate = gateOf(options.writeBaseline === undefined ? (options.failOn ?? project.failOn ?? []) : ['never']);
      const { output, verbose } = options;
      if (output === 'text' || output === 'json' || output === 'yaml') {
        printResult(output, result, (terminal) => checkLines(result, terminal, { verbose, diffOf }));
      } else {
        const { render } = await CI_FORMATS[output]();
        const text = render({
          inputsOf,
          inputName: inputName(project.subjects[0]?.options ?? options),
          result,
          ...gate,
          diffOf,
          progress: showProgress,
        });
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
