import { type Command, InvalidArgumentError, type OptionValues } from '@commander-js/extra-typings';
import type { InvestigateOptions } from '../answers/findings.ts';
import { nearMiss } from '../collections/near-miss.ts';
import { isRule, RULES, type Rule } from '../drills/rules.ts';
import { LIMITS } from '../manifests/limits.ts';
import { seedOption, wholeNumber } from './output.ts';
import { showProgress } from './progress.ts';

export type DrillOptions = { seed?: number; runs?: number; rule?: Rule[]; skip?: Rule[] };

const ALL_RULES = Object.keys(RULES) as Rule[];

function ruleList(text: string, earlier: Rule[] = []): Rule[] {
  const rules = text.split(',').map((name) => {
    if (isRule(name)) return name;
    const meant = nearMiss(name, ALL_RULES);
    throw new InvalidArgumentError(meant ? `Did you mean ${meant}?` : `The rules are ${ALL_RULES.join(', ')}.`);
  });
  return [...earlier, ...rules];
}

/** Adds the options that say which drills run, and how often. */
export function withDrillOptions<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
): Command<Args, Options & DrillOptions> {
  command
    .option('--rule <rules>', 'only these rules, with commas (repeatable)', ruleList)
    .option('--skip <rules>', 'not these rules', ruleList)
    .option(
      '--runs <n>',
      'orders of breaking ties to try (default: 8, or 1 above 1,000 pods)',
      wholeNumber(1, LIMITS.runs),
    )
    .addOption(seedOption());
  return command as Command<Args, Options & DrillOptions>;
}

export function investigateOptions({ seed, runs, rule = ALL_RULES, skip = [] }: DrillOptions): InvestigateOptions {
  return { seed, runs, rules: rule.filter((name) => !skip.includes(name)), progress: showProgress };
}
