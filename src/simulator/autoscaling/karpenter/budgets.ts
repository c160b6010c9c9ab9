import { shareOf } from '../../../kube/quantity.ts';
import { DAY, parseDuration } from '../../../kube/time.ts';
import type { NodePool } from '../../../kube/types/index.ts';
import { parseSchedule } from '../../batch/cron.ts';

export type DisruptionReason = 'Empty' | 'Underutilized' | 'Drifted';

type Budget = NonNullable<NonNullable<NodePool['spec']['disruption']>['budgets']>[number];

/** Schedules repeat weekly at the longest in practice, so a window that has not opened by then never does. */
const LONGEST_WAIT = 8 * DAY;

/** When the budget's present window closes: never without a schedule, and undefined if it is not in force. */
function inForceUntil({ schedule, duration = '' }: Budget, now: number): number | undefined {
  if (schedule === undefined) return Number.POSITIVE_INFINITY;
  const length = parseDuration(duration) ?? 0;
  const began = parseSchedule(schedule)?.(now - length);
  return began === undefined ? Number.POSITIVE_INFINITY : began <= now ? began + length : undefined;
}

/** Karpenter takes a budget that it cannot read to allow nothing. */
function nodesAllowed({ nodes = '10%', schedule }: Budget, size: number): number {
  return schedule !== undefined && !parseSchedule(schedule) ? 0 : shareOf(nodes, size, 'up') || 0;
}

function budgetsFor({ spec }: NodePool, reason: DisruptionReason): Budget[] {
  return (spec.disruption?.budgets ?? [{ nodes: '10%' }]).filter(({ reasons }) => reasons?.includes(reason) ?? true);
}

/** How many of the pool's nodes its budgets let be disrupted at once, for this reason. */
export function disruptionAllowance(pool: NodePool, size: number, reason: DisruptionReason, now: number): number {
  const inForce = budgetsFor(pool, reason).filter((budget) => inForceUntil(budget, now) !== undefined);
  return Math.min(size, ...inForce.map((budget) => nodesAllowed(budget, size)));
}

/** The first instant from now on at which no budget of no nodes is in force. Undefined if there is none. */
export function nextOpening(pool: NodePool, size: number, reason: DisruptionReason, now: number): number | undefined {
  const closed = budgetsFor(pool, reason).filter((budget) => nodesAllowed(budget, size) === 0);
  for (let time = now; time < now + LONGEST_WAIT; ) {
    const end = Math.max(time, ...closed.map((budget) => inForceUntil(budget, time) ?? time));
    if (end === time) return time;
    time = end;
  }
  return undefined;
}
