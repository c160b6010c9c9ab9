import { compareText, memoize, sumOf } from '../collections/lists.ts';
import { priorityOf } from '../control/admission/priority.ts';
import { budgetStatus } from '../control/budgets.ts';
import { findCondition, isDeleting } from '../kube/objects.ts';
import { isEmptySelector } from '../kube/selectors.ts';
import { parseTimestamp } from '../kube/time.ts';
import type { Pod, PodDisruptionBudget } from '../kube/types/index.ts';
import type { Attempt } from './attempt.ts';
import type { PodInfo } from './cache/pod-info.ts';
import { type Cycle, podsOf, type Status, unresolvable } from './framework.ts';
import { summarise, type Tally, tallyOf } from './message.ts';
import { statusOn } from './refusals.ts';

export interface Preemption {
  readonly node: string;
  /** The most important first. */
  readonly victims: readonly Pod[];
}

/** Why nothing is preempted. */
export interface NoPreemption {
  readonly reason: 'not-allowed' | 'awaits-victims' | 'no-victims';
  /** In kube-scheduler's words. */
  readonly message: string;
}

interface Victim {
  readonly info: PodInfo;
  readonly pod: Pod;
  readonly priority: number;
  readonly started: number;
}

interface Candidate {
  readonly slot: number;
  readonly victims: readonly Victim[];
  readonly violations: number;
}

type Allowance = (budget: PodDisruptionBudget) => number;

const NOT_HELPFUL = unresolvable('Preemption is not helpful for scheduling');
const NO_VICTIMS = unresolvable('No preemption victims found for incoming pod');
/** A pod that has not started counts as starting now, after all others. */
const NOT_STARTED = Number.MAX_SAFE_INTEGER;

function byImportance(a: Victim, b: Victim): number {
  return b.priority - a.priority || a.started - b.started || compareText(a.info.key, b.info.key);
}

function lesserPods({ snapshot, view }: Cycle, slot: number, ceiling: number): Victim[] {
  const victims: Victim[] = [];
  for (const info of snapshot.info(slot).pods) {
    const priority = priorityOf(info.spec, view);
    const pod = priority < ceiling && view.get('Pod', info.key);
    if (pod) victims.push({ info, pod, priority, started: parseTimestamp(pod.status?.startTime) ?? NOT_STARTED });
  }
  return victims.sort(byImportance);
}

/** Those whose eviction would break a budget, if all before them went too. */
function protectedAmong({ view }: Cycle, victims: readonly Victim[], allowance: Allowance): Victim[] {
  const left = new Map<PodDisruptionBudget, number>();
  return victims.filter(({ pod }) => {
    if (Object.keys(pod.metadata.labels ?? {}).length === 0) return false;
    let breaks = false;
    for (const budget of view.selecting('PodDisruptionBudget', pod)) {
      if (isEmptySelector(budget.spec.selector ?? {}) || budget.status?.disruptedPods?.[pod.metadata.name]) continue;
      const allowed = (left.get(budget) ?? allowance(budget)) - 1;
      left.set(budget, allowed);
      breaks ||= allowed < 0;
    }
    return breaks;
  });
}

/** Takes every lesser pod off the node, then gives back as many as it can, protected and important ones first. */
function tryNode(attempt: Attempt, slot: number, priority: number, allowance: Allowance): Candidate | Status {
  const lesser = lesserPods(attempt.cycle, slot, priority);
  if (lesser.length === 0) return NO_VICTIMS;
  let removed = lesser.map(({ info }) => info);
  const refusal = attempt.refusal(slot, removed);
  if (refusal) return refusal.status;
  const guarded = protectedAmong(attempt.cycle, lesser, allowance);
  for (const { info } of new Set([...guarded, ...lesser])) {
    const others = removed.filter((other) => other !== info);
    if (!attempt.refusal(slot, others)) removed = others;
  }
  const victims = lesser.filter(({ info }) => removed.includes(info));
  return { slot, victims, violations: guarded.filter((victim) => victims.includes(victim)).length };
}

