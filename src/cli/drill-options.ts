import { type Command, Option, type OptionValues } from '@commander-js/extra-typings';
import type { InvestigateOptions } from '../answers/findings.ts';
import { ALL_RULES, type Rule } from '../drills/rules.ts';
import { InputError } from '../kube/errors.ts';
import { LIMITS } from '../manifests/limits.ts';
import { listOption, seedOption, wholeNumber } from './output.ts';
import { showProgress } from './progress.ts';

export type DrillOptions = { seed?: number; runs?: number; effort?: 'auto' | 'full'; rule?: Rule[]; skip?: Rule[] };

/** Adds the options that say which drills run, and how often. */
export function withDrillOptions<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
): Command<Args, Options & DrillOptions> {
  command
    .addOption(listOption('--rule <rules>', 'only these rules, with commas', ALL_RULES))
    .addOption(listOption('--skip <rules>', 'not these rules', ALL_RULES))
    .option(
      '--runs <n>',
      'orders of arrival and of breaking ties to try (default: 8, or 1 above 1,000 pods)',
      wholeNumber(1, LIMITS.runs),
    )
    .addOption(
      new Option('--effort <level>', 'full cuts nothing on a large cluster (default: auto)').choices(['auto', 'full']),
    )
    .addOption(seedOption());
  return command as Command<Args, Options & DrillOptions>;
}

export function investigateOptions({
  seed,
  runs,
  effort,
  rule = ALL_RULES,
  skip = [],
}: DrillOptions): InvestigateOptions {
  const rules = rule.filter((name) => !skip.includes(name));
  if (rules.length === 0) throw new InputError('--skip leaves no rule to check');
  return { seed, runs, effort, rules, progress: showProgress };
}
