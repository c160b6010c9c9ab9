import type { ExplainPendingResult, ExplainResult } from '../answers/explain.ts';
import { countOf, sumOf } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { basisLines, sections, styled } from './basis.ts';
import {
  causeLines,
  changeLines,
  hintLines,
  outlookLines,
  pendingNames,
  refusedLines,
  requestLines,
  testimonyLines,
} from './diagnosis.ts';
import { scoreLines } from './scores.ts';
import { type Terminal, wrap } from './terminal.ts';

const MOST_GROUPS = 20;

function headline({ namespace, pod, workload, role, outcome, node, nodes, preemption }: ExplainResult): string {
  const where = namespace === 'default' ? '' : ` in ${namespace}`;
  const name = `pod/${pod}${workload ? ` of ${workload}` : ''}${where}`;
  const extra = `${/^(cron)?job\//.test(workload ?? '') ? 'A further pod' : 'One more replica'} of ${workload}${where}`;
  const fitting = countOf(nodes, ({ feasible }) => feasible);
  const share = `${fitting} of ${counted(nodes.length, 'node')}`;
  const tally = `${share} ${fitting === 1 ? 'fits' : 'fit'}`;
  if (outcome === 'refused')
    return `${role === 'extra' ? extra : workload ? `The next pod of ${workload}${where}` : name} cannot be created`;
  if (role === 'daemon') return `${workload}${where} has a place on ${share}`;
  if (role === 'bound') return `${name} is on ${node}. If it came anew: ${tally}`;
  if (node !== null) return `${role === 'extra' ? extra : name} would land on ${node}: ${tally}`;
  if (role === 'extra') return `${extra} would ${preemption ? 'have to preempt' : 'be Pending'}: ${tally}`;
  return `${name} is Pending: ${tally}`;
}

function preemptionLines({ preemption }: ExplainResult, terminal: Terminal): string[] {
  if (!preemption) return [];
  const text = `It outranks other pods: the scheduler would evict ${listed(preemption.victims, 5)} and place it on ${preemption.node}.`;
  return styled(text, 'cyan', terminal, '  ');
}

export function explainLines(result: ExplainResult, terminal: Terminal): string[] {
  const heading = styled(headline(result), result.node === null ? 'red' : 'bold', terminal);
  const body =
    result.outcome === 'refused'
      ? [...heading, ...wrap(result.message ?? '', terminal.width, '  ')]
      : sections(
          [...heading, ...requestLines(result.requests, terminal)],
          result.role === 'daemon' ? [] : scoreLines(result, terminal),
          causeLines(result.causes, terminal),
          [...preemptionLines(result, terminal), ...hintLines(result, terminal), ...changeLines(result, terminal)],
          outlookLines(result.outlook, terminal),
          testimonyLines(result.message, result.cluster, terminal),
        );
  return [...body, ...basisLines(result, terminal)];
}

function groupLines(group: ExplainPendingResult['pending'][number], terminal: Terminal): string[] {
  const { diagnosis } = group;
  const heading = styled(pendingNames(group), 'red', terminal);
  const cause = wrap(group.cause, terminal.width, '  ');
  if (!diagnosis) return [...heading, ...cause];
  const { cluster } = diagnosis;
  const isNoteworthy = cluster?.disagreement;
  return [
    ...heading,
    ...cause,
    ...requestLines(
      diagnosis.requests.filter(({ source }) => source),
      terminal,
    ),
    ...hintLines(diagnosis, terminal),
    ...changeLines(diagnosis, terminal),
    ...outlookLines(diagnosis.outlook, terminal),
    ...testimonyLines(
      isNoteworthy ? group.message : null,
      cluster && { ...cluster, message: isNoteworthy ? cluster.message : null },
      terminal,
    ),
  ];
}

export function explainPendingLines(result: ExplainPendingResult, terminal: Terminal): string[] {
  const { pending, refused } = result;
  const total = sumOf(pending, ({ pods }) => pods.length);
  const summary =
    total === 0
      ? 'No pod is Pending.'
      : `${counted(total, 'pod')} ${total === 1 ? 'is' : 'are'} Pending, for ${counted(pending.length, 'cause')}`;
  const [namespace, name] = pending[0]?.pods[0]?.split('/') ?? [];
  const body = sections(
    styled(summary, total + refused.length === 0 ? 'green' : 'bold', terminal),
    ...pending.slice(0, MOST_GROUPS).map((group) => groupLines(group, terminal)),
    pending.length > MOST_GROUPS
      ? [`and ${counted(pending.length - MOST_GROUPS, 'rarer cause')}; -o json has them all`]
      : [],
    refusedLines(refused, terminal),
    name
      ? styled(
          `For one pod's verdict node by node, add its name: pod/${name}${namespace === 'default' ? '' : ` -n ${namespace}`}`,
          'dim',
          terminal,
        )
      : [],
  );
  return [...body, ...basisLines(result, terminal)];
}
