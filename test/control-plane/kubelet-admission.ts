import { amountOf } from '../../src/kube/quantity.ts';
import { selectsNode } from '../../src/kube/selectors.ts';
import { isTolerated, taintsOf } from '../../src/kube/taints.ts';

function requestOf({ spec }: any, resource: string) {
  if (resource === 'pods') return 1;
  const amount = (container: any) => amountOf(resource, container.resources?.requests?.[resource] ?? 0);
  let [sidecars, peak] = [0, 0];
  for (const container of spec.initContainers ?? []) {
    peak = Math.max(peak, sidecars + amount(container));
    if (container.restartPolicy === 'Always') sidecars += amount(container);
  }
  const running = spec.containers.reduce((sum: number, container: any) => sum + amount(container), sidecars);
  return Math.max(peak, running) + amountOf(resource, spec.overhead?.[resource] ?? 0);
}

function hostPortsOf(pod: any): string[] {
  const ports = pod.spec.containers.flatMap((container: any) => container.ports ?? []);
  return ports.filter((port: any) => port.hostPort).map((port: any) => `${port.protocol}/${port.hostPort}`);
}

/** The `status.reason` with which a kubelet turns the pod away, if it does. */
export function refusal(pod: any, node: any, neighbours: any[]) {
  for (const resource of new Set(['pods', 'cpu', 'memory', ...Object.keys(node.status.allocatable ?? {})])) {
    const wanted = requestOf(pod, resource);
    const used = neighbours.reduce((sum, other) => sum + requestOf(other, resource), 0);
    const capacity = amountOf(resource, node.status.allocatable?.[resource] ?? 0);
    if (wanted > 0 && used + wanted > capacity) return `OutOf${resource}`;
  }
  if (!selectsNode(pod.spec, node)) return 'NodeAffinity';
  if (neighbours.flatMap(hostPortsOf).some((port) => hostPortsOf(pod).includes(port))) return 'NodePorts';
  const evicting = taintsOf(node).filter((taint) => taint.effect === 'NoExecute');
  return evicting.every((taint) => isTolerated(taint, pod.spec.tolerations)) ? undefined : 'TaintToleration';
}
