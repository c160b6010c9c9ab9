import { isEqual } from '../../src/kube/json.ts';
import { MINUTE, SECOND } from '../../src/kube/time.ts';
import { duration } from './stage.ts';

/** Seconds that any downtime may be off by: the control plane's latency. */
const LATENCY = 3;

/** The periods, in seconds, of the clocks whose phase a play cannot choose. */
export const CLOCKS = {
  /** A lease is renewed every 10 s, and looked at every 5 s. */
  heartbeat: 15,
  podGarbageCollection: 20,
  unschedulableFlush: 30,
  horizontalPodAutoscaler: 15,
  /** kubectl tries a refused eviction again. */
  drainRetry: 5,
};

export interface Judging {
  /** The clocks that decide when an outage starts or ends. */
  clocks?: (keyof typeof CLOCKS)[];
  /** Workloads whose node names are a matter of tie-breaks. */
  tied?: string[];
}

export interface Outcome {
  workloads: any[];
  steps: { outcome: string }[];
}

/** A CronJob names each Job after its minute since 1970; this names it after the minute since the start. */
export function withRelativeJobNames(workloads: any[], start: number) {
  const relative = (_: string, minute: string) => `+${Number(minute) - Math.floor(start / MINUTE)}m`;
  return workloads.map((entry) => ({ ...entry, workload: entry.workload.replace(/(?<=^job\/.*)-(\d{8})$/, relative) }));
}

function agreed(values: unknown[]) {
  return values.every((value) => isEqual(value, values[0])) ? values[0] : undefined;
}

/**
 * No downtime in any play is exactly none. Otherwise the range that was seen is widened by the latency, and by the
 * period of each clock in play, unless the outage ran from a step to the end, where no clock has a say.
 */
function downtimeRange(entries: any[], spec: any, { clocks = [] }: Judging) {
  const seen = entries.map((entry) => entry.downtimeSeconds);
  if (seen.every((seconds) => seconds === 0)) return [0, 0];
  const fromAStep = (seconds: number) =>
    spec.steps.some(({ at }: any) => Math.abs((duration(spec.until) - duration(at)) / SECOND - seconds) < 1);
  const clockless = entries.every(({ ready }) => ready === 0) && seen.every(fromAStep);
  const slack = clockless ? LATENCY : clocks.reduce((sum, clock) => sum + CLOCKS[clock], LATENCY);
  return [Math.max(0, Math.floor(Math.min(...seen) - slack)), Math.ceil(Math.max(...seen) + slack)];
}

function expectedOf(entries: any[], spec: any, judging: Judging) {
  const fields = Object.keys(entries[0]).map((field) => [field, agreed(entries.map((entry) => entry[field]))]);
  const expected = Object.fromEntries(fields);
  if (!expected.nodes || judging.tied?.includes(expected.workload)) {
    expected.nodes = undefined;
    expected.spread = agreed(entries.map(({ nodes }) => Object.values<number>(nodes).sort((a, b) => a - b)));
  }
  if (entries.every((entry) => 'downtimeSeconds' in entry))
    expected.downtimeSeconds = downtimeRange(entries, spec, judging);
  return expected;
}

/** What every play of a scenario agrees on, in the format of a recording's `expect`. The simulator has no part in it. */
export function expectationFrom(plays: Outcome[], spec: any, judging: Judging) {
  const inEachPlay = ({ namespace, workload }: any) =>
    plays.map((play) => play.workloads.find((entry) => entry.namespace === namespace && entry.workload === workload));
  const workloads = plays[0].workloads.map(inEachPlay).filter((entries) => entries.every(Boolean));
  return {
    workloads: workloads.map((entries) => expectedOf(entries, spec, judging)),
    steps: plays[0].steps.map((_, index) => agreed(plays.map(({ steps }) => steps[index])) ?? {}),
  };
}