/** Lower is better, and each figure counts only among nodes that tie on those before it. */
function harm({ victims, violations }: Candidate): number[] {
  const [first] = victims;
  const total = sumOf(victims, ({ priority }) => priority + 2 ** 31);
  return [violations, first?.priority ?? 0, total, victims.length, -(first?.started ?? 0)];
}

function lessHarmful(a: Candidate, b: Candidate): Candidate {
  const others = harm(b);
  const difference = harm(a)
    .map((figure, i) => figure - (others[i] ?? 0))
    .find(Boolean);
  return (difference ?? 0) > 0 ? b : a;
}

function awaitsVictims(attempt: Attempt, priority: number): boolean {
  const { cycle } = attempt;
  const slot = cycle.table.slotOf(cycle.pod.status?.nominatedNodeName ?? '');
  if (slot === undefined || !statusOn(attempt, slot)?.resolvable) return false;
  return podsOf(cycle, cycle.snapshot.info(slot).pods).some((pod) => {
    const target = findCondition(pod, 'DisruptionTarget');
    const isVictim = isDeleting(pod) && target?.status === 'True' && target.reason === 'PreemptionByScheduler';
    return isVictim && priorityOf(pod.spec, cycle.view) < priority;
  });
}

function hasLesserPods({ snapshot, view }: Cycle, ceiling: number): boolean {
  return [...snapshot.priorities.keys()].some(
    (stated) => (typeof stated === 'number' ? stated : priorityOf({ priorityClassName: stated }, view)) < ceiling,
  );
}

function allowances({ view, budgets }: Cycle): Allowance {
  return memoize((budget) =>
    budgets === 'status' ? (budget.status?.disruptionsAllowed ?? 0) : budgetStatus(view, budget).disruptionsAllowed,
  );
}

/** Like kube-scheduler, a large cluster is searched only until this many nodes would do. */
function enoughCandidates({ args }: Cycle, tally: Tally): number {
  const { minCandidateNodesPercentage = 10, minCandidateNodesAbsolute = 100 } = args.DefaultPreemption ?? {};
  const hopeful = sumOf(tally, ([{ resolvable }, count]) => (resolvable ? count : 0));
  return Math.max(Math.floor((hopeful * minCandidateNodesPercentage) / 100), minCandidateNodesAbsolute);
}

/** DefaultPreemption, given why the nodes refused the pod. */
export function preempt(attempt: Attempt, tally: Tally): Preemption | NoPreemption {
  const { cycle } = attempt;
  const priority = priorityOf(cycle.pod.spec, cycle.view);
  if (cycle.pod.spec.preemptionPolicy === 'Never')
    return { reason: 'not-allowed', message: 'not eligible due to preemptionPolicy=Never.' };
  if (awaitsVictims(attempt, priority))
    return { reason: 'awaits-victims', message: 'not eligible due to a terminating pod on the nominated node.' };
  const noVictims = (statuses: Iterable<readonly [Status, number]>): NoPreemption => ({
    reason: 'no-victims',
    message: summarise(cycle.table.size, statuses),
  });
  if (!hasLesserPods(cycle, priority))
    return noVictims(
      Array.from(tally, ([{ resolvable }, count]) => [resolvable ? NO_VICTIMS : NOT_HELPFUL, count] as const),
    );
  const allowance = allowances(cycle);
  const enough = enoughCandidates(cycle, tally);
  const failures: Status[] = [];
  let best: Candidate | undefined;
  let found = 0;
  for (let slot = 0; slot < cycle.snapshot.infos.length; slot++) {
    const status = statusOn(attempt, slot);
    if (!status) continue;
    const outcome = status.resolvable ? tryNode(attempt, slot, priority, allowance) : NOT_HELPFUL;
    if ('reasons' in outcome) {
      failures.push(outcome);
      continue;
    }
    best = best ? lessHarmful(best, outcome) : outcome;
    if (++found >= enough && best.violations === 0) break;
  }
  if (!best) return noVictims(tallyOf(failures));
  return { node: cycle.snapshot.names[best.slot] as string, victims: best.victims.map(({ pod }) => pod) };
}
