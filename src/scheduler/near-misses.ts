import type { View } from '../control/view.ts';
import type { Pod } from '../kube/types/index.ts';
import type { NearMiss } from './near-misses/correction.ts';
import { neighbourMisses } from './near-misses/neighbours.ts';
import { nodeMisses } from './near-misses/nodes.ts';

/** Where a pod's required rules ask for something that is almost, but not quite, in the cluster. */
export function nearMisses(view: View, pod: Pod): NearMiss[] {
  return [...nodeMisses(pod.spec, view.list('Node')), ...neighbourMisses(view, pod)];
}
