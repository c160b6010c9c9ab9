import type { Finding } from '../answers/check.ts';
import type { MaintenanceResult, MaintenanceVerdict } from '../answers/maintenance.ts';
import { countOf, groupBy, unique } from '../collections/lists.ts';
import { capitalised, counted, listed } from '../collections/words.ts';
import { ruleInfo } from '../drills/rules.ts';
import { builtInSentence, sections, styled } from './basis.ts';
import { openingOf } from './check.ts';
import { notModelledLines } from './not-modelled.ts';
import { seconds } from './seconds.ts';
import { columns, type Style, type Terminal, wrap } from './terminal.ts';

const COLOURS: Readonly<Record<MaintenanceVerdict, Style>> = {
  safe: 'green',
  outage: 'red',
  blocked: 'red',
  unknown: 'yellow',
};
/** The lines that the findings may take, so that with the verdict and the closing lines it all fits on one screen. */
const ROOM = 26;

type Part = 'Blocks it' | 'Goes down' | 'Stays Pending' | 'Also';
const PARTS: readonly Part[] = ['Blocks it', 'Goes down', 'Stays Pending', 'Also'];

function partOf({ rule, severity, downtimeSeconds }: Finding): Part {
  if (ruleInfo(rule).isOutage || downtimeSeconds !== undefined) return 'Goes down';
  if (rule === 'drain-stranded') return 'Stays Pending';
  return severity === 'error' ? 'Blocks it' : 'Also';
}

function nameOf({ namespace, workload }: { namespace?: string; workload?: string }): string {
  return namespace && namespace !== 'default' ? `${namespace}/${workload}` : (workload ?? '');
}

/** The verdict in one sentence. */
export function verdictSentence({ verdict, title, findings }: MaintenanceResult): string {
  const count = (part: Part): number => countOf(findings, (finding) => partOf(finding) === part);
  const [down, pending] = [count('Goes down'), count('Stays Pending')];
  const outage = `takes ${counted(down, 'workload')} down`;
  const outcomes = {
    blocked: `does not finish${down > 0 ? `, and ${outage}` : ''}`,
    outage,
    unknown: 'could not be judged in full',
    safe: `takes nothing down${pending > 0 ? `, but leaves pods of ${counted(pending, 'workload')} Pending` : ''}`,
  };
  return `${capitalised(verdict)}: ${title} ${outcomes[verdict]}.`;
}

/** How long it takes, and how it is taken to go. */
export function circumstances({ seconds: range, manner, pods, zones, verdict }: MaintenanceResult): string {
  const length = range && verdict !== 'blocked' && unique(range.map(seconds)).join(' to ');
  const extent = zones
    ? undefined
    : `It concerns ${counted(pods, 'pod')}${length && pods > 0 ? `, and takes ${length} until all that can recover has` : ''}.`;
  return [extent, manner].filter(Boolean).join(' ');
}

function fixOf({ fixes: [fix], searched }: Finding): string | undefined {
  if (!fix) return searched ? 'No fix was found that passes the drills.' : undefined;
  return [`${openingOf(fix, 0)} ${fix.title}.`, ...fix.steps].join(' ');
}

function lengthOf({ downtimeSeconds }: Finding): string {
  return downtimeSeconds === null ? 'for good' : downtimeSeconds === undefined ? '' : seconds(downtimeSeconds);
}

/** Findings that have the same to say are told once. */
function entryOf(group: readonly Finding[], { width }: Terminal, all: boolean): string[] {
  const [first] = group as [Finding];
  const { cause, headline, workload, explanation, runs } = first;
  const rarity =
    runs.failed < runs.of && group.length === 1 ? ` (in ${runs.failed || 'an unlucky one'} of ${runs.of} runs)` : '';
  const isOutage = partOf(first) === 'Goes down';
  const names = listed(
    group.map((finding) => (isOutage ? `${nameOf(finding)} (${lengthOf(finding)})` : nameOf(finding))),
    all ? group.length : 3,
  );
  const text =
    group.length > 1
      ? `${names} ${cause?.headline}.${isOutage ? '' : ` ${cause?.explanation}`}`
      : `${nameOf(first)}${headline.slice(workload.length)}${rarity}. ${explanation}`;
  const fix = fixOf(first);
  return [...wrap(text, width, '  ', '    '), ...(fix ? wrap(fix, width, '    ') : [])];
}

