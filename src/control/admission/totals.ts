import { containerRequests, isPodLevelResource, peakThousandths } from '../../kube/requests.ts';
import type { Container, PodSpec, ResourceList } from '../../kube/types/index.ts';
import { type Written, written } from './quantities.ts';

export type Side = 'requests' | 'limits';

export function listOf(container: Container, side: Side): ResourceList | undefined {
  return side === 'requests' ? containerRequests(container) : container.resources?.limits;
}

export function allContainers(spec: PodSpec): Container[] {
  return [...spec.containers, ...(spec.initContainers ?? [])];
}

/** What the containers need together, in the notation of the one that sets the figure. */
export function containerTotals(spec: PodSpec, side: Side): Map<string, Written> {
  const totals = new Map<string, Written>();
  for (const [name, milli] of peakThousandths(spec, (container) => listOf(container, side))) {
    const parts = allContainers(spec).map((container) => written(listOf(container, side)?.[name] ?? 0));
    const leading = parts.find((part) => part.milli === milli) ?? parts.find((part) => part.milli > 0);
    totals.set(name, { milli, notation: leading?.notation ?? 'decimal' });
  }
  return totals;
}

/** The pod's figures without its overhead. */
export function podTotals(spec: PodSpec, side: Side): Map<string, Written> {
  const totals = containerTotals(spec, side);
  for (const [name, quantity] of Object.entries(spec.resources?.[side] ?? {})) {
    if (isPodLevelResource(name)) totals.set(name, written(quantity));
  }
  return totals;
}
