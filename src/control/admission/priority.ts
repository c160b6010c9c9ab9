import { minBy } from '../../collections/lists.ts';
import { withFields } from '../../kube/json.ts';
import type { PodSpec, PriorityClass } from '../../kube/types/index.ts';
import type { View } from '../view.ts';

type Class = Pick<PriorityClass, 'value' | 'preemptionPolicy'>;

const SYSTEM_CLASSES = new Map<string, Class>([
  ['system-cluster-critical', { value: 2_000_000_000 }],
  ['system-node-critical', { value: 2_000_001_000 }],
]);

export function findClass(view: View, name: string): Class | undefined {
  return view.get('PriorityClass', name) ?? SYSTEM_CLASSES.get(name);
}

function defaultClass(view: View): PriorityClass | undefined {
  if (view.count('PriorityClass') === 0) return undefined;
  return minBy(
    view.list('PriorityClass').filter(({ globalDefault }) => globalDefault),
    ({ value }) => value,
  );
}

/** A pod's priority, also for one that was written by hand and never admitted. */
export function priorityOf(spec: Pick<PodSpec, 'priority' | 'priorityClassName'>, view: View): number {
  if (spec.priority !== undefined) return spec.priority;
  return (spec.priorityClassName ? findClass(view, spec.priorityClassName) : defaultClass(view))?.value ?? 0;
}

export function withPriority(spec: PodSpec, view: View): PodSpec | string {
  const name = spec.priorityClassName || defaultClass(view)?.metadata.name;
  const found = name === undefined ? undefined : findClass(view, name);
  if (name !== undefined && !found) return `no PriorityClass with name ${name} was found`;
  const priority = found?.value ?? 0;
  const preemptionPolicy = found?.preemptionPolicy ?? 'PreemptLowerPriority';
  if ((spec.priority ?? priority) !== priority) {
    return `the integer value of priority (${spec.priority}) must not be provided in pod spec; priority admission controller computed ${priority} from the given PriorityClass name`;
  }
  if ((spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    return `the string value of PreemptionPolicy (${spec.preemptionPolicy}) must not be provided in pod spec; priority admission controller computed ${preemptionPolicy} from the given PriorityClass name`;
  }
  if (spec.priority !== undefined && spec.preemptionPolicy && (!name || spec.priorityClassName)) return spec;
  const admitted = withFields(spec, { priority, preemptionPolicy });
  if (name) admitted.priorityClassName = name;
  return admitted;
}
