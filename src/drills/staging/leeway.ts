// Most trials on a large cluster show nothing: plain pods move, and there is room for them everywhere. This file tells
// those beforehand, so that they need not be played. It may only err towards playing a trial.

import { groupBy, memoize } from '../../collections/lists.ts';
import { budgetStatus } from '../../control/budgets.ts';
import { findController, podsOfWorkload } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { withFields } from '../../kube/json.ts';
import { isKind } from '../../kube/kinds.ts';
import { HOSTNAME_LABEL } from '../../kube/nodes.ts';
import { controllerOf, identityOf, namespaceOf } from '../../kube/objects.ts';
import { claimNamesOf, isActive, isDaemonPod, podOf } from '../../kube/pods.ts';
import { labelValue, selects } from '../../kube/selectors.ts';
import { isTolerated, tolerates, UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../../kube/taints.ts';
import type { KubeObject, Pod, PodDisruptionBudget } from '../../kube/types/index.ts';
import { admitNewPod } from '../../simulator/admission.ts';
import { podsNeeded } from '../../simulator/availability.ts';
import { podFromTemplate } from '../../simulator/controllers/pod-control.ts';
import { needsOf } from '../../simulator/needs.ts';
import { servingCount } from '../../simulator/serving.ts';
import type { World } from '../../simulator/world.ts';
import { podTemplateOf, wantedReplicas, workloadKind } from '../../workloads/index.ts';
import { subjectOf } from '../observing/subjects.ts';
import type { Stage } from './stage.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

function highestPriority(pods: readonly Pod[]): number {
  return pods.reduce((most, { spec }) => Math.max(most, spec.priority ?? 0), Number.NEGATIVE_INFINITY);
}

function ignoresCordon(pod: Pod): boolean {
  return !isDaemonPod(pod) && isTolerated({ key: UNSCHEDULABLE_TAINT, effect: 'NoSchedule' }, pod.spec.tolerations);
}

function repelsBeyondItsNode({ spec }: Pod): boolean {
  return spec.affinity?.podAntiAffinity?.[REQUIRED]?.some(({ topologyKey }) => topologyKey !== HOSTNAME_LABEL) ?? false;
}

/** Whether the pod leaves a cordoned or dead node as most do, and takes nothing along. */
function movesFreely(pod: Pod): boolean {
  const { tolerations = [], resourceClaims } = pod.spec;
  const staysOnDeadNode = tolerations.some(
    (each) => each.tolerationSeconds === undefined && tolerates(each, { key: UNREACHABLE_TAINT, effect: 'NoExecute' }),
  );
  return !staysOnDeadNode && !ignoresCordon(pod) && !resourceClaims && claimNamesOf(pod).length === 0;
}

/**
 * The label over whose domains the pod's one hard rule ranges, or the empty string if it has no such rule. A spread, and
 * an affinity for its own kind, always leave the pod some domain. Of any other rule that cannot be said: then undefined.
 */
function domainKeyOf(pod: Pod): string | undefined {
  if (repelsBeyondItsNode(pod)) return undefined;
  const { spec, metadata } = pod;
  const terms = spec.affinity?.podAffinity?.[REQUIRED] ?? [];
  const spreads = spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === 'DoNotSchedule') ?? [];
  const isSelfSufficient =
    terms.every(
      (term) => selects(term.labelSelector, metadata.labels) && !term.namespaces && !term.namespaceSelector,
    ) && spreads.every(({ minDomains }) => !minDomains);
  const [rule, ...others] = [...terms, ...spreads];
  return isSelfSufficient && others.length === 0 ? (rule?.topologyKey ?? '') : undefined;
}

/** Judges one cluster at rest. */
export class Leeway {
  private readonly rooms = new Map<string, number>();
  private readonly domains = new Map<string, Map<string, string | undefined>>();
  /** The Pending pods, which may each take a node. Infinity if one may preempt, close a whole zone, or take a drained node. */
  private readonly rivals: number;

  constructor(private readonly world: World) {
    const { view, cluster, queue, wiring } = world;
    const pending = queue.refused().flatMap((key) => view.get('Pod', key) ?? []);
    // A pod that no node would take even if it were empty competes for none, and preempts nothing.
    const rivals = pending.filter((pod) => !cluster.isHopeless(pod));
    const highest = highestPriority(rivals);
    const isMeddling =
      pending.some(repelsBeyondItsNode) ||
      rivals.some(ignoresCordon) ||
      (rivals.length > 0 && view.list('Pod').some(({ spec }) => (spec.priority ?? 0) < highest));
    this.rivals = isMeddling || wiring.webhook ? Number.POSITIVE_INFINITY : rivals.length;
  }

  /** Whether every workload goes on serving without these pods of one node, and surely gets them back elsewhere. */
  canLose(pods: readonly Pod[]): boolean {
    const { world } = this;
    const workloads = [...groupBy(pods, (pod) => subjectOf(world.view, pod))];
    return (
      workloads.every(([subject, { length }]) => servingCount(world, subject) > length) &&
      workloads.every(([subject]) => this.hasRoom(subject, pods.length))
    );
  }

  /** The same, and no budget holds an eviction back for good. */
  canEvict(pods: readonly Pod[]): boolean {
    return this.canLose(pods) && pods.every((pod) => this.isLetGo(pod));
  }

