import { milliValue } from '../../kube/quantity.ts';
import type { PodSpec, Quantity, ResourceList } from '../../kube/types/index.ts';
import { canonical, printed } from './quantities.ts';
import { containerTotals } from './totals.ts';

type Excess = readonly [resource: string, amount: string, bound: string];

function excesses(amounts: ResourceList = {}, bounds: ResourceList = {}): Excess[] {
  return Object.entries(amounts).flatMap(([name, amount]): Excess[] => {
    const bound: Quantity | undefined = bounds[name];
    return bound !== undefined && milliValue(amount) > milliValue(bound)
      ? [[name, printed(amount), printed(bound)]]
      : [];
  });
}

function abovePodLevel(spec: PodSpec): string[] {
  if (!spec.resources) return [];
  const totals = [...containerTotals(spec, 'requests')].map(([name, total]) => [name, canonical(total)]);
  return [
    ...excesses(Object.fromEntries(totals), spec.resources.requests).map(
      ([name, total, bound]) =>
        `spec.resources.requests[${name}]: Invalid value: "${bound}": must be greater than or equal to aggregate container requests of ${total}`,
    ),
    ...spec.containers.flatMap(({ resources }, i) =>
      excesses(resources?.limits, spec.resources?.limits).map(
        ([name, limit, bound]) =>
          `spec.resources.containers[${i}][${name}].limits: Invalid value: "${limit}": must be less than or equal to pod limits of ${bound}`,
      ),
    ),
  ];
}

/** How a LimitRange's defaults can make a pod invalid: a request above its limit, or containers above the pod's figures. */
export function invalidResources(spec: PodSpec): string[] {
  const aboveOwnLimit = (['containers', 'initContainers'] as const).flatMap((field) =>
    (spec[field] ?? []).flatMap(({ resources }, i) =>
      excesses(resources?.requests, resources?.limits).map(
        ([name, request, limit]) =>
          `spec.${field}[${i}].resources.requests: Invalid value: "${request}": must be less than or equal to ${name} limit of ${limit}`,
      ),
    ),
  );
  return [...aboveOwnLimit, ...abovePodLevel(spec)];
}
