import type { CapacityResult } from '../answers/capacity.ts';
import { compareText, groupBy, sumOf } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { basisLines, sections, styled, zoneTitle } from './basis.ts';
import { causeLines, outlookLines, requestLines } from './diagnosis.ts';
import { columns, type Terminal, wrap } from './terminal.ts';

const MOST_ZONES = 8;

const LIMITS: Readonly<Record<string, string>> = {
  pods: "the nodes' pod slots run out first",
  quota: 'the quota runs out first',
  admission: 'the API server refuses its pods',
  'matching nodes': 'no node suits its pods',
  'host ports': 'host ports run out first',
  volumes: 'volumes run out first',
  'volume attachments': 'volume attachments run out first',
  'pod affinity': 'the places that pod affinity and anti-affinity allow run out first',
  'topology spread': 'its topology spread allows no more',
};

function headline({ namespace, workload, more, limitedBy }: CapacityResult): string {
  const name = `${workload}${namespace === 'default' ? '' : ` in ${namespace}`}`;
  if (limitedBy === null) return `At least ${more} more replicas of ${name} fit`;
  const count = more === 0 ? 'No more replicas' : counted(more, 'more replica');
  return `${count} of ${name} ${more === 1 ? 'fits' : 'fit'}: ${LIMITS[limitedBy] ?? `${limitedBy} runs out first`}`;
}

function standing({ replicas, pending, more, maxReplicas }: CapacityResult): string {
  const now = `It has ${replicas} placed${pending > 0 ? ` and ${pending} Pending` : ''}${more > 0 ? `, so there is room for ${replicas + more} in all` : ''}.`;
  if (maxReplicas === undefined) return now;
  const short = maxReplicas - replicas - more;
  return `${now} Its autoscaler may ask for ${maxReplicas}, ${short > 0 ? `${short} more than fit` : 'and those fit'}.`;
}

function landingLines({ nodes }: CapacityResult, { width }: Terminal): string[] {
  const zones = [...groupBy(nodes, ({ zone }) => zoneTitle(zone))].sort(([a], [b]) => compareText(a, b));
  const rows = zones.slice(0, MOST_ZONES).map(([zone, members]) => {
    const shares = members.toSorted((a, b) => b.more - a.more).map(({ name, more }) => `${name} +${more}`);
    const named = listed(shares);
    return [
      zone,
      `+${sumOf(members, ({ more }) => more)}`,
      named.length < width - 30 ? named : `on ${counted(members.length, 'node')}`,
    ];
  });
  return [
    ...columns(rows, '  '),
    ...(zones.length > MOST_ZONES ? [`  and ${counted(zones.length - MOST_ZONES, 'more zone')}`] : []),
  ];
}

function limitLines(result: CapacityResult, terminal: Terminal): string[] {
  const { limitedBy, message, more, moreWithoutQuota, couldPreempt, causes } = result;
  const { width, paint } = terminal;
  if (limitedBy === 'quota' || limitedBy === 'admission') {
    const nodes =
      limitedBy === 'quota'
        ? wrap(`Without the quota, the nodes would take ${moreWithoutQuota} more.`, width, '  ')
        : [];
    return [...styled(message ?? '', 'yellow', terminal, '  '), ...nodes];
  }
  return [
    ...(more > 0 && causes.length > 0 ? [paint('dim', '  After that:')] : []),
    ...causeLines(causes, terminal),
    ...outlookLines(result.outlook, terminal),
    ...(couldPreempt ? styled('Further replicas would preempt pods of lower priority.', 'cyan', terminal, '  ') : []),
  ];
}

export function capacityLines(result: CapacityResult, terminal: Terminal): string[] {
  const summary = [
    ...styled(headline(result), 'bold', terminal),
    ...wrap(standing(result), terminal.width, '  '),
    ...requestLines(result.requests, terminal, 'Each'),
  ];
  return [
    ...sections(summary, landingLines(result, terminal), limitLines(result, terminal)),
    ...basisLines(result, terminal),
  ];
}
