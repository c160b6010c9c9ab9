import { unique } from '../collections/lists.ts';
import { listed } from '../collections/words.ts';
import { podsOfWorkload } from '../control/workloads.ts';
import { formatDuration } from '../kube/time.ts';
import type { DisruptionReason } from '../simulator/recording/serving-log.ts';
import { isServing, servingCount } from '../simulator/serving.ts';
import { dependentsOf } from './dependencies.ts';
import type { Observation, SharedCause } from './drill.ts';
import type { Rule, Severity } from './rules.ts';
import type { Trial } from './stage.ts';
import { isService, nameOf, replicasOf } from './subjects.ts';

export const SINGLE_REPLICA: SharedCause = {
  headline: 'run a single replica',
  singular: 'runs a single replica',
  explanation: 'Nothing serves from when that pod stops until its replacement is Ready.',
};

const OUSTINGS: Readonly<Record<DisruptionReason, string>> = {
  Preempted: 'Pods of higher priority preempt it',
  TaintManagerEviction: 'A taint that it does not tolerate evicts it',
};

export interface OutageKind {
  readonly rule: Rule;
  /** Ends the headline: `when its node is drained`. */
  readonly occasion: string;
  /** What takes the pods away, as a sentence without its full stop. */
  why(subject: string): string;
  /** By default an error with two or more replicas, and a warning with one. */
  severity?(subject: string): Severity;
  /** By default, every Deployment and StatefulSet. */
  counts?(subject: string): boolean;
}

export function severityByReplicas({ before }: Trial, subject: string): Severity {
  return replicasOf(before, subject) > 1 ? 'error' : 'warning';
}

/** `Its only pod runs on node-1`, or `All 3 of its pods run on node-1`. */
export function whereItRuns({ before }: Trial, subject: string): string {
  const pods = podsOfWorkload(before.view, subject).filter((pod) => isServing(before, pod));
  const nodes = listed(unique(pods.map(({ spec }) => spec.nodeName ?? '')).sort());
  if (pods.length === 1) return `Its only ${replicasOf(before, subject) > 1 ? 'serving ' : ''}pod runs on ${nodes}`;
  return `${pods.length === 2 ? 'Both' : `All ${pods.length}`} of its pods run on ${nodes}`;
}

function lengthOf({ world, log, settled }: Trial, subject: string): string {
  const { downtime } = log.availability(subject);
  if (servingCount(world, subject) > 0) return `No pod serves for ${formatDuration(downtime)}.`;
  return settled ? 'It does not come back by itself.' : `It is still down after ${formatDuration(downtime)}.`;
}

/** The workloads that served before the trial and at some moment of it did not, with those that need them. */
export function outagesIn(trial: Trial, kind: OutageKind): Observation[] {
  const { before, world, log } = trial;
  const { rule, occasion, counts = isService, severity = (subject) => severityByReplicas(trial, subject) } = kind;
  const isMeantToServe = (subject: string): boolean =>
    servingCount(before, subject) > 0 && world.view.find(subject) !== undefined && replicasOf(world, subject) > 0;
  const down = log
    .touched()
    .filter((subject) => counts(subject) && isMeantToServe(subject) && log.availability(subject).downtime > 0);
  const headline = `stops serving ${occasion}`;
  // A bystander goes down for another reason than the drill's own victims.
  const why = (subject: string): string => {
    const ousting = log.disruptionReasonOf(subject);
    return ousting ? OUSTINGS[ousting] : kind.why(subject);
  };
  const own = down.map(
    (subject): Observation => ({
      rule,
      subject,
      trial,
      headline,
      severity: severity(subject),
      downtime: servingCount(world, subject) > 0 ? log.availability(subject).downtime : Number.POSITIVE_INFINITY,
      cause: replicasOf(before, subject) === 1 ? SINGLE_REPLICA : undefined,
      explain: () => `${why(subject)}. ${lengthOf(trial, subject)}`,
    }),
  );
  const inherited = down.flatMap((needed) =>
    dependentsOf(before.view, needed)
      .filter((subject) => !down.includes(subject) && isMeantToServe(subject))
      .map(
        (subject): Observation => ({
          rule,
          subject,
          trial,
          headline: `${headline.replace('its ', 'a ')}, because it needs ${nameOf(needed)}`,
          severity: severity(subject),
          related: [needed],
          explain: () =>
            `It cannot serve without ${nameOf(needed)}, which goes down. ${why(needed)}. ${lengthOf(trial, needed)}`,
        }),
      ),
  );
  return [...own, ...inherited];
}
