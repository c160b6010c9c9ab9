import { counted } from '../../collections/words.ts';
import { notModelledLines } from '../not-modelled.ts';
import { seconds } from '../seconds.ts';
import { columns, printable, type Terminal, wrap } from '../terminal.ts';
import { accountsOf } from './delays.ts';
import { type Story, storyOf, wholeStory } from './events.ts';
import { type Reported, type Summary, summaryOf } from './summary.ts';

const MOST_MOMENTS = 60;
const MOST_WORKLOADS = 25;
const TIME_WIDTH = 9;

function section(title: string, lines: readonly string[], { paint }: Terminal): string[] {
  return lines.length > 0 ? ['', paint('bold', title), ...lines] : [];
}

function timed(time: string, text: string, width: number): string[] {
  return wrap(text, width, `${time.padStart(TIME_WIDTH)}  `, ' '.repeat(TIME_WIDTH + 2));
}

function storyLines({ moments, leftOut }: Story, { width, paint }: Terminal): string[] {
  const lines = moments.flatMap(({ at, text, warning }, index) =>
    timed(moments[index - 1]?.at === at ? '' : seconds(at), text, width).map((line) =>
      warning ? paint('yellow', line) : line,
    ),
  );
  return leftOut > 0
    ? [...lines, paint('dim', `  ${counted(leftOut, 'more event')} left out; --all prints every one.`)]
    : lines;
}

function accountLines({ history }: Reported, { width, paint }: Terminal): string[] {
  const { accounts, more } = accountsOf(history);
  const lines = accounts.flatMap(({ heading, parts }) => [
    ...wrap(`${heading}:`, width, '  '),
    ...parts.flatMap(({ duration, words }) => timed(duration, words, width)),
  ]);
  return more > 0 ? [...lines, paint('dim', `  and ${counted(more, 'lesser shortfall')}`)] : lines;
}

function verdictLines({ verdicts }: Summary, { width, paint }: Terminal): string[] {
  return verdicts.flatMap(({ passed, text }) =>
    wrap(text, width, passed ? '  ok      ' : '  FAILED  ', ' '.repeat(10)).map((line) =>
      paint(passed ? 'green' : 'red', line),
    ),
  );
}

/** With `all`, every event and every workload; otherwise what fits on a few screens. */
export function simulationLines(reported: Reported, all: boolean, terminal: Terminal): string[] {
  const { width, paint } = terminal;
  const { timeline, notModelled } = reported.simulation;
  const summary = summaryOf(reported, all ? Number.POSITIVE_INFINITY : MOST_WORKLOADS);
  const [headings = '', ...rows] = columns(summary.table);
  return [
    paint('bold', printable(summary.title)),
    ...summary.setting.flatMap((line) => wrap(line, width)),
    ...section(
      'Timeline',
      storyLines(all ? wholeStory(timeline) : storyOf(timeline, MOST_MOMENTS), terminal),
      terminal,
    ),
    ...section('Where the time went', accountLines(reported, terminal), terminal),
    ...summary.loads.flatMap(({ title, table }) => section(printable(title), columns(table, '  '), terminal)),
    ...section(headings, rows, terminal),
    '',
    ...summary.notes.flatMap((line) => wrap(line, width)),
    ...summary.warnings.flatMap((line) => wrap(line, width)).map((line) => paint('yellow', line)),
    ...section('Expectations', verdictLines(summary, terminal), terminal),
    ...notModelledLines(notModelled, terminal),
  ];
}
