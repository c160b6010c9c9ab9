import { daemonNodeOf } from '../kube/pods.ts';
import type { Pod } from '../kube/types/index.ts';
import { describeObstacles } from '../scheduler/describe.ts';
import type { World } from './world.ts';

/** Why no node takes the pod now, in plain words. */
export function whyPending(world: World, pod: Pod): string {
  const verdict = world.cluster.explain(pod);
  // A daemon's pod is meant for one node, so the others' objections are beside the point.
  const own = verdict.nodes.filter(({ name }) => name === daemonNodeOf(pod));
  return describeObstacles(own.length > 0 ? { ...verdict, nodes: own } : verdict);
}
