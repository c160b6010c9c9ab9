import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { type CheckResult, check, fails } from '../../answers/check.ts';
import { SEVERITIES } from '../../drills/rules.ts';
import { baselineText, readBaseline } from '../../manifests/baseline.ts';
import { writeAtomically } from '../../manifests/write-atomically.ts';
import { checkLines } from '../../report/check.ts';
import { investigateOptions, withDrillOptions } from '../drill-options.ts';
import { EXIT } from '../failure.ts';
import { readInputs, withInputOptions, withSources } from '../inputs.ts';
import { outputOption, printResult } from '../output.ts';

const EXAMPLES = `
Examples:
  stowage check -f deploy/                           on the built-in cluster
  helm template . | stowage check -f - --nodes 5
  stowage check --live -f deploy/                    is this change safe on my cluster?
  stowage check -f deploy/ -o sarif > stowage.sarif  for code scanning
  stowage check -f deploy/ --write-baseline .stowage-baseline.json`;

const CONDITIONS = [...SEVERITIES, 'not-modelled', 'never'] as const;
type Condition = (typeof CONDITIONS)[number];

function conditionList(text: string, earlier: Condition[] = []): Condition[] {
  const conditions = text.split(',') as Condition[];
  if (conditions.every((condition) => CONDITIONS.includes(condition))) return [...earlier, ...conditions];
  throw new InvalidArgumentError(`The choices are ${CONDITIONS.join(', ')}.`);
}

function isFailure({ findings, notModelled }: CheckResult, conditions: readonly Condition[]): boolean {
  if (conditions.includes('never')) return false;
  const threshold = SEVERITIES.findLast((severity) => conditions.includes(severity));
  return (
    findings.some((finding) => fails(finding, threshold)) ||
    (conditions.includes('not-modelled') && notModelled.length > 0)
  );
}

export function define(command: Command): void {
  withDrillOptions(withInputOptions(command))
    .addOption(outputOption())
    .option('-v, --verbose', 'print every finding in full')
    .addOption(
      new Option('--fixes <for>', 'which findings to search fixes for')
        .choices(['none', 'errors', 'warnings'])
        .default('errors' as const),
    )
    .option(
      '--fail-on <what>',
      'error (the default), warning, note or never; add not-modelled to fail on that too',
      conditionList,
    )
    .option('--baseline <file>', 'findings that are accepted, and do not fail the run')
    .option('--write-baseline <file>', "accept today's findings, and save them as a baseline")
    .addHelpText('after', EXAMPLES)
    .action(async (options) => {
      const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
      const { inputs, scope } = await readInputs(options);
      const result = withSources(inputs, () =>
        check(inputs, { ...investigateOptions(options), scope, baseline, fixes: options.fixes }),
      );
      if (options.writeBaseline !== undefined)
        await writeAtomically(options.writeBaseline, baselineText(result.findings));
      printResult(options.output, result, (terminal) =>
        checkLines(result, terminal, { verbose: options.verbose, diffOf: () => [] }),
      );
      if (options.writeBaseline === undefined && isFailure(result, options.failOn ?? [])) process.exitCode = EXIT.found;
    });
}
