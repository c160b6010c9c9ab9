import { minBy } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { withValueAt } from '../../kube/json.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { containerRequests, isSidecar, podRequests } from '../../kube/requests.ts';
import type { Container, PodSpec } from '../../kube/types/index.ts';

const MEBIBYTE = 1024 ** 2;

function requestOf(container: Container, resource: string): number {
  return amountOf(resource, containerRequests(container)?.[resource] ?? 0);
}

export function totalOf(spec: PodSpec, resource: string): number {
  return podRequests(spec).get(resource) ?? 0;
}

/** The init container that asks for more than all the lasting containers together. */
export function dominantInit(spec: PodSpec, resource: string): Container | undefined {
  const lasting = { ...spec, initContainers: spec.initContainers?.filter(isSidecar) };
  if (totalOf(lasting, resource) >= totalOf(spec, resource)) return undefined;
  return minBy(spec.initContainers?.filter((init) => !isSidecar(init)) ?? [], (init) => -requestOf(init, resource));
}

function roundedDown(resource: string, amount: number): number {
  return /memory|storage/.test(resource) ? amount - (amount % MEBIBYTE) : amount;
}

/** Takes `cut` off the pod's request, from the containers that set it. Nothing if one of them would be left with none. */
export function lowerRequest(
  spec: PodSpec,
  resource: string,
  cut: number,
): { spec: PodSpec; title: string } | undefined {
  const target = totalOf(spec, resource) - cut;
  const steps: string[] = [];
  let lowered = spec;
  while (totalOf(lowered, resource) > target) {
    const podLevel = lowered.resources?.requests?.[resource];
    const lasting = [...lowered.containers, ...(lowered.initContainers?.filter(isSidecar) ?? [])];
    const container = dominantInit(lowered, resource) ?? minBy(lasting, (each) => -requestOf(each, resource));
    if (!container) return undefined;
    const before = podLevel === undefined ? requestOf(container, resource) : amountOf(resource, podLevel);
    const after = roundedDown(resource, before - (totalOf(lowered, resource) - target));
    if (after <= 0) return undefined;
    const list = lowered.containers.includes(container) ? 'containers' : 'initContainers';
    const holder = podLevel === undefined ? [list, lowered[list]?.indexOf(container) ?? 0] : [];
    lowered = withValueAt(lowered, [...holder, 'resources', 'requests', resource], formatAmount(resource, after));
    const whose =
      podLevel === undefined ? `${list === 'containers' ? '' : 'init '}container ${container.name}` : 'the pod';
    steps.push(`of ${whose} from ${formatAmount(resource, before)} to ${formatAmount(resource, after)}`);
  }
  return { spec: lowered, title: `lower the ${resource} request ${listed(steps)}` };
}
