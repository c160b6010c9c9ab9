import { namespaceOf } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { View } from '../view.ts';
import { type Refusal, type Reply, refusal } from '../writes.ts';
import { withDefaultTolerations } from './default-tolerations.ts';
import { withLabelKeysMerged } from './label-keys.ts';
import { limitRangeViolation, withLimitRangeDefaults } from './limit-range.ts';
import { withNamespaceNodeSelector } from './node-selector.ts';
import { invalidResources, withPodDefaults } from './pod-defaults.ts';
import { withPriority } from './priority.ts';
import { quotaViolation } from './quota.ts';
import { withRuntimeClass } from './runtime-class.ts';
import type { Mutation } from './step.ts';

/** In the API server's order. */
const MUTATIONS: readonly Mutation[] = [
  withPodDefaults,
  withLimitRangeDefaults,
  withNamespaceNodeSelector,
  withPriority,
  withDefaultTolerations,
  withRuntimeClass,
  withLabelKeysMerged,
];

function forbidden({ metadata }: Pod, reason: string): Refusal {
  return refusal(403, `pods "${metadata.name || metadata.generateName}" is forbidden: ${reason}`);
}

/** Gives a new pod what the API server would before storing it. Admitting the result again changes nothing. */
export function admitPod(pod: Pod, view: View): Reply<Pod> {
  const namespace = namespaceOf(pod);
  let { spec } = pod;
  for (const mutate of MUTATIONS) {
    const result = mutate(spec, view, namespace, pod.metadata.labels);
    if (typeof result === 'string') return forbidden(pod, result);
    spec = result;
  }
  return { ok: true, object: spec === pod.spec ? pod : { ...pod, spec } };
}

/** Why the API server would refuse an admitted pod that is not in the view yet, in its words. */
export function validatePod(pod: Pod, view: View): Refusal | undefined {
  if (view.count('LimitRange') + view.count('ResourceQuota') === 0) return undefined;
  const invalid = view.list('LimitRange', namespaceOf(pod)).length > 0 && invalidResources(pod.spec);
  if (invalid) return refusal(422, `Pod "${pod.metadata.name}" is invalid: ${invalid}`);
  const reason = limitRangeViolation(pod, view) ?? quotaViolation(pod, view);
  return reason === undefined ? undefined : forbidden(pod, reason);
}
