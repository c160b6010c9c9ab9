import { withRefusals } from '../../answers/history/refusals.ts';
import type { History } from '../../answers/history/types.ts';
import type { NotModelled } from '../../kube/inputs.ts';
import { htmlDocument } from '../html/document.ts';
import type { Mark } from '../html/timeline/clock.tsx';
import { accountsOf } from './delays.ts';
import { type Story, storyOf } from './events.ts';
import { marksOf } from './steps.ts';
import { type Reported, type Summary, summaryOf } from './summary.ts';

const MOST_MOMENTS = 1000;
const MOST_WORKLOADS = 500;
const MOST_PODS = 20_000;

/** The answer to a question about a drain, an upgrade or a zone, which stands above its timeline. */
export interface PageVerdict {
  readonly sentence: string;
  readonly isSafe: boolean;
  readonly details: readonly string[];
}

export interface SimulationPageData extends Summary, Story, ReturnType<typeof accountsOf> {
  readonly verdict?: PageVerdict;
  readonly history: History;
  readonly podsLeftOut: number;
  readonly marks: readonly Mark[];
  readonly notModelled: readonly NotModelled[];
}

/** The plots count every pod; bars are kept for those to which the most happens. */
function withFewerPods(history: History): History {
  if (history.pods.length <= MOST_PODS) return history;
  return { ...history, pods: history.pods.toSorted((a, b) => b.states.length - a.states.length).slice(0, MOST_PODS) };
}

export function simulationPage(reported: Reported, verdict?: PageVerdict): string {
  const { simulation, history, steps } = reported;
  const data: SimulationPageData = {
    ...summaryOf(reported, MOST_WORKLOADS),
    ...storyOf(simulation.timeline, MOST_MOMENTS),
    ...accountsOf(history),
    history: withFewerPods(withRefusals(history, simulation.timeline)),
    podsLeftOut: Math.max(0, history.pods.length - MOST_PODS),
    verdict,
    marks: marksOf(steps),
    notModelled: simulation.notModelled,
  };
  return htmlDocument(verdict?.sentence ?? data.title, PAGE_SCRIPTS.simulation, data);
}
