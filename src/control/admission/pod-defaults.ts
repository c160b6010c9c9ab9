import { memoize } from '../../collections/lists.ts';
import { milliValue } from '../../kube/quantity.ts';
import { containerRequests, isPodLevelResource } from '../../kube/requests.ts';
import type { Container, PodSpec, ResourceList } from '../../kube/types/index.ts';
import { canonical, printed } from './quantities.ts';
import { aggregate, mapShared } from './step.ts';
import { containerTotals } from './totals.ts';

/** Applies one change to the containers and the init containers. */
export function withContainers(spec: PodSpec, change: (containers: Container[]) => Container[]): PodSpec {
  const containers = change(spec.containers);
  const initContainers = spec.initContainers && change(spec.initContainers);
  if (containers === spec.containers && initContainers === spec.initContainers) return spec;
  return { ...spec, containers, ...(initContainers && { initContainers }) };
}

function lacksRequests(container: Container): boolean {
  return containerRequests(container) !== container.resources?.requests;
}

const fillRequests = memoize((containers: Container[]) =>
  containers.map((container) =>
    lacksRequests(container)
      ? { ...container, resources: { ...container.resources, requests: containerRequests(container) } }
      : container,
  ),
);

function withRequestsFromLimits(containers: Container[]): Container[] {
  return containers.some(lacksRequests) ? fillRequests(containers) : containers;
}

const withHostPorts = memoize((containers: Container[]) =>
  mapShared(containers, (container) =>
    container.ports?.some(({ hostPort }) => !hostPort)
      ? {
          ...container,
          ports: container.ports.map((port) => ({ ...port, hostPort: port.hostPort || port.containerPort })),
        }
      : container,
  ),
);

/** With pod-level limits, a missing pod-level request is the containers' sum if they have one, else the limit. */
function withPodLevelRequests(spec: PodSpec): PodSpec {
  const { limits, requests = {} } = spec.resources ?? {};
  if (!limits || Object.keys(limits).length === 0) return spec;
  const implied: ResourceList = { ...limits };
  for (const [name, total] of containerTotals(spec, 'requests')) {
    if (name === 'cpu' || name === 'memory') implied[name] = canonical(total);
  }
  const missing = Object.entries(implied).filter(([name]) => isPodLevelResource(name) && requests[name] === undefined);
  if (missing.length === 0) return spec;
  return { ...spec, resources: { ...spec.resources, requests: { ...requests, ...Object.fromEntries(missing) } } };
}

/** The defaults that a pod gets and a pod template does not. */
export function withPodDefaults(spec: PodSpec): PodSpec {
  const requested = withPodLevelRequests(withContainers(spec, withRequestsFromLimits));
  return spec.hostNetwork ? withContainers(requested, withHostPorts) : requested;
}

/** Requests above their limits, as when a LimitRange's default limit is below what a container asks for. */
export function invalidResources(spec: PodSpec): string | undefined {
  const errors = (['containers', 'initContainers'] as const).flatMap((field) =>
    (spec[field] ?? []).flatMap(({ resources }, i) =>
      Object.entries(resources?.requests ?? {}).flatMap(([name, request]) => {
        const limit = resources?.limits?.[name];
        if (limit === undefined || milliValue(request) <= milliValue(limit)) return [];
        return `spec.${field}[${i}].resources.requests: Invalid value: "${printed(request)}": must be less than or equal to ${name} limit of ${printed(limit)}`;
      }),
    ),
  );
  return aggregate(errors);
}
