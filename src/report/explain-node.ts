import type { NodeExplanation } from '../answers/explain-node.ts';
import { counted, listed } from '../collections/words.ts';
import { basisLines, sections, styled } from './basis.ts';
import { seconds } from './seconds.ts';
import { type Terminal, wrap } from './terminal.ts';

const HOURS_IN_A_MONTH = 730;
const MOST_BLOCKERS = 12;

function headline({ node, verdict, why, inSeconds, autoscaler }: NodeExplanation): string {
  if (verdict === 'stays') return `${node} stays${inSeconds ? ` for another ${seconds(inSeconds)}` : ''}: ${why}.`;
  return `${autoscaler} would remove ${node} ${inSeconds ? `in ${seconds(inSeconds)}` : 'now'}: ${why}.`;
}

function consequences({ move, verdict }: NodeExplanation): string | undefined {
  if (!move) return undefined;
  const { pods, replacements, hourlySaving } = move;
  const where = replacements.length > 0 ? `, after a new ${listed(replacements)} has joined` : '';
  const moving =
    pods > 0
      ? `${counted(pods, 'pod')} would move${where}, with no replacement pod started first.`
      : 'No pod would move.';
  const saving =
    hourlySaving === null
      ? 'To see what that saves, give the pool an hourlyCost in a NodeGroup.'
      : `That saves about ${hourlySaving.toFixed(3)} an hour, or ${Math.round(hourlySaving * HOURS_IN_A_MONTH)} a month.`;
  return `${verdict === 'stays' ? 'Otherwise it could go: ' : ''}${moving} ${saving}`;
}

export function explainNodeLines(result: NodeExplanation, terminal: Terminal): string[] {
  const { autoscaler, group, instanceType, hourlyCost, blockers, verdict } = result;
  const { width, paint } = terminal;
  const facts = [
    instanceType,
    group && `in ${group}`,
    autoscaler && `under ${autoscaler}`,
    hourlyCost !== null && `at ${hourlyCost.toFixed(3)} an hour`,
  ].filter(Boolean);
  const held = blockers
    .slice(0, MOST_BLOCKERS)
    .flatMap(({ namespace, pod, why }) => wrap(`${namespace}/${pod} ${why}`, width, '  ', '    '));
  const more = blockers.length > MOST_BLOCKERS ? [`  and ${blockers.length - MOST_BLOCKERS} more`] : [];
  const outcome = consequences(result);
  return [
    ...sections(
      [
        ...styled(headline(result), verdict === 'goes' ? 'green' : 'bold', terminal),
        ...(facts.length > 0 ? styled(facts.join(', '), 'dim', terminal) : []),
      ],
      held.length > 0 ? [paint('bold', 'Pods that it will not evict'), ...held, ...more] : [],
      outcome ? wrap(outcome, width) : [],
    ),
    ...basisLines(result, terminal),
  ];
}
