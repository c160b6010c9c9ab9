import type { View } from '../../control/view.ts';
import { isDaemonPod } from '../../kube/pods.ts';
import type { Pod, SpreadConstraint, Toleration } from '../../kube/types/index.ts';
import { including, preferring, requiring, withSpec } from '../affinity.ts';
import { withAnnotations } from '../marks.ts';
import { isStrict } from '../matching.ts';
import type { Settings } from '../schema.ts';

type Place = Settings<'place'>;

function sameToleration(a: Toleration, b: Toleration): boolean {
  return (
    (a.operator === 'Exists') === (b.operator === 'Exists') &&
    (['key', 'value', 'effect'] as const).every((field) => (a[field] ?? '') === (b[field] ?? ''))
  );
}

/** The API server refuses a pod with two such constraints. */
function sameSpread(a: SpreadConstraint, b: SpreadConstraint): boolean {
  return a.topologyKey === b.topologyKey && a.whenUnsatisfiable === b.whenUnsatisfiable;
}

/** Ours go first, because the first toleration that matches a taint sets the time limit. */
export function tolerating(pod: Pod, added: readonly Toleration[] = []): Pod {
  const own = pod.spec.tolerations ?? [];
  const isThere = (wanted: Toleration): boolean =>
    own.some(
      (other) =>
        sameToleration(other, wanted) && [undefined, other.tolerationSeconds].includes(wanted.tolerationSeconds),
    );
  const first = added.filter((toleration) => !isThere(toleration));
  if (first.length === 0) return pod;
  const kept = own.filter((other) => !first.some((toleration) => sameToleration(other, toleration)));
  return withSpec(pod, { tolerations: [...first, ...kept] });
}

function withNodeChoice(pod: Pod, { nodeSelector, nodeAffinity, tolerations, topologySpreadConstraints }: Place): Pod {
  const selected = withSpec(tolerating(pod, tolerations), {
    nodeSelector: nodeSelector ? { ...pod.spec.nodeSelector, ...nodeSelector } : pod.spec.nodeSelector,
    topologySpreadConstraints: including(pod.spec.topologySpreadConstraints, topologySpreadConstraints, sameSpread),
  });
  return preferring(
    requiring(selected, nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []),
    nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
  );
}

/** Built-in admission runs again after us, and refuses a pod that still has what the former class put there. */
function withRuntimeClass(pod: Pod, runtimeClassName: string, view: View): Pod {
  if (pod.spec.runtimeClassName === runtimeClassName) return pod;
  const former = view.get('RuntimeClass', pod.spec.runtimeClassName ?? '')?.scheduling;
  const superseded = {
    ...former?.nodeSelector,
    ...view.get('RuntimeClass', runtimeClassName)?.scheduling?.nodeSelector,
  };
  const selected = Object.entries(pod.spec.nodeSelector ?? {}).filter(([key]) => !Object.hasOwn(superseded, key));
  return withSpec(pod, {
    runtimeClassName,
    overhead: undefined,
    nodeSelector: selected.length > 0 ? Object.fromEntries(selected) : undefined,
    tolerations: pod.spec.tolerations?.filter((own) => !former?.tolerations?.some((its) => sameToleration(own, its))),
  });
}

function withPriorityClass(pod: Pod, priorityClassName: string): Pod {
  if (pod.spec.priorityClassName === priorityClassName) return pod;
  return withSpec(pod, { priorityClassName, priority: undefined, preemptionPolicy: undefined });
}

/**
 * With `Ignore` a pod runs unplaced rather than not at all: a missing class is left out, a DaemonSet's pod is left
 * alone, and a pod that names its node gets no other. With `Fail` none of these is a way out of a sandbox.
 */
export function withPlace(pod: Pod, place: Place, view: View): Pod {
  const strict = isStrict(place);
  if (isDaemonPod(pod) && !strict) return pod;
  const { runtimeClassName, priorityClassName, annotations } = place;
  let placed = annotations ? withAnnotations(pod, annotations) : pod;
  if (runtimeClassName && (strict || view.get('RuntimeClass', runtimeClassName)))
    placed = withRuntimeClass(placed, runtimeClassName, view);
  if (priorityClassName && (strict || view.get('PriorityClass', priorityClassName)))
    placed = withPriorityClass(placed, priorityClassName);
  if (isDaemonPod(pod)) return placed;
  return pod.spec.nodeName && !strict ? tolerating(placed, place.tolerations) : withNodeChoice(placed, place);
}

/** Without the classes and constraints that earlier policies set. To set and reset a class would undo built-in admission's work. */
export function notOverruled(place: Place, earlier: readonly Place[]): Place {
  const theirs = earlier.flatMap(({ topologySpreadConstraints = [] }) => topologySpreadConstraints);
  return {
    ...place,
    runtimeClassName: earlier.some((other) => other.runtimeClassName) ? undefined : place.runtimeClassName,
    priorityClassName: earlier.some((other) => other.priorityClassName) ? undefined : place.priorityClassName,
    topologySpreadConstraints: place.topologySpreadConstraints?.filter(
      (own) => !theirs.some((other) => sameSpread(own, other)),
    ),
  };
}
