import { minBy, unique } from '../../collections/lists.ts';
import type { Change } from '../../control/view.ts';
import { workloadIdentity } from '../../control/workloads.ts';
import type { Identity } from '../../kube/identity.ts';
import { identityOf } from '../../kube/objects.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { wantedReplicas } from '../../workloads/index.ts';
import { isMet, needOf, podsNeeded } from '../availability.ts';
import { isServing, servingCount } from '../serving.ts';
import type { Observer, World } from '../world.ts';

/** From `at` on, this many pods serve. */
export interface ServingPoint {
  readonly at: number;
  readonly count: number;
}

export interface Availability {
  readonly fewest: number;
  /** Milliseconds in which it was not available. */
  readonly downtime: number;
}

/** The reasons of the Events by which Kubernetes takes a pod off its node of its own accord. */
export type DisruptionReason = 'Preempted' | 'TaintManagerEviction';

/** Each workload's count of serving pods over time, from when it is attached. It costs only what changes. */
export class ServingLog implements Observer {
  private readonly series = new Map<Identity, ServingPoint[]>();
  private readonly disruptions = new Map<Identity, DisruptionReason>();
  /** The smallest size of each workload that was resized. One that grows cannot have a majority of its new size at once. */
  private readonly fewestWanted = new Map<Identity, number>();
  readonly since: number;

  constructor(private readonly world: World) {
    this.since = world.now;
    world.observers.push(this);
  }

  serving(workload: Identity, before: number, count: number): void {
    const points = this.series.get(workload) ?? [{ at: this.since, count: before }];
    points.push({ at: this.world.now, count });
    this.series.set(workload, points);
  }

  changed({ kind, before, after }: Change): void {
    if (kind === 'Pod' || !before || !after) return;
    const wanted = wantedReplicas(before);
    if (!wanted || wanted === wantedReplicas(after)) return;
    this.fewestWanted.set(identityOf(before), Math.min(wanted, this.fewestWanted.get(identityOf(before)) ?? wanted));
  }

  event(object: KubeObject, reason: string): void {
    if (reason !== 'Preempted' && reason !== 'TaintManagerEviction') return;
    const workload = workloadIdentity(this.world.view, object as Pod);
    // Only what takes the last pod that a workload needs explains an outage. The pod is told to stop right after this.
    if (servingCount(this.world, workload) === podsNeeded(this.world, workload) && isServing(this.world, object as Pod))
      this.disruptions.set(workload, reason);
  }

  /** Why Kubernetes itself stopped the pod that the workload could not do without, if it did. */
  disruptionReasonOf(workload: Identity): DisruptionReason | undefined {
    return this.disruptions.get(workload);
  }

  /** The workloads whose count has changed. */
  touched(): Identity[] {
    return [...this.series.keys()];
  }

  pointsOf(workload: Identity): ServingPoint[] {
    return this.series.get(workload) ?? [{ at: this.since, count: servingCount(this.world, workload) }];
  }

  availability(workload: Identity): Availability {
    const need = needOf(this.world, workload, this.fewestWanted.get(workload));
    const members = unique(need.groups.flat());
    const counts = new Map(members.map((member) => [member, this.pointsOf(member)[0]?.count ?? 0]));
    const steps = members
      .flatMap((member) => this.pointsOf(member).map((point) => ({ member, ...point })))
      .sort((a, b) => a.at - b.at);
    let downtime = 0;
    for (const [i, { member, at, count }] of steps.entries()) {
      counts.set(member, count);
      if (!isMet(need, (each) => counts.get(each) ?? 0)) downtime += (steps[i + 1]?.at ?? this.world.now) - at;
    }
    return { fewest: minBy(this.pointsOf(workload), ({ count }) => count)?.count ?? 0, downtime };
  }
}
