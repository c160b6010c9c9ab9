import { cache } from '../../collections/cache.ts';
import type { View } from '../../control/view.ts';
import { isEqual } from '../../kube/json.ts';
import { TEMPLATE_HASH_LABEL } from '../../kube/pods.ts';
import { parseTimestamp } from '../../kube/time.ts';
import type { Deployment, PodTemplate, ReplicaSet } from '../../kube/types/index.ts';
import { type Generations, sizeOf } from './plan.ts';

function hasLabelsOf(a: PodTemplate, b: PodTemplate): boolean {
  const labels = b.metadata?.labels;
  for (const key in labels) if (key !== TEMPLATE_HASH_LABEL && a.metadata?.labels?.[key] !== labels[key]) return false;
  return true;
}

function isSameTemplate(a: PodTemplate, b: PodTemplate): boolean {
  return (
    isEqual(a.metadata?.annotations ?? {}, b.metadata?.annotations ?? {}) &&
    hasLabelsOf(a, b) &&
    hasLabelsOf(b, a) &&
    isEqual(a.spec, b.spec)
  );
}

/** A snapshot's Deployment and ReplicaSet each have a copy of the template, and are compared at each pod's every step. */
const comparisons = cache<PodTemplate, PodTemplate, boolean>();

export function generationsOf(view: View, deployment: Deployment): Generations {
  const created = (replicaSet: ReplicaSet): number => parseTimestamp(replicaSet.metadata.creationTimestamp) ?? 0;
  const all = view.controlledBy('ReplicaSet', deployment).sort((a, b) => created(a) - created(b));
  const { template } = deployment.spec;
  const matching = all.filter(({ spec }) =>
    comparisons(spec.template, template, () => isSameTemplate(spec.template, template)),
  );
  // Templates from a snapshot can look alike where it left private fields out.
  const current = matching.findLast((replicaSet) => sizeOf(replicaSet) > 0) ?? matching[0];
  return { current, old: all.filter((replicaSet) => replicaSet !== current) };
}
