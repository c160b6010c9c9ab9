import type { Cause } from '../answers/explain/causes.ts';
import type { Diagnosis } from '../answers/explain/diagnosis.ts';
import type { Request } from '../answers/explain/requests.ts';
import type { SchedulerMessage } from '../answers/explain/scheduler-message.ts';
import type { PendingGroup } from '../answers/pending.ts';
import type { RefusedPod } from '../answers/refusals.ts';
import { unique } from '../collections/lists.ts';
import { capitalised, counted, listed } from '../collections/words.ts';
import { pluralCause } from '../scheduler/describe.ts';
import type { GroupOutlook } from '../simulator/autoscaling/outlook.ts';
import { styled } from './basis.ts';
import { type Terminal, wrap } from './terminal.ts';

const MOST_CAUSES = 6;
const MOST_HINTS = 4;
const MOST_REFUSED = 10;
const MOST_GROUPS = 5;
const OUTLOOKS: readonly GroupOutlook['state'][] = [
  'booting',
  'would-add',
  'at-maximum',
  'would-not-fit',
  'below-cutoff',
];

export function requestLines(requests: readonly Request[], { width }: Terminal, subject = 'It'): string[] {
  if (requests.length === 0) return [];
  const amounts = requests.map(
    ({ resource, amount, source }) => `${amount} ${resource}${source ? ` (${source})` : ''}`,
  );
  return wrap(`${subject} requests ${listed(amounts, 6)}.`, width, '  ');
}

function oneCause(
  { cause, everywhere, nodes, only, examples }: Cause,
  terminal: Terminal,
  mostExamples: number,
): string[] {
  if (everywhere) return styled(capitalised(cause), 'yellow', terminal, '  ');
  const shown = examples.slice(0, nodes > mostExamples ? mostExamples - 1 : mostExamples);
  const rest = nodes > shown.length ? [`${nodes - shown.length} more`] : [];
  const alone = only > 0 && only < nodes ? ` (on ${only} of them, nothing else is in the way)` : '';
  const heading = styled(
    `${counted(nodes, 'node')} ${nodes > 1 ? pluralCause(cause) : cause}${alone}`,
    'yellow',
    terminal,
    '  ',
  );
  if (shown.every(({ detail }) => detail === shown[0]?.detail)) {
    const names = listed([...shown.map(({ node }) => node), ...rest], mostExamples);
    const isCommon = shown[0]?.detail && rest.length === 0;
    if (isCommon || !shown[0]?.detail)
      return [...heading, ...wrap(isCommon ? `${names}: ${shown[0]?.detail}` : names, terminal.width, '      ')];
  }
  const rows = shown.flatMap(({ node, detail }) =>
    wrap(detail ? `${node}: ${detail}` : node, terminal.width, '      ', '        '),
  );
  return [...heading, ...rows, ...rest.map((more) => terminal.paint('dim', `      and ${more}`))];
}

/** However many nodes there are, this takes less than a screen. */
export function causeLines(causes: readonly Cause[], terminal: Terminal): string[] {
  const shown = causes.slice(0, MOST_CAUSES);
  const lines = shown.flatMap((cause) => oneCause(cause, terminal, shown.length > 3 ? 2 : 4));
  const hidden = causes.length - shown.length;
  return hidden > 0
    ? [...lines, terminal.paint('dim', `  and ${counted(hidden, 'rarer cause')}; -o json has them all`)]
    : lines;
}

export function hintLines({ hints }: Diagnosis, terminal: Terminal): string[] {
  return hints.slice(0, MOST_HINTS).flatMap((hint) => styled(hint, 'cyan', terminal, '  '));
}

export function changeLines({ changes }: Diagnosis, terminal: Terminal): string[] {
  return changes.flatMap(({ steps, node }, i) => {
    const text = `${i === 0 ? 'Smallest change, tried:' : 'Or'} ${listed(steps, 6)}.${node ? ` It then fits on ${node}.` : ''}`;
    return styled(text, 'green', terminal, '  ');
  });
}

/** "Is a node coming?", answered for each node group, the hopeful ones first. */
export function outlookLines(outlook: readonly GroupOutlook[], { width, paint }: Terminal): string[] {
  if (outlook.length === 0) return [];
  const rank = ({ state }: GroupOutlook): number => OUTLOOKS.indexOf(state);
  const ranked = outlook.toSorted((a, b) => rank(a) - rank(b));
  const isComing = outlook.some(({ state }) => state === 'booting' || state === 'would-add');
  const messages = unique(ranked.map(({ message }) => message));
  const hidden = messages.length - MOST_GROUPS;
  return [
    paint('bold', `  Is a node coming? ${isComing ? 'Yes' : 'No'}.`),
    ...messages.slice(0, MOST_GROUPS).flatMap((message) => wrap(message, width, '      ', '        ')),
    ...(hidden > 0 ? [paint('dim', `      and ${counted(hidden, 'more group')}`)] : []),
  ];
}

function quoted(label: string, text: string, { width, paint }: Terminal): string[] {
  return wrap(`${label}: ${text}`, width, '  ', '    ').map((line) => paint('dim', line));
}

/** Our message, and on a real cluster the scheduler's own and the autoscalers' Events beside it. */
export function testimonyLines(
  ours: string | null,
  cluster: SchedulerMessage | undefined,
  terminal: Terminal,
): string[] {
  const theirs = cluster?.message ?? null;
  const isSame = ours !== null && ours === theirs;
  return [
    ...(theirs === null
      ? []
      : quoted(isSame ? "The cluster's scheduler says the same" : "The cluster's scheduler says", theirs, terminal)),
    ...(ours === null || isSame
      ? []
      : quoted(theirs === null ? "In kube-scheduler's words" : 'Stowage would say', ours, terminal)),
    ...(cluster?.disagreement ? styled(`Disagreement. ${cluster.disagreement}`, 'magenta', terminal, '  ') : []),
    ...(cluster?.events ?? []).flatMap(({ from, reason, message }) =>
      quoted(`${reason} from ${from || 'the cluster'}`, message, terminal),
    ),
  ];
}

/** `3 pods of deployment/web`, or the pods' own names where they are few. */
export function pendingNames({ pods, workloads }: PendingGroup): string {
  const owners = workloads.filter((workload) => !workload.startsWith('pod/'));
  if (pods.length === 1 || owners.length < workloads.length) return listed(pods);
  return `${counted(pods.length, 'pod')} of ${listed(owners)} (${pods[0]} and ${pods.length - 1} more)`;
}

export function refusedLines(refused: readonly RefusedPod[], terminal: Terminal): string[] {
  const lines = refused
    .slice(0, MOST_REFUSED)
    .flatMap(({ namespace, workload, message }) => [
      ...styled(
        `Refused: ${workload} in ${namespace} ${workload.startsWith('pod/') ? 'cannot be created' : 'cannot create a pod'}`,
        'red',
        terminal,
      ),
      ...wrap(message, terminal.width, '  '),
    ]);
  return refused.length > MOST_REFUSED
    ? [...lines, `and ${refused.length - MOST_REFUSED} more that are refused`]
    : lines;
}
