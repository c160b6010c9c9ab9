import type { View } from '../control/view.ts';
import { podsOfWorkload } from '../control/workloads.ts';
import type { FieldChange } from '../kube/edits.ts';
import { type Path, valueAt } from '../kube/json.ts';
import { identityOf } from '../kube/objects.ts';
import type { IntOrString, KubeObject, LabelSelector, Pod, PodTemplate, UpdateStrategy } from '../kube/types/index.ts';
import type { RolloutLimits, WorkloadKind } from './workload-kind.ts';

export const TEMPLATE: Path = ['spec', 'template'];
export const REPLICAS: Path = ['spec', 'replicas'];
export const SELECTOR: Path = ['spec', 'selector'];
export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export function controlledPods(view: View, workload: KubeObject): Pod[] {
  return podsOfWorkload(view, identityOf(workload));
}

/** The members of a kind that keeps one whole pod template, and controls the pods that are made from it. */
export function withTemplateAt(path: Path): Pick<WorkloadKind, 'template' | 'podField' | 'selector' | 'pods'> {
  const template = (workload: KubeObject): PodTemplate | undefined => {
    const found = valueAt(workload, path) as PodTemplate | undefined;
    return Array.isArray(found?.spec?.containers) ? found : undefined;
  };
  return {
    template,
    podField: (_, field) => [...path, ...field],
    selector(workload): LabelSelector | undefined {
      const matchLabels = template(workload)?.metadata?.labels;
      return (valueAt(workload, SELECTOR) as LabelSelector | undefined) ?? (matchLabels && { matchLabels });
    },
    pods: controlledPods,
  };
}

/** The members of a kind that is scaled by one field. */
export function withReplicasAt(path: Path): Pick<WorkloadKind, 'replicas' | 'replicasField' | 'scale'> {
  return {
    replicasField: path,
    replicas: (workload) => (valueAt(workload, path) as number | undefined) ?? 1,
    scale: (_, value) => [{ path, value }],
  };
}

/** As `kubectl rollout restart`. */
export function restartByAnnotation(_: KubeObject, timestamp: string): FieldChange[] {
  return [{ path: [...TEMPLATE, 'metadata', 'annotations', RESTARTED_AT], value: timestamp }];
}

/** Sets the limits of the update strategy in `spec[field]`, and its type only if the manifest gives one. */
export function rollingWithin(written: KubeObject, field: string, limits: RolloutLimits): FieldChange[] {
  const path = ['spec', field];
  const strategy = valueAt(written, path) as UpdateStrategy | undefined;
  const type = strategy?.type && 'RollingUpdate';
  return [{ path, value: { ...strategy, type, rollingUpdate: { ...strategy?.rollingUpdate, ...limits } } }];
}

/** `1`, or `25% of 3, which rounds down to 0`. */
export function showLimit(value: IntOrString, replicas: number, result: number): string {
  if (typeof value === 'number') return String(value);
  const isExact = (Number.parseInt(value, 10) * replicas) % 100 === 0;
  return `${value} of ${replicas}, which ${isExact ? 'is' : 'rounds down to'} ${result}`;
}

export function whyStopsFirst(kind: string, replicas: number | undefined): string {
  return `A ${kind} stops ${replicas === 1 ? 'its only pod' : 'a pod'} before it starts the replacement`;
}
