import { unique } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { budgetStatus } from '../../control/budgets.ts';
import { autoscalerOf, podsOfWorkload, workloadName } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { keyOf } from '../../kube/objects.ts';
import { formatDuration } from '../../kube/time.ts';
import type { Pod } from '../../kube/types/index.ts';
import { isAvailable, needOf, podsNeeded } from '../../simulator/availability.ts';
import { dependentsOf } from '../../simulator/needs.ts';
import type { DisruptionReason } from '../../simulator/recording/serving-log.ts';
import { isServing } from '../../simulator/serving.ts';
import type { World } from '../../simulator/world.ts';
import { isReplicated } from '../../workloads/index.ts';
import { MIN_SERVING } from '../../workloads/quorums.ts';
import type { Observation, SharedCause } from '../drill.ts';
import { type Rule, ruleInfo, type Severity } from '../rules.ts';
import type { Trial } from '../staging/stage.ts';
import { quietEndOf } from '../staging/trial.ts';
import { nameOf, replicasOf } from './subjects.ts';

export const SINGLE_REPLICA: SharedCause = {
  headline: 'run a single replica',
  singular: 'runs a single replica',
  explanation: 'Nothing serves from when that pod stops until its replacement is Ready.',
};

const DISRUPTIONS: Readonly<Record<DisruptionReason, string>> = {
  Preempted: 'Pods of higher priority preempt it',
  TaintManagerEviction: 'A taint that it does not tolerate evicts it',
};

export interface OutageKind {
  readonly rule: Rule;
  /** Ends the headline: `when its node is drained`. */
  readonly occasion: string;
  /** What takes the pods away, as a sentence without its full stop. */
  why(subject: Identity): string;
  /** By default the rule's worst. For a lone replica it is a note, unless the input shows that more was expected. */
  severity?(subject: Identity, usual: Severity): Severity;
  /** By default, every replicated workload. */
  counts?(subject: Identity): boolean;
}

/** An autoscaler that may add replicas, a budget that insists on one, or a workload that needs it: each expects it to stay up. */
function isMeantToStayUp({ view }: World, subject: Identity): boolean {
  const pod = podsOfWorkload(view, subject).at(-1);
  const budgets = pod ? view.selecting('PodDisruptionBudget', pod) : [];
  return (
    (autoscalerOf(view, subject)?.spec.maxReplicas ?? 1) > 1 ||
    dependentsOf(view, subject).length > 0 ||
    budgets.some((budget) => budgetStatus(view, budget).desiredHealthy > 0)
  );
}

/** That a lone replica goes down with its node is true of every one, so it is only a note. */
function usualSeverity({ before, log }: Trial, rule: Rule, subject: Identity): Severity {
  if (replicasOf(before, subject) > 1) return ruleInfo(rule).worst;
  return isMeantToStayUp(before, subject) || log.disruptionReasonOf(subject) ? 'warning' : 'note';
}

/** `Its only pod runs on node-1`, `All 3 of its pods run on node-1`, or for a quorum `2 of its 3 pods run on node-1`. */
export function whereItRuns({ before, world }: Trial, subject: Identity): string {
  const all = podsOfWorkload(before.view, subject).filter((pod) => isServing(before, pod));
  const isLost = (pod: Pod): boolean => {
    const now = world.view.get('Pod', keyOf(pod));
    return !now || now.metadata.uid !== pod.metadata.uid || !isServing(world, now);
  };
  const pods = podsNeeded(before, subject) > 1 && all.some(isLost) ? all.filter(isLost) : all;
  const nodes = listed(unique(pods.map(({ spec }) => spec.nodeName ?? '')).sort());
  if (pods.length < all.length)
    return `${pods.length} of its ${all.length} pods ${pods.length === 1 ? 'runs' : 'run'} on ${nodes}`;
  if (pods.length === 1) return `Its only ${replicasOf(before, subject) > 1 ? 'serving ' : ''}pod runs on ${nodes}`;
  return `${pods.length === 2 ? 'Both' : `All ${pods.length}`} of its pods run on ${nodes}`;
}

/** Why one pod is not enough, as a sentence; nothing if it is. */
function whatItNeeds({ before }: Trial, subject: Identity): string | undefined {
  const { count, groups, quorum, stated } = needOf(before, subject);
  if (count === 1) return undefined;
  const fellows = groups.flat().flatMap((each) => (each === subject ? [] : workloadName(each).workload));
  const among = fellows.length > 0 ? `, counting those of ${listed(fellows)}` : '';
  return quorum
    ? `Its image shows it to be a quorum of ${quorum} members, so it needs ${count} of them${among}; the annotation ${MIN_SERVING} overrules that.`
    : `It needs ${count} pods, since its ${MIN_SERVING} is ${stated}.`;
}

function lengthOf(trial: Trial, subject: Identity): string {
  const { world, log, settled } = trial;
  const { downtime } = log.availability(subject);
  const { count } = needOf(world, subject);
  if (isAvailable(world, subject))
    return `${count > 1 ? `Fewer than ${count} pods serve` : 'No pod serves'} for ${formatDuration(downtime)}.`;
  return settled
    ? 'It does not come back by itself.'
    : `It is still down after ${formatDuration(downtime + quietEndOf(trial))}.`;
}

/** The workloads that served before the trial and at some moment of it did not, with those that need them. */
export function outagesIn(trial: Trial, kind: OutageKind): Observation[] {
  const { before, world, log } = trial;
  const { rule, occasion, counts = isReplicated } = kind;
  const severity = (subject: Identity): Severity => {
    const usual = usualSeverity(trial, rule, subject);
    return kind.severity?.(subject, usual) ?? usual;
  };
  const isMeantToServe = (subject: Identity): boolean =>
    isAvailable(before, subject) && world.view.find(subject) !== undefined && replicasOf(world, subject) > 0;
  const down = log
    .touched()
    .filter((subject) => counts(subject) && isMeantToServe(subject) && log.availability(subject).downtime > 0);
  const headline = `stops serving ${occasion}`;
  // A bystander goes down for another reason than the drill's own victims.
  const why = (subject: Identity): string => {
    const reason = log.disruptionReasonOf(subject);
    return reason ? DISRUPTIONS[reason] : kind.why(subject);
  };
  const own = down.map(
    (subject): Observation => ({
      rule,
      subject,
      trial,
      headline,
      severity: severity(subject),
      downtime: isAvailable(world, subject) ? log.availability(subject).downtime : Number.POSITIVE_INFINITY,
      cause: replicasOf(before, subject) === 1 && !log.disruptionReasonOf(subject) ? SINGLE_REPLICA : undefined,
      explain: () =>
        [whatItNeeds(trial, subject), `${why(subject)}.`, lengthOf(trial, subject)].filter(Boolean).join(' '),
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
