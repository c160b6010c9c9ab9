import type { Finding } from '../../answers/check.ts';
import { simulateWithHistory } from '../../answers/history/recorder.ts';
import { withRefusals } from '../../answers/history/refusals.ts';
import type { History, PodHistory } from '../../answers/history/types.ts';
import { groupBy } from '../../collections/lists.ts';
import type { TimelineProps } from '../html/timeline/timeline.tsx';
import { marksOf } from '../simulation/steps.ts';
import type { CiReport } from './report.ts';

/** Each replay deploys the whole input again, so this many pods and nodes, over all replays, bound the time. */
const MOST_REPLAYED = 15_000;
const MOST_BYTES = 2_000_000;
/** Above this, a timeline has only the finding's own workload, and no more of its pods. */
const MOST_PODS = 100;
const MOST_NODES = 100;

export interface Replay extends TimelineProps {
  /** Whether it leaves out some of the workload's pods or of the cluster's nodes. */
  readonly partial: boolean;
}

function mostEventful<T>(items: readonly T[], most: number, events: (item: T) => number): T[] {
  const kept = new Set(items.toSorted((a, b) => events(b) - events(a)).slice(0, most));
  return items.filter((item) => kept.has(item));
}

function narrowedTo(history: History, focus: number): Omit<Replay, 'marks'> {
  const own = history.pods.filter(({ workload }) => workload === focus);
  const pods = mostEventful(own, MOST_PODS, ({ states, refusals }) => states.length + MOST_PODS * refusals.length);
  const hosts = new Set(pods.map(({ node }) => node));
  const nodes = mostEventful(
    history.nodes,
    MOST_NODES,
    ({ name, states }) => states.length + 2 * Number(hosts.has(name)),
  );
  const used = [...new Set(pods.flatMap(({ refusals }) => refusals.map(({ value }) => value)))];
  const renumbered = (pod: PodHistory): PodHistory => ({
    ...pod,
    workload: 0,
    refusals: pod.refusals.map(({ at, value }) => ({ at, value: used.indexOf(value) })),
  });
  return {
    history: {
      ...history,
      nodes,
      pods: pods.map(renumbered),
      workloads: history.workloads.slice(focus, focus + 1),
      refusals: used.flatMap((index) => history.refusals[index] ?? []),
    },
    focus: 0,
    partial: pods.length < own.length || nodes.length < history.nodes.length,
  };
}

function replayOf({ namespace, workload, scenario }: Finding, history: History): Replay | undefined {
  const focus = history.workloads.findIndex((other) => other.namespace === namespace && other.workload === workload);
  const marks = marksOf(scenario.spec.steps ?? []);
  if (history.pods.length <= MOST_PODS && history.nodes.length <= MOST_NODES)
    return { history, marks, focus: focus < 0 ? undefined : focus, partial: false };
  return focus < 0 ? undefined : { ...narrowedTo(history, focus), marks };
}

/** Plays the findings' Scenarios as `simulate` would, in the order given, until the page or the wait would be too long. */
export function replaysOf(findings: readonly Finding[], { inputsOf, progress }: CiReport): Map<Finding, Replay> {
  const replays = new Map<Finding, Replay>();
  const happening = findings.filter(({ timeline }) => timeline.length > 0);
  let [replayed, bytes] = [0, 0];
  for (const group of groupBy(happening, ({ environment, scenario }) =>
    JSON.stringify([environment, scenario.spec]),
  ).values()) {
    if (replayed > MOST_REPLAYED || bytes > MOST_BYTES) break;
    const [{ scenario, workload }] = group as [Finding];
    const inputs = inputsOf(group[0] as Finding);
    progress(`drawing the timeline of ${workload}`);
    const played = simulateWithHistory({ ...inputs, applied: [...inputs.applied, scenario] });
    const history = withRefusals(played.history, played.simulation.timeline);
    replayed += history.pods.length + history.nodes.length;
    for (const finding of group) {
      const replay = bytes > MOST_BYTES ? undefined : replayOf(finding, history);
      if (!replay) continue;
      replays.set(finding, replay);
      bytes += JSON.stringify(replay).length;
    }
  }
  return replays;
}
