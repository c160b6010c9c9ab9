import { ownerIdentity } from '../control/indexes.ts';
import type { Identity } from '../kube/identity.ts';
import type { HorizontalPodAutoscaler, KubeObject } from '../kube/types/index.ts';
import type { CustomResource, Objection } from './custom-resource.ts';
import { below, missing } from './pod-fields.ts';

type AutoscalerSpec = HorizontalPodAutoscaler['spec'];

export interface ScaledObject extends KubeObject {
  spec: {
    scaleTargetRef: { apiVersion?: string; kind?: string; name: string };
    minReplicaCount?: number;
    maxReplicaCount?: number;
    idleReplicaCount?: number;
    cooldownPeriod?: number;
    triggers?: { type?: string; metricType?: string; metadata?: { value?: unknown } }[];
    advanced?: { horizontalPodAutoscalerConfig?: { name?: string; behavior?: AutoscalerSpec['behavior'] } };
  };
}

declare module '../kube/kinds.ts' {
  interface Kinds {
    ScaledObject: ScaledObject;
  }
}

const PAUSED = 'autoscaling.keda.sh/paused';
const PAUSED_REPLICAS = 'autoscaling.keda.sh/paused-replicas';
const DEFAULT_MAXIMUM = 100;
const OWN_BOUNDS = new Map([
  ['spec.minReplicas', 'minReplicaCount'],
  ['spec.maxReplicas', 'maxReplicaCount'],
]);

function targetRefOf({ spec }: ScaledObject): Required<AutoscalerSpec['scaleTargetRef']> {
  const { apiVersion = 'apps/v1', kind = 'Deployment', name } = spec.scaleTargetRef;
  return { apiVersion, kind, name };
}

export function targetIdentityOf(scaled: ScaledObject): Identity {
  return ownerIdentity(scaled, targetRefOf(scaled));
}

/** The size at which an annotation holds the target. */
export function pausedReplicasOf({ metadata }: ScaledObject): number | undefined {
  const text = metadata.annotations?.[PAUSED_REPLICAS] ?? '';
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

export function isPaused(scaled: ScaledObject): boolean {
  return pausedReplicasOf(scaled) !== undefined || /^(true|t|1)$/i.test(scaled.metadata.annotations?.[PAUSED] ?? '');
}

function isResource({ type }: { type?: string }): boolean {
  return type === 'cpu' || type === 'memory';
}

/** CPU and memory cannot be measured without a pod, so it takes another trigger to come back from zero. */
export function reachesZero({ spec }: ScaledObject): boolean {
  return (spec.idleReplicaCount ?? spec.minReplicaCount ?? 0) === 0 && !(spec.triggers ?? []).every(isResource);
}

/** The size that the target has as soon as there is any work. Between this and zero, KEDA scales it and not the HPA. */
export function activeMinimum({ spec }: ScaledObject): number {
  return Math.max(1, spec.minReplicaCount ?? 0);
}

function metricsOf({ spec }: ScaledObject): AutoscalerSpec['metrics'] {
  return spec.triggers?.map((trigger) => {
    const { type = '', metricType = 'Utilization', metadata } = trigger;
    const value = String(metadata?.value);
    if (!isResource(trigger) || !/^\d/.test(value)) return { type: 'External' };
    const amount = metricType === 'Utilization' ? { averageUtilization: Number(value) } : { averageValue: value };
    return { type: 'Resource', resource: { name: type, target: { type: metricType, ...amount } } };
  });
}

function autoscalerFor(scaled: ScaledObject): HorizontalPodAutoscaler {
  const { maxReplicaCount = DEFAULT_MAXIMUM, advanced } = scaled.spec;
  const { name = `keda-hpa-${scaled.metadata.name}`, behavior } = advanced?.horizontalPodAutoscalerConfig ?? {};
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name },
    spec: {
      scaleTargetRef: targetRefOf(scaled),
      minReplicas: activeMinimum(scaled),
      maxReplicas: maxReplicaCount,
      metrics: metricsOf(scaled),
      behavior,
    },
  };
}

function objections(scaled: ScaledObject): Objection[] {
  const { minReplicaCount = 0, maxReplicaCount = DEFAULT_MAXIMUM } = scaled.spec;
  const inverted = {
    path: ['spec', 'minReplicaCount'],
    message: `is more than maxReplicaCount, which is ${maxReplicaCount}`,
    suggestion: 'Lower it, or raise the maximum.',
  };
  return [
    ...missing(scaled, 'spec.scaleTargetRef.name'),
    ...below(0, scaled, 'spec.minReplicaCount', 'spec.maxReplicaCount', 'spec.cooldownPeriod'),
    ...(minReplicaCount > maxReplicaCount ? [inverted] : []),
  ];
}

/** KEDA's ScaledObject makes no pods. It keeps an HPA for its target, but for while it is paused. */
export const scaledObject: CustomResource<ScaledObject> = {
  kind: 'ScaledObject',
  fields: {
    spec: {
      scaleTargetRef: { apiVersion: 'string', kind: 'string', name: 'string' },
      minReplicaCount: 'int32',
      maxReplicaCount: 'int32',
      idleReplicaCount: 'int32',
      cooldownPeriod: 'int32',
      triggers: [{ type: 'string', metricType: 'string', metadata: { value: 'any' } }],
      advanced: {
        horizontalPodAutoscalerConfig: { name: 'string', behavior: 'autoscaling.v2.HorizontalPodAutoscalerBehavior' },
      },
    },
  },
  objections,
  makes: (_, scaled) => (isPaused(scaled) || scaled.spec.maxReplicaCount === 0 ? [] : [autoscalerFor(scaled)]),
  fieldFor(_scaled, _autoscaler, field): string[] | undefined {
    const own = OWN_BOUNDS.get(field.join('.'));
    return own ? ['spec', own] : undefined;
  },
};
