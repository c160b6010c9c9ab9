import type { Problem } from '../../kube/errors.ts';
import { type Path, valueAt } from '../../kube/json.ts';
import { kindOf } from '../../kube/kinds.ts';
import { controllerOf, identityOf, referenceTo } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types/index.ts';
import { workloadKind } from '../../workloads/index.ts';
import { LIMITS } from '../limits.ts';
import { formatPath } from './suggestions.ts';

const MIN_REPLICAS = ['spec', 'minReplicas'];

/** How many pods or nodes an object makes, and the field that says so. With no field, it is one itself. */
function countOf(object: KubeObject, what: 'pods' | 'nodes'): { path: Path; count: number } | undefined {
  const at = (path: Path, count = valueAt(object, path)): { path: Path; count: number } => ({
    path,
    count: typeof count === 'number' ? count : 1,
  });
  const kind = kindOf(object);
  if (what === 'nodes') return kind === 'Node' ? at([]) : kind === 'NodeGroup' ? at(['spec', 'size']) : undefined;
  if (kind === 'Pod') return at([]);
  if (kind === 'HorizontalPodAutoscaler') return at(MIN_REPLICAS);
  const workload = workloadKind(object);
  return workload?.replicasField && at(workload.replicasField, workload.replicas(object));
}

function excess(objects: readonly KubeObject[], what: 'pods' | 'nodes'): Problem[] {
  let total = 0;
  let largest: { object: KubeObject; path: Path; count: number } | undefined;
  for (const object of objects) {
    const made = countOf(object, what);
    if (!made) continue;
    const { path, count } = made;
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
