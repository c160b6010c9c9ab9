import type { CheckResult, Finding, OfferedFix } from '../../answers/check.ts';
import type { Inputs } from '../../kube/inputs.ts';
import { openingOf, placeOf, runsOf } from '../check.ts';
import { seconds } from '../seconds.ts';
import { printable } from '../terminal.ts';

/** What the formats for CI are made from. Each is a file of this folder that exports `render`. */
export interface CiReport {
  /** What a finding was found in. */
  inputsOf(finding: Finding): Inputs;
  /** What was given, as the command line named it. */
  readonly inputName: string;
  readonly result: CheckResult;
  /** Whether this finding fails the run, under `--fail-on`. */
  isFailing(finding: Finding): boolean;
  readonly failsOnNotModelled: boolean;
  readonly failsOnNotJudged: boolean;
  /** The lines that a fix changes, each starting with a space, `+` or `-`. */
  diffOf(fix: OfferedFix): readonly string[];
  progress(text: string): void;
}

export function eventLines(finding: Finding): string[] {
  const lines = finding.timeline.map(({ at, message }) => `${seconds(at).padStart(6)}  ${message}`);
  return lines.length > 0 ? [...lines, runsOf(finding)] : [];
}

/** One sentence or more for each fix, the best first. */
export function fixSentences({ fixes, searched }: Finding): string[] {
  if (fixes.length === 0) return searched ? ['No fix was found that passes the drills.'] : [];
  return fixes.map((fix, i) => [`${openingOf(fix, i)} ${fix.title}.`, fix.cost, ...fix.steps].join(' '));
}

export function bestDiff({ fixes: [best] }: Finding, { diffOf }: CiReport): readonly string[] {
  return best ? diffOf(best) : [];
}

/** All of a finding, as printable lines. */
export function plainText(finding: Finding, report: CiReport): string {
  const { severity, status, headline, explanation } = finding;
  const [best, ...others] = fixSentences(finding);
  return [
    [`${status ? `${status} ` : ''}${severity}: ${headline}`, placeOf(finding)],
    [explanation],
    eventLines(finding),
    [best ?? '', ...bestDiff(finding, report), ...others],
  ]
    .map((lines) => lines.filter(Boolean).map(printable).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}
