import { withFields } from '../../kube/json.ts';
import type { Kind } from '../../kube/kinds.ts';
import { namespaceOf } from '../../kube/objects.ts';
import type { Pod } from '../../kube/types/index.ts';
import type { View } from '../view.ts';
import { forbidden, type Objection, type Refusal, type Reply, refusal } from '../writes.ts';
import { withDefaultTolerations } from './default-tolerations.ts';
import { withExtendedResourceTolerations } from './extended-resources.ts';
import { withoutGatedFields } from './gated-fields.ts';
import { invalidResources } from './invalid-resources.ts';
import { repeatedLabelKeys, withLabelKeysMerged } from './label-keys.ts';
import { limitRangeViolation, withLimitRangeDefaults } from './limit-range.ts';
import { withNamespaceNodeSelector } from './node-selector.ts';
import { withPodDefaults } from './pod-defaults.ts';
import { withPriority } from './priority.ts';
import { quotaViolation } from './quota.ts';
import { withRuntimeClass } from './runtime-class.ts';
import { aggregate, type Mutation } from './step.ts';

/** The plugins that can refuse a pod are in the API server's order. */
const MUTATIONS: readonly Mutation[] = [
  withoutGatedFields,
  withPodDefaults,
  withLabelKeysMerged,
  withLimitRangeDefaults,
  withNamespaceNodeSelector,
  withPriority,
  withDefaultTolerations,
  withExtendedResourceTolerations,
  withRuntimeClass,
];

/** All that those plugins read of a cluster. */
export const ADMISSION_KINDS: readonly Kind[] = ['LimitRange', 'Namespace', 'PriorityClass', 'RuntimeClass'];

function forbiddenPod({ metadata }: Pod, objection: Objection): Refusal {
  return forbidden('pods', metadata.name || metadata.generateName, objection);
}

/** Gives a new pod what the API server would before storing it. Admitting the result again changes nothing. */
export function admitPod(pod: Pod, view: View): Reply<Pod> {
  const namespace = namespaceOf(pod);
  let { spec } = pod;
  for (const mutate of MUTATIONS) {
    const result = mutate(spec, view, namespace, pod.metadata.labels);
    if (typeof result === 'string') return forbiddenPod(pod, { reason: result });
    spec = result;
  }
  return { ok: true, object: spec === pod.spec ? pod : withFields(pod, { spec }) };
}

/**
 * Why the API server would refuse an admitted pod that is not in the view yet, in its words. Given the time, quotas
 * overlook pods that are stuck terminating, as on a lost node.
 */
export function validatePod(pod: Pod, view: View, now?: number): Refusal | undefined {
  const isLimited = view.count('LimitRange') > 0 && view.list('LimitRange', namespaceOf(pod)).length > 0;
  const invalid = aggregate([...(isLimited ? invalidResources(pod.spec) : []), ...repeatedLabelKeys(pod.spec)]);
  if (invalid) return refusal(422, `Pod "${pod.metadata.name || pod.metadata.generateName}" is invalid: ${invalid}`);
  const reason = isLimited ? limitRangeViolation(pod, view) : undefined;
  if (reason) return forbiddenPod(pod, { reason, cause: { kind: 'outside-limit-range' } });
  const objection = quotaViolation(pod, view, now);
  return objection && forbiddenPod(pod, objection);
}
