import type { CheckResult, Finding, OfferedFix } from '../answers/check.ts';
import { countOf, groupBy, unique } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { ruleInfo, SEVERITIES, type Severity } from '../drills/rules.ts';
import { formatDuration, SECOND } from '../kube/time.ts';
import { basisLines, sections, styled } from './basis.ts';
import { folded } from './environments.ts';
import { notJudgedCount, notJudgedLines, otherGaps } from './not-judged.ts';
import { columns, printable, type Style, type Terminal, wrap } from './terminal.ts';

export interface CheckReportOptions {
  /** Every finding in full, with no grouping. */
  readonly verbose?: boolean;
  /** The lines that a fix changes, each starting with a space, `+` or `-`. */
  diffOf(fix: OfferedFix): readonly string[];
}

const COLOURS: Readonly<Record<Severity, Style>> = { error: 'red', warning: 'yellow', note: 'cyan' };
const INDENT = '  ';
const MOST_MEMBERS = 12;
const MOST_ENTRIES = 40;

export function placeOf({ source, environment }: Finding): string {
  return [source && `${source.file}:${source.line}`, environment && `in ${environment}`].filter(Boolean).join(' ');
}

function title(severity: Severity, text: string, tags: readonly string[], { width, paint }: Terminal): string[] {
  const [left, right] = [printable(text), printable(tags.filter(Boolean).join('  '))];
  const start = `${paint(COLOURS[severity], severity)}  ${paint('bold', left)}`;
  const gap = width - severity.length - 2 - left.length - right.length;
  return gap >= 2
    ? [start + ' '.repeat(gap) + paint('dim', right)]
    : [start, ' '.repeat(severity.length + 2) + paint('dim', right)];
}

export function runsOf({ runs: { failed, of } }: Finding): string {
  return failed === 0
    ? `(in none of ${counted(of, 'run')}, but the scheduler could choose so)`
    : `(${failed} of ${counted(of, 'run')})`;
}

function timelineLines(finding: Finding, { width, paint }: Terminal): string[] {
  if (finding.timeline.length === 0 && finding.runs.failed === finding.runs.of) return [];
  const times = finding.timeline.map(({ at }) => formatDuration(at * SECOND));
  const column = Math.max(5, ...times.map(({ length }) => length)) + INDENT.length;
  const lines = finding.timeline.flatMap(({ message }, i) => {
    return wrap(message, width, `${times[i]?.padStart(column)}  `, ' '.repeat(column + 2));
  });
  const [last = '', runs] = [lines.at(-1), runsOf(finding)];
  const fits = last.length + 2 + runs.length <= width;
  const tail = ' '.repeat(Math.max(0, width - runs.length - (fits ? last.length : 0))) + paint('dim', runs);
  return fits ? [...lines.slice(0, -1), last + tail] : [...lines, tail];
}

/** What stands before the title of the fix in this place of the list. */
export function openingOf({ verified, writable, unsafe, edits }: OfferedFix, position: number): string {
  if (position > 0) return 'Or';
  if (!verified) return 'Fix:';
  if (writable || edits.length === 0) return 'Fix, verified:';
  return `Fix, verified, but ${unsafe ? 'yours to weigh' : 'left to you'}:`;
}

function fixLines({ fixes, searched }: Finding, terminal: Terminal, { diffOf }: CheckReportOptions): string[] {
  const { width, paint } = terminal;
  if (fixes.length === 0)
    return searched ? styled('No fix was found that passes the drills.', 'dim', terminal, INDENT) : [];
  return fixes.flatMap((fix, i) => {
    const diff = (i === 0 ? diffOf(fix) : []).map((line) => {
      const text = `${INDENT}${INDENT}${printable(line)}`;
      return line.startsWith('+')
        ? paint('green', text)
        : line.startsWith('-')
          ? paint('red', text)
          : paint('dim', text);
    });
    const steps = fix.steps.flatMap((step) => wrap(step, width, `${INDENT}${INDENT}- `, `${INDENT}${INDENT}  `));
    return [...wrap(`${openingOf(fix, i)} ${fix.title}. ${fix.cost}`, width, INDENT), ...diff, ...steps];
  });
}