function findingLines(findings: readonly Finding[], terminal: Terminal, all: boolean, room: number): string[][] {
  const parts = PARTS.flatMap((part) => {
    const members = findings.filter((finding) => partOf(finding) === part);
    const lasting = members.toSorted((a, b) => Number(b.downtimeSeconds === null) - Number(a.downtimeSeconds === null));
    const groups = [
      ...groupBy(lasting, (finding) =>
        finding.cause && finding.downtimeSeconds !== null ? `${finding.cause.headline} ${fixOf(finding)}` : finding,
      ).values(),
    ];
    return groups.length > 0
      ? { part, groups, entries: groups.map((group) => entryOf(group, terminal, all)), shown: 0 }
      : [];
  });
  // The parts take turns, so that a long one does not crowd out the others.
  let left = all ? Number.POSITIVE_INFINITY : room - 3 * parts.length;
  for (let turn = 0; parts.some(({ entries }) => turn < entries.length); turn++) {
    for (const part of parts) {
      const length = part.shown === turn ? part.entries[turn]?.length : undefined;
      if (length === undefined || (length > left && (turn > 0 || part.part === 'Also'))) continue;
      left -= length;
      part.shown++;
    }
  }
  return parts.map(({ part, groups, entries, shown }) => {
    const hidden = groups.slice(shown).flat().map(nameOf);
    const rest =
      hidden.length > 0
        ? styled(`${shown > 0 ? 'and ' : ''}${listed(hidden, 2)} (--all tells of each)`, 'dim', terminal, '  ')
        : [];
    return [terminal.paint('bold', part), ...entries.slice(0, shown).flat(), ...rest];
  });
}

function zoneTable({ zones = [] }: MaintenanceResult): string[] {
  const few = (names: readonly string[]): string =>
    names.length > 1 ? counted(names.length, 'workload') : (names[0]?.replace(/^default\//, '') ?? '-');
  const rows = zones.map(({ zone, verdict, nodes, down, pending }) => [
    zone,
    String(nodes),
    verdict,
    few(down),
    few(pending),
  ]);
  return rows.length > 0 ? columns([['ZONE', 'NODES', 'VERDICT', 'GOES DOWN', 'STAYS PENDING'], ...rows]) : [];
}

export function doubtSentences({ notJudged }: MaintenanceResult): string[] {
  return [...groupBy(notJudged, ({ reason }) => reason)].map(([reason, group]) => {
    const names = group.flatMap((doubt) => (doubt.workload ? nameOf(doubt) : []));
    return names.length > 0 ? `${listed(names)}: ${reason}` : reason;
  });
}

/** One sentence for each finding, for the top of the page. */
export function findingSentences({ findings }: MaintenanceResult): string[] {
  return findings.map((finding) =>
    [nameOf(finding) + finding.summary.slice(finding.workload.length), fixOf(finding)].filter(Boolean).join(' '),
  );
}

export function maintenanceLines(result: MaintenanceResult, terminal: Terminal, all: boolean): string[] {
  const { verdict, runs, notModelled } = result;
  const doubts = doubtSentences(result).flatMap((sentence) => wrap(sentence, terminal.width, '  ', '    '));
  const table = zoneTable(result);
  const gaps =
    notModelled.length > 0 && !all
      ? ` ${counted(notModelled.length, 'thing is', 'things are')} assumed or not modelled: --all lists them.`
      : '';
  const closing = [`Played in ${counted(runs, 'order')}.${gaps}`, builtInSentence(result)].filter(Boolean).join(' ');
  return [
    ...sections(
      [...styled(verdictSentence(result), COLOURS[verdict], terminal), ...wrap(circumstances(result), terminal.width)],
      table,
      ...findingLines(result.findings, terminal, all, ROOM - table.length - doubts.length),
      doubts.length > 0 ? [terminal.paint('bold', 'Not judged'), ...doubts] : [],
      styled(closing, 'dim', terminal),
    ),
    ...(all ? notModelledLines(notModelled, terminal) : []),
  ];
}
