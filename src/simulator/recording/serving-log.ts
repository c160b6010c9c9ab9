import { servingCount } from '../serving.ts';
import type { Observer, World } from '../world.ts';

/** From `at` on, this many pods serve. */
export interface ServingPoint {
  readonly at: number;
  readonly count: number;
}

export interface Availability {
  readonly fewest: number;
  /** Milliseconds with no serving pod. */
  readonly downtime: number;
}

/** Each workload's count of serving pods over time, from when it is attached. It costs only what changes. */
export class ServingLog implements Observer {
  private readonly series = new Map<string, ServingPoint[]>();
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

  /** The workloads whose count has changed. */
  touched(): string[] {
    return [...this.series.keys()];
  }

  pointsOf(workload: string): ServingPoint[] {
    return this.series.get(workload) ?? [{ at: this.since, count: servingCount(this.world, workload) }];
  }

  availability(workload: string): Availability {
    const points = this.pointsOf(workload);
    let [fewest, downtime] = [Number.POSITIVE_INFINITY, 0];
    for (const [i, { at, count }] of points.entries()) {
      fewest = Math.min(fewest, count);
      if (count === 0) downtime += (points[i + 1]?.at ?? this.world.now) - at;
    }
    return { fewest, downtime };
  }
}
