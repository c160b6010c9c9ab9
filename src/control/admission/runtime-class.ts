import { isEqual } from '../../kube/json.ts';
import { milliValue } from '../../kube/quantity.ts';
import type { PodSpec, ResourceList, Toleration } from '../../kube/types/index.ts';
import type { View } from '../view.ts';
import { mergeNodeSelector } from './node-selector.ts';

const STRAY_OVERHEAD = 'pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead';

function amounts(list: ResourceList): Record<string, number> {
  return Object.fromEntries(Object.entries(list).map(([name, quantity]) => [name, milliValue(quantity)]));
}

/** Whether `wide` tolerates all that `narrow` does, for at least as long. */
function covers(wide: Toleration, narrow: Toleration): boolean {
  if (isEqual(wide, narrow)) return true;
  if (wide.key !== narrow.key && (wide.key || wide.operator !== 'Exists')) return false;
  if (wide.effect && wide.effect !== narrow.effect) return false;
  const forever = Number.POSITIVE_INFINITY;
  if (wide.effect === 'NoExecute' && (narrow.tolerationSeconds ?? forever) > (wide.tolerationSeconds ?? forever)) {
    return false;
  }
  return wide.operator === 'Exists' || (narrow.operator === 'Equal' && (narrow.value ?? '') === (wide.value ?? ''));
}

function withoutRedundant(all: readonly Toleration[]): Toleration[] {
  const kept: Toleration[] = [];
  for (const [i, toleration] of all.entries()) {
    const later = all.slice(i + 1).filter((other) => !isEqual(other, toleration));
    if (![...kept, ...later].some((other) => covers(other, toleration))) kept.push(toleration);
  }
  return kept;
}

export function withRuntimeClass(spec: PodSpec, view: View): PodSpec | string {
  const name = spec.runtimeClassName;
  if (!name) return spec.overhead ? STRAY_OVERHEAD : spec;
  const runtimeClass = view.get('RuntimeClass', name);
  if (!runtimeClass) return `pod rejected: RuntimeClass "${name}" not found`;
  const { scheduling } = runtimeClass;
  const overhead = runtimeClass.overhead?.podFixed;
  if (spec.overhead && !overhead) return STRAY_OVERHEAD;
  if (spec.overhead && overhead && !isEqual(amounts(spec.overhead), amounts(overhead))) {
    return "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead";
  }
  const selected = mergeNodeSelector(spec, scheduling?.nodeSelector ?? {});
  if (typeof selected === 'string') {
    return `conflict: runtimeClass.scheduling.nodeSelector[${selected}] = ${scheduling?.nodeSelector?.[selected]}; pod.spec.nodeSelector[${selected}] = ${spec.nodeSelector?.[selected]}`;
  }
  const tolerations = scheduling && withoutRedundant([...(spec.tolerations ?? []), ...(scheduling.tolerations ?? [])]);
  const admitted = { ...selected, ...(overhead && { overhead }), ...(tolerations && { tolerations }) };
  return isEqual(admitted, spec) ? spec : admitted;
}
