import { memoize } from '../../collections/lists.ts';
import { containerRequests, isPodLevelResource } from '../../kube/requests.ts';
import { mapItems } from '../../kube/rewrite.ts';
import type { Container, PodSpec, ResourceList } from '../../kube/types/index.ts';
import { canonical } from './quantities.ts';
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
  mapItems(containers, (container) =>
    container.ports?.some(({ hostPort }) => !hostPort)
      ? {
          ...container,
          ports: container.ports.map((port) => ({ ...port, hostPort: port.hostPort || port.containerPort })),
        }
      : container,
  ),
);

/** Huge pages cannot be overcommitted, so a pod with pod-level resources takes its containers' limits for them. */
function withPodLevelHugePages(spec: PodSpec): PodSpec {
  if (!spec.resources) return spec;
  const stated = { ...spec.resources.requests, ...spec.resources.limits };
  const missing = [...containerTotals(spec, 'limits')]
    .filter(([name]) => name.startsWith('hugepages-') && stated[name] === undefined)
    .map(([name, total]) => [name, canonical(total)]);
  if (missing.length === 0 || Object.keys(stated).length === 0) return spec;
  return {
    ...spec,
    resources: { ...spec.resources, limits: { ...spec.resources.limits, ...Object.fromEntries(missing) } },
  };
}

/** With pod-level limits, a missing pod-level request is the containers' sum if they have one, else the limit. */
function withPodLevelRequests(spec: PodSpec): PodSpec {
  if (!spec.resources) return spec;
  const { limits, requests = {} } = spec.resources;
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
  const requested = withPodLevelRequests(withPodLevelHugePages(withContainers(spec, withRequestsFromLimits)));
  return spec.hostNetwork ? withContainers(requested, withHostPorts) : requested;
}
