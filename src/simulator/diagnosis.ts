import type { Pod } from '../kube/types/index.ts';
import { describeObstacles } from '../scheduler/describe.ts';
import type { World } from './world.ts';

/** Why no node takes the pod now, in plain words. */
export function whyPending(world: World, pod: Pod): string {
  return describeObstacles(world.cluster.explain(pod));
}
