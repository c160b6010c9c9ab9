import { servingCount } from './serving.ts';
import type { World } from './world.ts';

/** How many of a workload's pods must serve for it to do its job. */
export function podsNeeded(_world: World, _workload: string): number {
  return 1;
}

/** The one meaning of "available": every outage, downtime and verified fix is judged by this. */
export function isAvailable(world: World, workload: string, serving = servingCount(world, workload)): boolean {
  return serving >= podsNeeded(world, workload);
}
