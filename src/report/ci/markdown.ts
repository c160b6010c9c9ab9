import type { Finding } from '../../answers/check.ts';
import { unique } from '../../collections/lists.ts';
import { capitalised, counted } from '../../collections/words.ts';
import { SEVERITIES } from '../../drills/rules.ts';
import { builtInSentence } from '../basis.ts';
import { placeOf, tallyOf } from '../check.ts';
import { folded as foldedFindings } from '../environments.ts';
import { notJudgedSentences, otherGaps } from '../not-judged.ts';
import { notModelledSentences } from '../not-modelled.ts';
import { code, codeBlock, prose } from './markdown-text.ts';
import { bestDiff, type CiReport, eventLines, fixSentences } from './report.ts';

/** A GitHub comment holds 65,536 characters. The shares add up to less, with room for the headings. */
const SHARES = {
  errors: 30_000,
  warnings: 14_000,
  notes: 4000,
  existing: 4000,
  notJudged: 4000,
  notModelled: 4000,
} as const;
/** Lets a workflow find its earlier comment, and update it. */
const MARKER = '<!-- stowage -->';

function blocks(...parts: readonly string[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** `summary` is HTML, and so never holds a user's text. */
function folded(summary: string, content: string): string {
  return content && blocks(`<details><summary>${summary}</summary>`, content, '</details>');
}

/** As many entries as fit in `bytes`, and a count of the rest. */
function fitted<T>(items: readonly T[], entryOf: (item: T) => string, separator: string, bytes: number): string {
  const entries: string[] = [];
  let left = bytes;
  for (const item of items) {
    const entry = entryOf(item);
    left -= Buffer.byteLength(entry + separator);
    if (left < 0) break;
    entries.push(entry);
  }
  const hidden = items.length - entries.length;
  return blocks(entries.join(separator), hidden > 0 ? `And ${hidden} more: \`-o html\` has room for them.` : '');
}

function headlineOf({ namespace, workload, headline }: Finding, qualified: boolean): string {
  return code(qualified ? `${namespace}/${workload}` : workload) + prose(headline.slice(workload.length));
}

function tagsOf(finding: Finding): string {
  return [placeOf(finding), finding.rule].filter(Boolean).map(code).join(' · ');
}

function fullEntry(finding: Finding, qualified: boolean, report: CiReport): string {
  const [best = '', ...others] = fixSentences(finding).map(prose);
  return blocks(
    `#### ${capitalised(finding.severity)}: ${headlineOf(finding, qualified)}`,
    tagsOf(finding),
    prose(finding.explanation),
    best,
    codeBlock('diff', bestDiff(finding, report)),
    folded(
      others.length > 0 ? 'What happens, and other fixes' : 'What happens',
      blocks(codeBlock('text', eventLines(finding)), ...others),
    ),
  );
}

export function render(given: CiReport): string {
  const report = { ...given, result: foldedFindings(given.result) };
  const { findings, notModelled, notJudged } = report.result;
  const qualified = unique(findings.map(({ namespace }) => namespace)).length > 1;
  const item = (finding: Finding, ...sentences: string[]): string =>
    `- ${[`${headlineOf(finding, qualified)} (${tagsOf(finding)}).`, ...sentences.map(prose)].join(' ')}`;
  const explained = (finding: Finding): string =>
    item(finding, finding.explanation, ...fixSentences(finding).slice(0, 1));
  const existing = findings.filter(({ status }) => status === 'existing');
  const [errors = [], warnings = [], notes = []] = SEVERITIES.map((wanted) =>
    findings.filter(({ severity, status }) => severity === wanted && status !== 'existing'),
  );
  const gaps = notModelledSentences(otherGaps(notModelled));
  return `${blocks(
    MARKER,
    '### Stowage',
    tallyOf(report.result),
    fitted(errors, (finding) => fullEntry(finding, qualified, report), '\n\n', SHARES.errors),
    notJudged.length > 0 ? '#### Not judged' : '',
    fitted(notJudgedSentences(notJudged), (gap) => `- ${prose(gap)}`, '\n', SHARES.notJudged),
    folded(counted(warnings.length, 'warning'), fitted(warnings, explained, '\n', SHARES.warnings)),
    folded(counted(notes.length, 'note'), fitted(notes, explained, '\n', SHARES.notes)),
    folded(counted(existing.length, 'existing finding'), fitted(existing, item, '\n', SHARES.existing)),
    folded(
      'Not modelled',
      fitted(gaps, (gap) => `- ${prose(gap)}`, '\n', SHARES.notModelled),
    ),
    prose(builtInSentence(report.result) ?? ''),
  )}\n`;
}
