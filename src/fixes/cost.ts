import { groupBy, minBy, sumOf, unique } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import { autoscalerOf } from '../control/workloads.ts';
import { atBound } from '../drills/observing/autoscaled.ts';
import { nameOf, replicasOf, targetOf } from '../drills/observing/subjects.ts';
import { allPodsOf } from '../drills/observing/trouble.ts';
import { type Disturbance, ruleInfo } from '../drills/rules.ts';
import type { Recorded } from '../drills/staging/record.ts';
import type { Action, Stage, Trial } from '../drills/staging/stage.ts';
import { quietEndOf } from '../drills/staging/trial.ts';
import type { Identity } from '../kube/identity.ts';
import { isSpot, ZONE_LABEL } from '../kube/nodes.ts';
import { isActive } from '../kube/pods.ts';
import { formatAmount } from '../kube/quantity.ts';
import { podRequests } from '../kube/requests.ts';
import { formatDuration, MINUTE, SECOND } from '../kube/time.ts';
import type { Node, Pod } from '../kube/types/index.ts';
import { isAvailable } from '../simulator/availability.ts';
import { servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';
import { isReplicated, roleOf, workloadKind } from '../workloads/index.ts';
import { currentSubject } from './symptom.ts';
import type { Passed } from './verify.ts';

/** Long enough for a dead node's pods to be given up and replaced. */
const WATCHED_FOR = 15 * MINUTE;

function seconds(duration: number): string {
  return formatDuration(Math.round(duration / SECOND) * SECOND);
}

function activePods(world: World, subject: Identity): Pod[] {
  return allPodsOf(world, subject).filter(isActive);
}

/** `at least 2 of 3 serving` */
function servingIn(trials: readonly Trial[], subject: Identity): string {
  const parts = trials.map(({ log }) => log.availability(subject));
  const [fewest, downtime] = [Math.min(...parts.map((part) => part.fewest)), sumOf(parts, (part) => part.downtime)];
  const last = trials.at(-1) as Trial;
  const wanted = replicasOf(last.world, subject);
  const few = fewest === 0 ? 'no pod' : `only ${fewest} of ${wanted}`;
  if (wanted > 0 && !isAvailable(last.world, subject))
    return `${few} serving ${last.settled ? 'from then on' : `for over ${seconds(downtime + quietEndOf(last))}`}`;
  if (downtime > 0 || fewest === 0) return `${few} serving for ${seconds(downtime)}`;
  if (fewest < wanted) return `at least ${fewest} of ${wanted} serving`;
  return wanted === 1 ? 'a pod serving throughout' : `all ${wanted} serving`;
}

/** Until the count of serving pods last changes. */
function lengthOf({ log }: Trial, subject: Identity): string {
  return seconds((log.pointsOf(subject).at(-1)?.at ?? log.since) - log.since);
}

/** The node, or other domain, that holds the most of the subject's pods. */
function busiest(
  world: World,
  subject: Identity,
  domainOf = (node: string): string | undefined => node,
): string | undefined {
  const domains = groupBy(activePods(world, subject), ({ spec }) => spec.nodeName && domainOf(spec.nodeName));
  return minBy(domains, ([, pods]) => -pods.length)?.[0];
}

function zoneLoss(stage: Stage, subject: Identity): string | undefined {
  const { world } = stage;
  const zone = busiest(world, subject, (name) => world.view.get('Node', name)?.metadata.labels?.[ZONE_LABEL]);
  if (zone === undefined) return undefined;
  const trial = stage.play([{ fail: { matchLabels: { [ZONE_LABEL]: zone } } }], { limit: WATCHED_FOR });
  return `Losing ${zone} leaves ${servingIn([trial], subject)}.`;
}

/** For the rules about losing a node, at the fewest replicas that an HPA may leave. */
function nodeLoss(whole: Stage, disturbance: Disturbance, subject: Identity): string | undefined {
  const stage = atBound(whole.focusedOn([subject]), 'min');
  const node = busiest(stage.world, subject);
  if (node === undefined) return undefined;
  const serving = (action: Action): string => servingIn([stage.play([action], { limit: WATCHED_FOR })], subject);
  if (disturbance === 'node loss') return `Losing ${node} leaves ${serving({ fail: node })}.`;
  if (disturbance === 'scale-down') {
    const trial = stage.play([{ scaleDown: node }]);
    if (trial.world.view.get('Node', node)) return `The autoscaler leaves ${node} in place.`;
    return `The autoscaler can remove ${node}, with ${servingIn([trial], subject)}.`;
  }
  if (disturbance === 'drain') return `A drain of ${node} finishes, with ${serving({ drain: node })}.`;
  const isOnSpot = disturbance === 'spot reclaim' && isSpot(stage.world.view.get('Node', node) as Node);
  return isOnSpot ? `A reclaim of ${node} leaves ${serving({ reclaim: node })}.` : undefined;
}

/** Plays the finding's kind of disturbance on the fixed cluster, and says how the subject fares. */
export function rehearsal(stage: Stage, observation: Recorded): string | undefined {
  const [{ world }, { disturbance }] = [stage, ruleInfo(observation.rule)];
  const subject = currentSubject(world.view, observation);
  const workload = world.view.find(subject);
  if (!workload) return undefined;
  if (disturbance === 'rollout' && workloadKind(workload)?.rollout) {
    const { target, namespace } = targetOf(workload);
    const trial = stage.play([{ restart: target, namespace }]);
    return `A rollout takes ${lengthOf(trial, subject)}, with ${servingIn([trial], subject)}.`;
  }
  if (disturbance === 'deploy') {
    const { length } = activePods(world, subject);
    return length > 1 ? `All ${length} pods run.` : 'No pod stays Pending.';
  }
  if (disturbance === 'bad node') return 'One bad node no longer ends the Job.';
  if (!isReplicated(subject)) return undefined;
  if (disturbance === 'scale-up') {
    const peak = atBound(stage.focusedOn([subject]), 'max').world;
    return `At the maximum, all ${replicasOf(peak, subject)} pods run.`;
  }
  return disturbance === 'zone loss' ? zoneLoss(stage, subject) : nodeLoss(stage, disturbance, subject);
}

function replacement(trials: readonly Trial[], subject: Identity): string | undefined {
  const stopsPods =
    trials[0] &&
    servingCount(trials[0].before, subject) > 0 &&
    trials.at(-1)?.world.view.find(subject) &&
    trials.some(({ log }) => log.pointsOf(subject).some(({ count }, i, all) => count < (all[i - 1]?.count ?? 0)));
  return stopsPods && roleOf(subject) !== 'batch'
    ? `Applying it replaces the pods, with ${servingIn(trials, subject)}.`
    : undefined;
}

function leastReplicas(world: World, subject: Identity): number {
  const autoscaler = autoscalerOf(world.view, subject);
  return autoscaler ? (autoscaler.spec.minReplicas ?? 1) : replicasOf(world, subject);
}

function extraPods(before: World, after: World, subject: Identity): string | undefined {
  const extra =
    isReplicated(subject) && before.view.find(subject)
      ? leastReplicas(after, subject) - leastReplicas(before, subject)
      : 0;
  const [pod] = activePods(after, subject);
  if (extra <= 0 || !pod) return undefined;
  const amounts = ['cpu', 'memory'].flatMap((resource) => {
    const amount = (podRequests(pod.spec).get(resource) ?? 0) * extra;
    return amount > 0 ? `${formatAmount(resource, amount)} ${resource === 'cpu' ? 'CPU' : 'of memory'}` : [];
  });
  return `It runs ${counted(extra, 'more pod')}${amounts.length > 0 ? ` (${listed(amounts)})` : ''}.`;
}

/** What was measured of a fix that passed, and then what it gives up. */
export function costOf(observation: Recorded, passed: Passed, tradeOffs: readonly string[]): string {
  const { stage, trials, preempted } = passed.transition;
  const subject = currentSubject(stage.world.view, observation);
  const before = trials[0]?.before ?? stage.world;
  const warnings = unique(passed.sideEffects.map(({ rule }) => rule));
  const sentences = [
    rehearsal(stage, observation),
    extraPods(before, stage.world, subject),
    (trials.length > 1 || ruleInfo(observation.rule).disturbance !== 'rollout') && replacement(trials, subject),
    preempted.length > 0 && `It preempts ${listed(preempted.map(nameOf))}.`,
    ...unique(tradeOffs),
    warnings.length > 0 && `It brings the finding${warnings.length > 1 ? 's' : ''} ${listed(warnings)}.`,
  ];
  return sentences.filter(Boolean).join(' ') || 'It adds no pod, and restarts none.';
}
