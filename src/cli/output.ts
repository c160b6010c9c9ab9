import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { dump } from 'js-yaml';
import { nearMiss } from '../collections/near-miss.ts';
import { isModelled, MODELLED_VERSIONS, parseVersion, type Version } from '../kube/features.ts';
import { LIMITS } from '../manifests/limits.ts';
import { toJson } from '../report/json.ts';
import { printable, type Terminal, terminal } from '../report/terminal.ts';
import { clearProgress } from './progress.ts';

const NARROWEST = 60;
const WIDEST = 120;
/** For pipes and files, so that the same input gives the same bytes. */
const FIXED_WIDTH = 110;

export function stdoutTerminal(): Terminal {
  const { isTTY, columns } = process.stdout;
  return terminal({
    colour: Boolean(isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
    width: isTTY && columns ? Math.min(WIDEST, Math.max(NARROWEST, columns)) : FIXED_WIDTH,
  });
}

export function outputOption<const F extends string = never>(
  ...more: F[]
): Option<'-o, --output <format>', undefined, 'text', undefined, false, 'text' | 'json' | 'yaml' | F> {
  return new Option('-o, --output <format>', 'output format')
    .choices(['text', 'json', 'yaml', ...more])
    .default('text' as const);
}

/** A repeatable option that takes some of `choices`, with commas. */
export function listOption<const Flags extends string, const Choice extends string>(
  flags: Flags,
  description: string,
  choices: readonly Choice[],
): Option<Flags, undefined, undefined, Choice[], false, undefined> {
  const chosen = (word: string): Choice => {
    const choice = choices.find((known) => known === word.trim());
    if (choice) return choice;
    const meant = nearMiss(word, choices);
    throw new InvalidArgumentError(meant ? `Did you mean ${meant}?` : `The choices are ${choices.join(', ')}.`);
  };
  const option = new Option(flags, description).argParser((text, earlier: Choice[] = []) => [
    ...earlier,
    ...text.split(',').map(chosen),
  ]);
  // For help and completion. `choices()` would replace the parser.
  return Object.assign(option, { argChoices: [...choices] });
}

/** A parser for an option that takes a whole number. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function modelledVersion(text: string): Version {
  const version = parseVersion(text);
  if (version && isModelled(version)) return version;
  throw new InvalidArgumentError(`It must be a version from ${MODELLED_VERSIONS}, such as 1.33 or 1.35.2.`);
}

export function seedOption(): Option<'--seed <n>', undefined, undefined, number, false, undefined> {
  return new Option('--seed <n>', 'seed for breaking ties (default: 1)').argParser(wholeNumber(0, LIMITS.seed));
}

export function toYaml(result: unknown): string {
  return dump(result, { noRefs: true, skipInvalid: true, lineWidth: -1 });
}

export function printData(format: 'json' | 'yaml', result: unknown): void {
  const text = format === 'json' ? toJson(result) : toYaml(result);
  clearProgress();
  process.stdout.write(text);
}

/** Writes a result to stdout as data, or as the lines that `text` makes of it. */
export function printResult(
  format: 'text' | 'json' | 'yaml',
  result: unknown,
  text: (terminal: Terminal) => readonly string[],
): void {
  clearProgress();
  if (format === 'text') process.stdout.write(`${text(stdoutTerminal()).join('\n')}\n`);
  else printData(format, result);
}

export function warn(message: string): void {
  clearProgress();
  process.stderr.write(`warning: ${printable(message)}\n`);
}
