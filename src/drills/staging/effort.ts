import { counted } from '../../collections/words.ts';

/** How much work a check does. It is chosen once, from the size of the cluster, and the report says what was cut. */
export interface Effort {
  /** In how many seeded orders the input is deployed and drilled. */
  readonly runs: number;
  /** How many runs are made in place of those, if they disagree on an error or on who is left without a node. */
  readonly runsIfUnsure?: number;
  /** Whether one more run steers every tie towards the pod's siblings. */
  readonly steers: boolean;
  /** Whether trials are kept for the runs in which they would go the same. That changes no answer, but takes memory. */
  readonly shares: boolean;
  /** Whether, of a change to a cluster, only what it can reach is drilled. */
  readonly narrows: boolean;
  /** Whether the autoscaler's scale-down is also tried after every HPA has been at its maximum. */
  readonly triesPeak: boolean;
  /** Whether more than errors get a timeline, and more than the errors' drills are run on a fix, to name its side effects. */
  readonly isDetailed: boolean;
  /** Whether a fix's first deploy is of the whole input. If not, the edited workloads arrive after all the others. */
  readonly redeploysAll: boolean;
  /** For how many findings `check` looks for fixes. */
  readonly searches: number;
  /** How many candidate fixes are tried for one finding. */
  readonly attempts: number;
}

export interface EffortOptions {
  /** `full` cuts nothing, whatever the size. */
  readonly effort?: 'auto' | 'full';
  /** By default 8; 32 if those disagree about a small cluster, and 1 on a large one. */
  readonly runs?: number;
}

export const FULL_EFFORT: Effort = {
  runs: 8,
  steers: true,
  shares: true,
  narrows: false,
  triesPeak: true,
  isDetailed: true,
  redeploysAll: true,
  searches: Number.POSITIVE_INFINITY,
  attempts: 40,
};

const LARGE: Effort = {
  runs: 1,
  steers: false,
  shares: false,
  narrows: true,
  triesPeak: false,
  isDetailed: false,
  redeploysAll: false,
  searches: 50,
  attempts: 10,
};
const MOST_PODS = 1000;

/** Where a few workloads compete for room there are many ways to end up, and each run is cheap. */
const SMALL: Effort = { ...FULL_EFFORT, runsIfUnsure: 32 };
const FEW_PODS = 50;

export function effortFor(pods: number, { effort, runs }: EffortOptions): Effort {
  const chosen = pods <= MOST_PODS ? FULL_EFFORT : effort === 'full' ? { ...FULL_EFFORT, shares: false } : LARGE;
  if (runs !== undefined) return { ...chosen, runs };
  return pods <= FEW_PODS ? SMALL : chosen;
}

export interface Extent {
  readonly isChange: boolean;
  readonly hasAutoscaler: boolean;
  /** How many findings want a fix. */
  readonly wantedSearches: number;
}

/** What was left out that could have changed the answer, in words for the report's closing line. */
export function cutsOf(effort: Effort, { isChange, hasAutoscaler, wantedSearches }: Extent): string[] {
  const cuts = [
    !effort.steers && `${counted(effort.runs, 'run')} and none steered`,
    effort.narrows && isChange && 'only what the change can reach',
    !effort.triesPeak && hasAutoscaler && 'no scale-down after a peak',
    wantedSearches > effort.searches && `fixes for ${effort.searches} of ${wantedSearches} findings`,
    wantedSearches > 0 && !effort.redeploysAll && 'each fixed workload deployed last',
    wantedSearches > 0 && effort.attempts < FULL_EFFORT.attempts && `${effort.attempts} candidates for each fix`,
  ];
  return cuts.filter((cut) => cut !== false);
}
