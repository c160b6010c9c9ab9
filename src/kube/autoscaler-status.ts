import type { ConfigMap } from './types/index.ts';

export const AUTOSCALER_STATUS = { namespace: 'kube-system', name: 'cluster-autoscaler-status' } as const;
/** Where a snapshot, which holds no ConfigMap's data, keeps the groups as JSON. */
export const AUTOSCALER_GROUPS_ANNOTATION = 'stowage.dev/autoscaler-groups';

export interface AutoscalerGroup {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly target: number;
}

function figure(entry: string, field: string): number {
  // A figure of 0 may be left out.
  return Number(new RegExp(`\\b${field}[:=] ?(\\d+)`).exec(entry)?.[1] ?? 0);
}

/** Reads Cluster Autoscaler's status text: YAML since 1.30, and before that a layout of its own. */
export function parseAutoscalerStatus(status: string): AutoscalerGroup[] {
  const groups = status.split(/^\s*nodeGroups:/im)[1] ?? '';
  return groups.split(/^ *(?:- |(?=Name:))/m).flatMap((entry) => {
    const name = /\b[nN]ame: +["']?([^\s"']+)/.exec(entry)?.[1];
    if (name === undefined || !entry.includes('maxSize')) return [];
    const [min, max] = [figure(entry, 'minSize'), figure(entry, 'maxSize')];
    return { name, min, max, target: figure(entry, 'cloudProviderTarget') };
  });
}

function isGroup(value: Partial<AutoscalerGroup> | null): value is AutoscalerGroup {
  return typeof value?.name === 'string' && [value.min, value.max, value.target].every(Number.isInteger);
}

/** The groups of the status ConfigMap, whether it comes from a snapshot or from kubectl. */
export function autoscalerGroups({ metadata, data }: ConfigMap): AutoscalerGroup[] {
  if (data?.status !== undefined) return parseAutoscalerStatus(data.status);
  try {
    const groups: unknown = JSON.parse(metadata.annotations?.[AUTOSCALER_GROUPS_ANNOTATION] ?? '[]');
    return Array.isArray(groups) ? groups.filter(isGroup) : [];
  } catch {
    return [];
  }
}
