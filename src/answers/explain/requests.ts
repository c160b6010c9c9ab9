import { listed } from '../../collections/words.ts';
import { formatAmount } from '../../kube/quantity.ts';
import { isSidecar, podRequests } from '../../kube/requests.ts';
import type { Container, PodSpec } from '../../kube/types/index.ts';
import { dominantInit, totalOf } from '../../scheduler/near-misses/lower-request.ts';

export interface Request {
  readonly resource: string;
  readonly amount: string;
  /** Where the figure comes from, when it is not simply the sum of the containers' requests. */
  readonly source?: string;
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
  const isInjected = (container: Container): boolean =>
    written !== undefined &&
    ![...written.containers, ...(written.initContainers ?? [])].some(({ name }) => name === container.name);
  const injected = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)].filter(
    (container) => isInjected(container) && totalOf({ containers: [container] }, resource) > 0,
  );
  const own: PodSpec = {
    ...spec,
    containers: spec.containers.filter((container) => !isInjected(container)),
    initContainers: spec.initContainers?.filter((container) => !isInjected(container)),
  };
  const sources = [
    spec.resources?.requests?.[resource] !== undefined && 'set for the whole pod',
    init && `set by the init container ${init.name}, though the pod runs on ${formatAmount(resource, lasting)}`,
    overhead !== undefined && `with the RuntimeClass's overhead of ${overhead}`,
    /^(cpu|memory)$/.test(resource) && written?.containers.some(isLimit) && 'from a limit that has no request',
    written &&
      totalOf({ ...written, overhead: spec.overhead }, resource) < totalOf(own, resource) &&
      "with a LimitRange's default",
    injected.length > 0 && `with the injected ${listed(injected.map(({ name }) => name))}`,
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