/** The workload's name, with its namespace where the report spans several. */
type Namer = (finding: Finding) => string;

function singleEntry(finding: Finding, name: Namer, terminal: Terminal, options: CheckReportOptions): string[] {
  const { severity, headline, workload, explanation, rule, status } = finding;
  const heading = title(
    severity,
    name(finding) + headline.slice(workload.length),
    [placeOf(finding), rule, status ?? ''],
    terminal,
  );
  if (severity !== 'error' && !options.verbose && finding.fixes.length === 0) {
    const rarity = finding.runs.failed < finding.runs.of ? ` ${runsOf(finding)}` : '';
    return [...heading, ...wrap(explanation + rarity, terminal.width, INDENT)];
  }
  return sections(
    heading,
    wrap(explanation, terminal.width, INDENT),
    timelineLines(finding, terminal),
    fixLines(finding, terminal, options),
  );
}

function memberLines(rows: readonly (readonly string[])[]): string[] {
  const hidden = rows.length - MOST_MEMBERS;
  return hidden > 1
    ? [...columns(rows.slice(0, MOST_MEMBERS), INDENT + INDENT), `${INDENT}${INDENT}and ${hidden} more`]
    : columns(rows, INDENT + INDENT);
}

/** ` Downtime: drain 10s, node loss 6m to 6m4s.` */
function downtimesOf(group: readonly Finding[]): string {
  const outages = groupBy(
    group.filter(({ downtimeSeconds }) => downtimeSeconds !== undefined),
    ({ rule }) => ruleInfo(rule).disturbance,
  );
  const lengths = [...outages].map(([occasion, findings]) => {
    const sorted = findings
      .map(({ downtimeSeconds }) => downtimeSeconds ?? Number.POSITIVE_INFINITY)
      .sort((a, b) => a - b || 0);
    const ends = [sorted[0], sorted.at(-1)].map((seconds = 0) =>
      Number.isFinite(seconds) ? formatDuration(seconds * SECOND) : 'indefinite',
    );
    return `${occasion} ${unique(ends).join(' to ')}`;
  });
  return lengths.length > 0 ? ` Downtime: ${lengths.join(', ')}.` : '';
}

function sharedEntry(group: readonly Finding[], name: Namer, terminal: Terminal): string[] {
  const [{ severity, cause, workload }] = group as [Finding];
  const members = [...groupBy(group, name)].map(([member, [first]]) => [member, placeOf(first as Finding)]);
  const rules = unique(group.map(({ rule }) => rule));
  const [only] = members.length === 1 ? members : [];
  const text = only
    ? `${only[0]} ${cause?.singular ?? group[0]?.headline.slice(workload.length + 1)}`
    : `${counted(members.length, 'workload')} ${cause?.headline}`;
  const body = wrap(`${cause?.explanation}${downtimesOf(group)}`, terminal.width, INDENT);
  return [
    ...title(severity, text, [only?.[1] ?? '', rules.join(', ')], terminal),
    ...body,
    ...(only ? [] : memberLines(members)),
  ];
}

/** What holds for every workload of one shape takes one line. */
function shapeLines(notes: readonly Finding[], name: Namer, { width, paint }: Terminal): string[] {
  return [...groupBy(notes, ({ cause }) => cause?.headline).values()].flatMap((group) => {
    const [names, { cause }] = [unique(group.map(name)), group[0] as Finding];
    const text =
      names.length === 1
        ? `${names[0]} ${cause?.singular}`
        : `${counted(names.length, 'workload')} ${cause?.headline}: ${listed(names, 2)}`;
    const [first = '', ...rest] = wrap(text, width, 'note  ', '      ');
    return [paint(COLOURS.note, 'note') + first.slice('note'.length), ...rest];
  });
}

function existingLines(existing: readonly Finding[], name: Namer, terminal: Terminal): string[] {
  if (existing.length === 0) return [];
  const rows = [...groupBy(existing, ({ severity, rule }) => `${severity} ${rule}`).values()].map((group) => [
    group[0]?.severity ?? '',
    group[0]?.rule ?? '',
    listed(group.map(name)),
  ]);
  return [terminal.paint('bold', 'Existing findings, which do not fail the run'), ...columns(rows, INDENT)];
}

