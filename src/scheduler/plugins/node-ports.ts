import { priorityOf } from '../../control/admission/priority.ts';
import type { ContainerPort } from '../../kube/types/index.ts';
import { type PodInfo, podInfo } from '../cache/pod-info.ts';
import { departedPod, nodeAdded, nodeRetainted } from '../events.ts';
import { type Cycle, type Filter, type Plugin, type PodOverlay, podsIn, podsOf, resolvable } from '../framework.ts';
import { keyOfPart, podNames } from './shared.ts';

const REASON = "node(s) didn't have free ports for the requested pod ports";
const REFUSED = resolvable(REASON);
const EVERY_ADDRESS = '0.0.0.0';

function addressOf({ hostIP }: ContainerPort): string {
  return hostIP || EVERY_ADDRESS;
}

function clash(a: ContainerPort, b: ContainerPort): boolean {
  if (a.hostPort !== b.hostPort || (a.protocol || 'TCP') !== (b.protocol || 'TCP')) return false;
  return addressOf(a) === addressOf(b) || addressOf(a) === EVERY_ADDRESS || addressOf(b) === EVERY_ADDRESS;
}

/** kube-scheduler keeps a node's ports as a set, so a victim frees its port even if a pod that must stay has it too. */
function isFreed({ info, view }: Cycle, holder: PodInfo, port: ContainerPort, { added, removed }: PodOverlay): boolean {
  const isSame = (other: ContainerPort): boolean => clash(other, port) && addressOf(other) === addressOf(port);
  return (
    removed.some(({ demand }) => demand.hostPorts.some(isSame)) &&
    !added.includes(holder) &&
    priorityOf(holder.spec, view) >= priorityOf(info.spec, view)
  );
}

export const nodePorts: Plugin = {
  name: 'NodePorts',
  bySpec: { preFilter: true },
  preFilter(cycle): Filter | undefined {
    const { hostPorts } = cycle.info.demand;
    if (hostPorts.length === 0) return undefined;
    const usersOf = (wanted: ContainerPort, slot: number, overlay: PodOverlay): PodInfo[] =>
      podsIn(cycle, slot, overlay).filter((other) =>
        other.demand.hostPorts.some((port) => clash(port, wanted) && !isFreed(cycle, other, port, overlay)),
      );
    return {
      loadKey: keyOfPart(hostPorts),
      filter: (slot, overlay) =>
        hostPorts.some((port) => usersOf(port, slot, overlay).length > 0) ? REFUSED : undefined,
      explain: (slot, overlay) =>
        hostPorts.flatMap((port) => {
          const users = usersOf(port, slot, overlay);
          if (users.length === 0) return [];
          const cause = `has host port ${port.hostPort}/${port.protocol || 'TCP'} in use`;
          return { reason: REASON, cause, detail: `used by ${podNames(users)}`, pods: podsOf(cycle, users) };
        }),
    };
  },
  queueingHint(pod, event): boolean {
    const departed = departedPod(event);
    if (!departed) return nodeAdded(event) || nodeRetainted(event);
    const freed = podInfo(departed).demand.hostPorts;
    return podInfo(pod).demand.hostPorts.some((wanted) => freed.some((port) => clash(port, wanted)));
  },
};