  /** Whether a drain of this many pods gets past the budgets of this one, be it with an outage. */
  cannotBlock(pod: Pod, evicted: number): boolean {
    const isGuarded = this.world.view.selecting('PodDisruptionBudget', pod).length > 0;
    return !isGuarded || (this.hasRoom(subjectOf(this.world.view, pod), evicted) && this.isLetGo(pod));
  }

  /** Whether a rollout surely finishes, with a pod serving throughout and no spread to end up uneven. */
  canRoll(workload: KubeObject): boolean {
    const [rollout, replicas] = [workloadKind(workload)?.rollout, wantedReplicas(workload) ?? 0];
    return (
      rollout?.strategy(workload) === 'rolling' &&
      rollout.limits(workload).unavailable < replicas &&
      !podTemplateOf(workload)?.spec.topologySpreadConstraints &&
      this.hasRoom(identityOf(workload), replicas)
    );
  }

  /** Whether each of the workloads keeps a serving pod when all of these pods are lost, which none of them can preempt. */
  outlast(workloads: readonly KubeObject[], lost: readonly Pod[]): boolean {
    const { view } = this.world;
    const gone = new Set(lost);
    const highest = highestPriority(lost);
    return (
      Number.isFinite(this.rivals) &&
      workloads.map(identityOf).every((subject) => {
        const left = podsOfWorkload(view, subject).filter((pod) => isActive(pod) && !gone.has(pod));
        const isSafe = left.some(({ spec }) => (spec.priority ?? 0) >= highest);
        return isSafe && needsOf(view, subject).length === 0 && this.nextPodOf(subject) !== undefined;
      })
    );
  }

  private isLetGo(pod: Pod): boolean {
    const [budget, another] = this.world.view.selecting('PodDisruptionBudget', pod);
    return !budget || (!another && this.isOpen(budget));
  }

  private readonly isOpen = memoize(
    (budget: PodDisruptionBudget): boolean => budgetStatus(this.world.view, budget).disruptionsAllowed > 0,
  );

  /** Each pod that is placed closes at most one node to the others, and one node may be lost. */
  private hasRoom(subject: Identity, placed: number): boolean {
    const needed = placed + this.rivals + 1;
    if (this.world.view.count('Node') < needed) return false;
    const room = this.rooms.get(subject) ?? this.roomFor(subject);
    this.rooms.set(subject, room);
    return room >= needed;
  }

  /** How many nodes would take the workload's next pod, in the domain that has the fewest. */
  private roomFor(subject: Identity): number {
    const pod = this.nextPodOf(subject);
    const key = pod && movesFreely(pod) ? domainKeyOf(pod) : undefined;
    if (!pod || key === undefined) return 0;
    if (key === '') return this.world.cluster.feasibleNodes(pod).length;
    const affinity = pod.spec.affinity && withFields(pod.spec.affinity, { podAffinity: undefined });
    const unbound = podOf(
      pod.metadata,
      withFields(pod.spec, { affinity, topologySpreadConstraints: undefined }),
      pod.status,
    );
    const domainOf = this.domainsOf(key);
    const counts = new Map<string | undefined, number>();
    for (const domain of domainOf.values()) counts.set(domain, 0);
    for (const node of this.world.cluster.feasibleNodes(unbound))
      counts.set(domainOf.get(node), (counts.get(domainOf.get(node)) ?? 0) + 1);
    counts.delete(undefined);
    return counts.size === 0 ? 0 : Math.min(...counts.values());
  }

  private domainsOf(key: string): Map<string, string | undefined> {
    const domains =
      this.domains.get(key) ??
      new Map(this.world.view.list('Node').map(({ metadata }) => [metadata.name, labelValue(metadata.labels, key)]));
    this.domains.set(key, domains);
    return domains;
  }

  /** The pod that a plain, healthy Deployment would make next, as admission leaves it. Undefined for any other workload. */
  private nextPodOf(subject: Identity): Pod | undefined {
    const { world } = this;
    const workload = world.view.find(subject);
    if (!workload || !isKind(workload, 'Deployment') || controllerOf(workload)) return undefined;
    const pods = podsOfWorkload(world.view, subject).filter(isActive);
    const owner = pods[0] && findController(world.view, pods[0]);
    const template = podTemplateOf(owner);
    const isPlain =
      pods.length === servingCount(world, subject) &&
      pods.length === wantedReplicas(workload) &&
      pods.every((pod) => controllerOf(pod)?.name === owner?.metadata.name && movesFreely(pod)) &&
      podsNeeded(world, subject) === 1 &&
      world.view.list('ResourceQuota', namespaceOf(workload)).length === 0;
    if (!isPlain || !owner || !template) return undefined;
    const reply = admitNewPod(world, podFromTemplate(owner, template, { name: `${owner.metadata.name}-next` }));
    const pod = reply.ok ? reply.object : undefined;
    return pod && world.cluster.handles(pod) && !pod.spec.nodeName ? pod : undefined;
  }
}

const leewayIn = memoize((world: World): Leeway => new Leeway(world));

/** Nothing can be told beforehand of a cluster that is still changing. */
export function leewayOn({ arrival, world }: Stage): Leeway | undefined {
  return arrival.settled ? leewayIn(world) : undefined;
}
