import type { Cure, FixResult, Problem } from '../answers/fix.ts';
import { countOf } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { SEVERITIES } from '../drills/rules.ts';
import type { Fix } from '../fixes/index.ts';
import { basisLines, sections, styled } from './basis.ts';
import type { ObjectPatch } from './fix-patches.ts';
import { notJudgedLines, otherGaps } from './not-judged.ts';
import { printable, type Style, type Terminal, wrap } from './terminal.ts';

export interface FixReport extends FixResult {
  /** `patch -p0` takes each diff. It is empty where a line that changes also holds a secret. */
  readonly files: readonly { readonly file: string; readonly diff: string }[];
  readonly written: boolean;
  readonly patches: readonly ObjectPatch[];
}

const INDENT = '  ';
const DIFF_STYLES: Readonly<Record<string, Style>> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** A tab and a line's own carriage return stay as they are, or the diff would no longer apply. */
function verbatim(text: string): string[] {
  return text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => line.replace(/[^\t\r]+|\r(?!$)/g, printable));
}

function heading({ severity, headline, rule, namespace, environment }: Problem, { paint }: Terminal): string {
  const place = [rule, namespace !== 'default' && `in ${namespace}`, environment && `of ${environment}`]
    .filter(Boolean)
    .join(', ');
  return `${paint(severity === 'error' ? 'red' : 'yellow', severity)}  ${paint('bold', printable(headline))}  ${paint('dim', printable(`(${place})`))}`;
}

function offerLines(opening: string, { title, cost, steps }: Fix, { width }: Terminal): string[] {
  return [
    ...wrap(`${opening} ${title}. ${cost}`, width, INDENT),
    ...steps.flatMap((step) => wrap(step, width, `${INDENT}${INDENT}* `, `${INDENT}${INDENT}  `)),
  ];
}

function cureLines({ cures, fix, alternatives }: Cure, terminal: Terminal): string[] {
  return [
    ...cures.map((problem) => heading(problem, terminal)),
    ...offerLines('Fix, verified:', fix, terminal),
    ...alternatives.flatMap((other) => offerLines('Or', other, terminal).map((line) => terminal.paint('dim', line))),
  ];
}

function unfixedLines(problem: FixResult['unfixed'][number], terminal: Terminal): string[] {
  const offers = problem.fixes.flatMap((fix, i) => offerLines(i === 0 ? 'Left to you:' : 'Or', fix, terminal));
  const none = styled('No fix was found that passes the drills.', 'dim', terminal, INDENT);
  return [heading(problem, terminal), ...(offers.length > 0 ? offers : none)];
}

function diffLines(diff: string, { paint }: Terminal): string[] {
  return verbatim(diff).map((line) => {
    const style = DIFF_STYLES[line.charAt(0)];
    return style ? paint(style, line) : line;
  });
}

function patchLines(patches: readonly ObjectPatch[], terminal: Terminal): string[] {
  if (patches.length === 0) return [];
  const items = patches.flatMap(({ kustomize }) => (kustomize === undefined ? [] : verbatim(kustomize)));
  const added = patches.flatMap(({ manifest, object }) => (manifest ? object : []));
  const resources = added.length > 0 ? `, with ${listed(added)} among its resources` : '';
  return sections(
    [
      terminal.paint('dim', '# No file can take these changes. With kubectl:'),
      ...patches.flatMap(({ kubectl }) => verbatim(kubectl)),
    ],
    items.length > 0
      ? [terminal.paint('dim', printable(`# Or in a kustomization${resources}:`)), 'patches:', ...items]
      : [],
  );
}

function tally(problems: readonly Problem[]): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = countOf(problems, (problem) => problem.severity === severity);
    return count > 0 ? counted(count, severity) : [];
  });
  return listed(counts);
}

function summaryOf({ fixed, unfixed, files, written, patches, judgedNothing }: FixReport, warnings: boolean): string {
  if (fixed.length + unfixed.length === 0 && judgedNothing) return 'Nothing could be judged.';
  if (fixed.length + unfixed.length === 0)
    return warnings ? 'Nothing to fix.' : 'No errors to fix. --warnings cures warnings too.';
  const names = listed(files.map(({ file }) => file));
  const sentences = [
    fixed.length > 0 && `Found fixes for ${tally(fixed.flatMap(({ cures }) => cures))}.`,
    files.length > 0 && (written ? `Wrote ${names}.` : `--write makes the changes in ${names}.`),
    patches.length > 0 && `${counted(patches.length, 'object')} must be changed by hand.`,
    unfixed.length > 0 && `${tally(unfixed)} ${unfixed.length === 1 ? 'is' : 'are'} left.`,
    unfixed.some(({ fixes }) => fixes.some(({ unsafe }) => unsafe)) &&
      'A fix that gives something up is made only with --write --unsafe.',
  ];
  return sentences.filter(Boolean).join(' ');
}

export function fixLines(report: FixReport, terminal: Terminal, warnings = false): string[] {
  const isClean = report.unfixed.every(({ severity }) => severity !== 'error');
  return [
    ...sections(
      ...report.fixed.map((cure) => cureLines(cure, terminal)),
      ...report.unfixed.map((problem) => unfixedLines(problem, terminal)),
      report.files.flatMap(({ file, diff }) =>
        diff
          ? diffLines(diff, terminal)
          : printable(`# ${file} has no diff, since a line that changes may hold a secret.`),
      ),
      patchLines(report.patches, terminal),
      notJudgedLines(report.notJudged, terminal),
      styled(
        summaryOf(report, warnings),
        isClean ? (report.notJudged.length > 0 ? 'yellow' : 'green') : 'red',
        terminal,
      ),
    ),
    ...basisLines({ ...report, notModelled: otherGaps(report.notModelled) }, terminal),
  ];
}