export function tallyOf({ findings, checked, ignored, notJudged, cured = [] }: CheckResult): string {
  const { environments = [], unchanged = [] } = checked;
  if (checked.runs === 0) return 'No new errors. The change deploys nothing new, so nothing was drilled.';
  const fresh = findings.filter(({ status }) => status !== 'existing');
  const adjective = checked.unchanged || findings.some(({ status }) => status) ? 'new ' : '';
  const counts = SEVERITIES.flatMap((severity) => {
    const count = countOf(fresh, (finding) => finding.severity === severity);
    if (count > 0) return counted(count, adjective + severity);
    if (severity !== 'error') return [];
    return checked.judgedNothing ? 'Nothing could be judged' : `No ${adjective}errors`;
  });
  const others = [
    [findings.length - fresh.length, 'existing'],
    [ignored, 'ignored'],
    [cured.length, 'cured'],
  ].flatMap(([count, word]) => (count ? `${count} ${word}` : []));
  const where =
    environments.length > 1
      ? `of ${environments.length} environments (${listed(environments, 8)})`
      : `on ${counted(checked.nodes, 'node')}`;
  const extent = `${counted(checked.workloads.length, 'workload')} ${where}, in ${counted(checked.runs, 'run')}`;
  const unjudged = notJudgedCount(notJudged);
  const sentences = [
    [...counts, ...others].join(', '),
    !checked.judgedNothing && `Drilled ${extent}`,
    unchanged.length > 0 && `Unchanged, and so not drilled: ${listed(unchanged)}`,
    unjudged && `Not judged, in all drills or some: ${unjudged}`,
    checked.cuts.length > 0 && `Cut for the cluster's size (--effort full cuts nothing): ${checked.cuts.join('; ')}`,
  ];
  return `${sentences.filter(Boolean).join('. ')}.`;
}

/** Green means that all was checked. */
export function toneOf({ findings, notJudged }: CheckResult): 'red' | 'yellow' | 'green' {
  if (findings.some(({ severity, status }) => severity === 'error' && status !== 'existing')) return 'red';
  return notJudged.length > 0 ? 'yellow' : 'green';
}

export function checkLines(all: CheckResult, terminal: Terminal, options: CheckReportOptions): string[] {
  const result = folded(all);
  const { findings } = result;
  const { verbose } = options;
  const qualified = unique(findings.map(({ namespace }) => namespace)).length > 1;
  const name: Namer = ({ namespace, workload }) => (qualified ? `${namespace}/${workload}` : workload);
  const shown = verbose ? findings : findings.filter(({ status }) => status !== 'existing');
  const isShared = ({ severity, cause, fixes }: Finding): boolean =>
    !verbose && severity !== 'error' && cause !== undefined && fixes.length === 0;
  const isShape = (finding: Finding): boolean => finding.severity === 'note' && isShared(finding);
  const groups = [
    ...groupBy(
      shown.filter((finding) => !isShape(finding)),
      (finding) => (isShared(finding) ? `${finding.severity} ${finding.cause?.headline}` : finding),
    ).values(),
  ];
  const entries = groups
    .slice(0, verbose ? undefined : MOST_ENTRIES)
    .map((group) =>
      group.length > 1 ? sharedEntry(group, name, terminal) : singleEntry(group[0] as Finding, name, terminal, options),
    );
  const hidden = groups.length - entries.length;
  return [
    ...sections(
      ...entries,
      hidden > 0 ? [`and ${hidden} more entries: --verbose prints them all`] : [],
      shapeLines(shown.filter(isShape), name, terminal),
      existingLines(verbose ? [] : findings.filter(({ status }) => status === 'existing'), name, terminal),
      notJudgedLines(result.notJudged, terminal),
      styled(tallyOf(result), toneOf(result), terminal),
    ),
    ...basisLines({ ...result, notModelled: otherGaps(result.notModelled) }, terminal),
  ];
}
