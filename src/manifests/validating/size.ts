import type { Problem } from '../../kube/errors.ts';
import { type Path, valueAt } from '../../kube/json.ts';
import { kindOf } from '../../kube/kinds.ts';
import { controllerOf, identityOf, referenceTo } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { LIMITS } from '../limits.ts';
import { formatPath } from './suggestions.ts';

const REPLICAS = ['spec', 'replicas'];
const MIN_REPLICAS = ['spec', 'minReplicas'];

/** For each kind, the field that says how many it makes. With no field, it is one itself. */
const COUNTS: Readonly<Record<'pods' | 'nodes', ReadonlyMap<string, Path>>> = {
  pods: new Map([
    ['Pod', []],
    ['Deployment', REPLICAS],
    ['ReplicaSet', REPLICAS],
    ['StatefulSet', REPLICAS],
    ['ReplicationController', REPLICAS],
    ['HorizontalPodAutoscaler', MIN_REPLICAS],
    ['Job', ['spec', 'parallelism']],
    ['CronJob', ['spec', 'jobTemplate', 'spec', 'parallelism']],
  ]),
  nodes: new Map([
    ['Node', []],
    ['NodeGroup', ['spec', 'size']],
  ]),
};

function countOf(object: KubeObject, path: Path): number {
  const count = path.length === 0 ? 1 : valueAt(object, path);
  if (typeof count !== 'number') return 1;
  const completions =
    path.at(-1) === 'parallelism' ? valueAt(object, [...path.slice(0, -1), 'completions']) : undefined;
  return typeof completions === 'number' ? Math.min(count, completions) : count;
}

function excess(objects: readonly KubeObject[], what: 'pods' | 'nodes'): Problem[] {
  let total = 0;
  let largest: { object: KubeObject; path: Path; count: number } | undefined;
  for (const object of objects) {
    const path = COUNTS[what].get(kindOf(object));
    if (!path) continue;
    const count = countOf(object, path);
    // These pods are counted with another object already.
    if (count <= LIMITS[what] && (controllerOf(object) || path === MIN_REPLICAS)) continue;
    total += count;
    if (count > (largest?.count ?? 0)) largest = { object, path, count };
  }
  if (total <= LIMITS[what] || !largest) return [];
  const { object, path, count } = largest;
  const blame = count > 1 ? `${referenceTo(object)}: ${formatPath(path)} is ${count}, so ` : '';
  return [
    {
      message: `${blame}the input has ${total} ${what}, and the limit is ${LIMITS[what]}`,
      suggestion: 'Lower it: Kubernetes itself supports 5,000 nodes and 150,000 pods.',
      object: identityOf(object),
      path,
    },
  ];
}

/** Refuses at once what would take hours, or all memory, to simulate. */
export function sizeProblems(objects: readonly KubeObject[]): Problem[] {
  return [...excess(objects, 'pods'), ...excess(objects, 'nodes')];
}
