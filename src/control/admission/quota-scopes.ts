import { milliValue } from '../../kube/quantity.ts';
import { meetsRequirement } from '../../kube/selectors.ts';
import type { PodAffinity, PodSpec, ResourceQuota } from '../../kube/types/index.ts';
import { allContainers } from './totals.ts';

function isBestEffort(spec: PodSpec): boolean {
  const sources = spec.resources ? [spec.resources] : allContainers(spec).map(({ resources }) => resources);
  return sources
    .flatMap((resources) => [resources?.requests, resources?.limits])
    .every((list) => milliValue(list?.cpu ?? 0) === 0 && milliValue(list?.memory ?? 0) === 0);
}

function crossesNamespaces(rules: PodAffinity | undefined): boolean {
  return [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ].some((term) => term.namespaces?.length || term.namespaceSelector);
}

function inScope(spec: PodSpec, scope: string, operator = 'Exists', values?: string[]): boolean {
  switch (scope) {
    case 'Terminating':
      return spec.activeDeadlineSeconds !== undefined;
    case 'NotTerminating':
      return spec.activeDeadlineSeconds === undefined;
    case 'BestEffort':
      return isBestEffort(spec);
    case 'NotBestEffort':
      return !isBestEffort(spec);
    case 'PriorityClass':
      return meetsRequirement(
        { key: scope, operator, values },
        spec.priorityClassName ? { [scope]: spec.priorityClassName } : {},
      );
    case 'CrossNamespacePodAffinity':
      return crossesNamespaces(spec.affinity?.podAffinity) || crossesNamespaces(spec.affinity?.podAntiAffinity);
    default:
      return false;
  }
}

export function quotaCovers({ spec: { scopes = [], scopeSelector } }: ResourceQuota, spec: PodSpec): boolean {
  return (
    scopes.every((scope) => inScope(spec, scope)) &&
    (scopeSelector?.matchExpressions ?? []).every(({ scopeName, operator, values }) =>
      inScope(spec, scopeName, operator, values),
    )
  );
}
