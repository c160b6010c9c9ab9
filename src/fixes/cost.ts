import { groupBy, minBy, unique } from '../collections/lists.ts';
import { counted, listed } from '../collections/words.ts';
import type { Observation } from '../drills/drill.ts';
import type { Stage, Trial } from '../drills/stage.ts';
import { isService, nameOf, replicasOf, targetOf } from '../drills/subjects.ts';
import { allPodsOf } from '../drills/trouble.ts';
import { ZONE_LABEL } from '../kube/nodes.ts';
import { identityOf } from '../kube/objects.ts';
import { isActive } from '../kube/pods.ts';
import { formatAmount } from '../kube/quantity.ts';
import { podRequests } from '../kube/requests.ts';
import { formatDuration, MINUTE } from '../kube/time.ts';
import type { Pod } from '../kube/types/index.ts';
import { servingCount } from '../simulator/serving.ts';
import type { World } from '../simulator/world.ts';
import { authorOf } from './symptom.ts';
import type { Passed } from './verify.ts';

/** Long enough for a dead node's pods to be given up and replaced. */
const WATCHED_FOR = 15 * MINUTE;

function activePods(world: World, subject: string): Pod[] {
  return allPodsOf(world, subject).filter(isActive);
}

/** `at least 2 of 3 serving` */
function servingIn({ log, world }: Trial, subject: string): string {
  const { fewest, downtime } = log.availability(subject);
  const wanted = replicasOf(world, subject);
  if (fewest === 0) return `no pod serving for ${formatDuration(downtime)}`;
  if (fewest < wanted) return `at least ${fewest} of ${wanted} serving`;
  return wanted === 1 ? 'a pod serving throughout' : `all ${wanted} serving`;
}

/** Until the count of serving pods last changes. */
function lengthOf({ log }: Trial, subject: string): string {
  return formatDuration((log.pointsOf(subject).at(-1)?.at ?? log.since) - log.since);
}

/** The node, or other domain, that holds the most of the subject's pods. */
function busiest(
  world: World,
  subject: string,
  domainOf = (node: string): string | undefined => node,
): string | undefined {
  const domains = groupBy(activePods(world, subject), ({ spec }) => spec.nodeName && domainOf(spec.nodeName));
  return minBy(domains, ([, pods]) => -pods.length)?.[0];
}

/** Plays the finding's kind of disturbance on the fixed cluster, and says how the subject fares. */
function rehearsal(stage: Stage, { rule }: Observation, subject: string): string | undefined {
  const { world } = stage;
  const [workload, node] = [world.view.find(subject), busiest(world, subject)];
  if (!workload || !node) return undefined;
  if (rule.startsWith('rollout-')) {
    const { target, namespace } = targetOf(workload);
    const trial = stage.play([{ restart: target, namespace }]);
    return `A rollout takes ${lengthOf(trial, subject)}, with ${servingIn(trial, subject)}.`;
  }
  if (rule === 'unschedulable') {
    const { length } = activePods(world, subject);
    return length === 1 ? `Its pod runs on ${node}.` : `All ${length} pods run.`;
  }
  if (!isService(subject)) return undefined;
  if (/^(drain|upgrade|scale-down)-/.test(rule))
    return `A drain of ${node} finishes, with ${servingIn(stage.play([{ drain: node }]), subject)}.`;
  if (rule.startsWith('node-loss-'))
    return `Losing ${node} leaves ${servingIn(stage.play([{ fail: node }], { limit: WATCHED_FOR }), subject)}.`;
  const zone = busiest(world, subject, (name) => world.view.get('Node', name)?.metadata.labels?.[ZONE_LABEL]);
  if (rule !== 'zone-loss-outage' || !zone) return undefined;
  const trial = stage.play([{ fail: { matchLabels: { [ZONE_LABEL]: zone } } }], { limit: WATCHED_FOR });
  return `Losing ${zone} leaves ${servingIn(trial, subject)}.`;
}

function replacement({ trials }: Passed['transition'], subject: string): string | undefined {
  const disturbing = trials.filter(
    ({ log, before }) =>
      servingCount(before, subject) > 0 &&
      log.pointsOf(subject).some(({ count }, i, all) => count < (all[i - 1]?.count ?? 0)),
  );
  const worst = minBy(disturbing, ({ log }) => log.availability(subject).fewest);
  return worst && `Applying it replaces the pods, with ${servingIn(worst, subject)}.`;
}

function extraPods(before: World, after: World, subject: string): string | undefined {
  const extra =
    isService(subject) && before.view.find(subject) ? replicasOf(after, subject) - replicasOf(before, subject) : 0;
  const [pod] = activePods(after, subject);
  if (extra <= 0 || !pod) return undefined;
  const amounts = ['cpu', 'memory'].flatMap((resource) => {
    const amount = (podRequests(pod.spec).get(resource) ?? 0) * extra;
    return amount > 0 ? `${formatAmount(resource, amount)} ${resource === 'cpu' ? 'CPU' : 'of memory'}` : [];
  });
  return `It runs ${counted(extra, 'more pod')}${amounts.length > 0 ? ` (${listed(amounts)})` : ''}.`;
}

/** The subject's successor, where a fix has made Knative replace its Deployment. */
function subjectAfter({ view }: World, { subject, trial }: Observation): string {
  const author = view.find(authorOf(trial.world.view, subject));
  const newest = author && view.controlledBy('Deployment', author).at(-1);
  return newest ? identityOf(newest) : subject;
}

/** How the subject fares on a stage that was deployed with the fix. */
export function costOnStage(stage: Stage, observation: Observation): string {
  return rehearsal(stage, observation, subjectAfter(stage.world, observation)) ?? '';
}

/** What was measured of a fix that passed, and then what it gives up. */
export function costOf(observation: Observation, passed: Passed, tradeOffs: readonly string[]): string {
  const { stage, trials, preempted } = passed.transition;
  const subject = subjectAfter(stage.world, observation);
  const before = trials[0]?.before ?? stage.world;
  const warnings = unique(passed.sideEffects.map(({ rule }) => rule));
  const sentences = [
    costOnStage(stage, observation),
    extraPods(before, stage.world, subject),
    !observation.rule.startsWith('rollout-') && replacement(passed.transition, subject),
    preempted.length > 0 && `It preempts ${listed(preempted.map(nameOf))}.`,
    ...unique(tradeOffs),
    warnings.length > 0 && `It brings the warning${warnings.length > 1 ? 's' : ''} ${listed(warnings)}.`,
    !passed.freshDeployCovered && 'On a cluster this large, a first deploy with it was not tried.',
  ];
  return sentences.filter(Boolean).join(' ') || 'No pod is added or restarted.';
}
