import { minBy } from '../../collections/lists.ts';
import { listed } from '../../collections/words.ts';
import { withValueAt } from '../../kube/json.ts';
import { amountOf, formatAmount } from '../../kube/quantity.ts';
import { containerRequests, isSidecar, podRequests } from '../../kube/requests.ts';
import type { Container, PodSpec } from '../../kube/types/index.ts';

const MEBIBYTE = 1024 ** 2;

export interface Request {
  readonly resource: string;
  readonly amount: string;
  /** Where the figure comes from, when it is not simply the sum of the containers' requests. */
  readonly source?: string;
}

function requestOf(container: Container, resource: string): number {
  return amountOf(resource, containerRequests(container)?.[resource] ?? 0);
}

function totalOf(spec: PodSpec, resource: string): number {
  return podRequests(spec).get(resource) ?? 0;
}

/** The init container that asks for more than all the lasting containers together. */
function dominantInit(spec: PodSpec, resource: string): Container | undefined {
  const lasting = { ...spec, initContainers: spec.initContainers?.filter(isSidecar) };
  if (totalOf(lasting, resource) >= totalOf(spec, resource)) return undefined;
  return minBy(spec.initContainers?.filter((init) => !isSidecar(init)) ?? [], (init) => -requestOf(init, resource));
}

function sourceOf(spec: PodSpec, resource: string, written: PodSpec | undefined): string | undefined {
  const init = dominantInit(spec, resource);
  const lasting = totalOf(
    { containers: spec.containers, initContainers: spec.initContainers?.filter(isSidecar) },
    resource,
  );
  const overhead = spec.overhead?.[resource];
  const isLimit = ({ resources }: Container): boolean =>
    resources?.requests?.[resource] === undefined && resources?.limits?.[resource] !== undefined;
  const sources = [
    spec.resources?.requests?.[resource] !== undefined && 'set for the whole pod',
    init && `set by the init container ${init.name}, though the pod runs on ${formatAmount(resource, lasting)}`,
    overhead !== undefined && `with the RuntimeClass's overhead of ${overhead}`,
    /^(cpu|memory)$/.test(resource) && written?.containers.some(isLimit) && 'from a limit that has no request',
    written &&
      totalOf({ ...written, overhead: spec.overhead }, resource) < totalOf(spec, resource) &&
      "with a LimitRange's default",
  ].filter((source) => typeof source === 'string');
  return sources.length > 0 ? sources.join('; ') : undefined;
}

/** What an admitted pod asks of a node. `written` is its spec before admission, if that is known. */
export function requestsOf(spec: PodSpec, written?: PodSpec): Request[] {
  return [...podRequests(spec)]
    .filter(([, amount]) => amount > 0)
    .map(([resource, amount]) => ({
      resource,
      amount: formatAmount(resource, amount),
      source: sourceOf(spec, resource, written),
    }));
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
