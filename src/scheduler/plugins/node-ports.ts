import type { ContainerPort } from '../../kube/types/index.ts';
import { type PodInfo, podInfo } from '../cache/pod-info.ts';
import { departedPod, nodeAdded } from '../events.ts';
import { type Filter, type Plugin, podsIn, podsOf, resolvable } from '../framework.ts';
import { keyOfPart, podNames } from './shared.ts';

const REASON = "node(s) didn't have free ports for the requested pod ports";
const REFUSED = resolvable(REASON);

function onEveryAddress({ hostIP }: ContainerPort): boolean {
  return !hostIP || hostIP === '0.0.0.0';
}

function uses({ demand }: PodInfo, wanted: ContainerPort): boolean {
  return demand.hostPorts.some(
    (port) =>
      port.hostPort === wanted.hostPort &&
      (port.protocol || 'TCP') === (wanted.protocol || 'TCP') &&
      (onEveryAddress(port) || onEveryAddress(wanted) || port.hostIP === wanted.hostIP),
  );
}

function clash(pod: PodInfo, other: PodInfo): boolean {
  return other.demand.hostPorts.length > 0 && pod.demand.hostPorts.some((port) => uses(other, port));
}

export const nodePorts: Plugin = {
  name: 'NodePorts',
  preFilter(cycle): Filter | undefined {
    const { hostPorts } = cycle.info.demand;
    if (hostPorts.length === 0) return undefined;
    return {
      loadKey: keyOfPart(hostPorts),
      refuses: (slot, trial) =>
        podsIn(cycle, slot, trial).some((other) => clash(cycle.info, other)) ? REFUSED : undefined,
      explain: (slot, trial) =>
        hostPorts.flatMap((port) => {
          const users = podsIn(cycle, slot, trial).filter((other) => uses(other, port));
          if (users.length === 0) return [];
          const cause = `has host port ${port.hostPort}/${port.protocol || 'TCP'} in use`;
          return { reason: REASON, cause, detail: `used by ${podNames(users)}`, pods: podsOf(cycle, users) };
        }),
    };
  },
  mayHelp(pod, event): boolean {
    const departed = departedPod(event);
    return nodeAdded(event) || (departed !== undefined && clash(podInfo(pod), podInfo(departed)));
  },
};
