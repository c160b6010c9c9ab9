import { workloadIdentity } from '../../control/workloads.ts';
import type { KubeObject, Pod } from '../../kube/types/index.ts';
import { isAvailable, podsNeeded } from '../availability.ts';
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
  private readonly series = new Map<string, ServingPoint[]>();
  private readonly disruptions = new Map<string, DisruptionReason>();
  readonly since: number;

  constructor(private readonly world: World) {
    this.since = world.now;
    world.observers.push(this);
  }

  serving(workload: string, before: number, count: number): void {
    const points = this.series.get(workload) ?? [{ at: this.since, count: before }];
    points.push({ at: this.world.now, count });
    this.series.set(workload, points);
  }

  event(object: KubeObject, reason: string): void {
    if (reason !== 'Preempted' && reason !== 'TaintManagerEviction') return;
    const workload = workloadIdentity(this.world.view, object as Pod);
    // Only what takes the last pod that a workload needs explains an outage. The pod is told to stop right after this.
    if (servingCount(this.world, workload) === podsNeeded(this.world, workload) && isServing(this.world, object as Pod))
      this.disruptions.set(workload, reason);
  }

  /** Why Kubernetes itself stopped the pod that the workload could not do without, if it did. */
  disruptionReasonOf(workload: string): DisruptionReason | undefined {
    return this.disruptions.get(workload);
  }

  /** The workloads whose count has changed. */
  touched(): string[] {
    return [...this.series.keys()];
  }

  pointsOf(workload: string): ServingPoint[] {
    return this.series.get(workload) ?? [{ at: this.since, count: servingCount(this.world, workload) }];
  }

  availability(workload: string): Availability {
    const points = this.pointsOf(workload);
    let fewest = Number.POSITIVE_INFINITY;
    let downtime = 0;
    for (const [i, { at, count }] of points.entries()) {
      fewest = Math.min(fewest, count);
      if (!isAvailable(this.world, workload, count)) downtime += (points[i + 1]?.at ?? this.world.now) - at;
    }
    return { fewest, downtime };
  }
}
